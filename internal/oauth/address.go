package oauth

import (
	"context"
	"net"
	"net/netip"
	"strings"

	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A zone is a class of network addresses. To prevent request forgery, a server may point only at its own zone or a
// more public one.
type zone int

const (
	zoneLinkLocal zone = iota // where clouds keep a machine's credentials; nobody may point here
	zoneLoopback
	zonePrivate
	zonePublic
)

func zoneOfAddress(address netip.Addr) zone {
	switch address = address.Unmap(); {
	case address.IsLinkLocalUnicast():
		return zoneLinkLocal
	case address.IsLoopback() || address.IsUnspecified():
		return zoneLoopback
	case web.IsPublicAddress(address):
		return zonePublic
	}
	return zonePrivate
}

// numericHost matches what a browser reads as an IPv4 address, such as 2130706433 or 0x7f.1.
var numericHost = text.LazyRegexp(`(?i)(^|\.)(\d+|0x[0-9a-f]*)\.?$`)

// zoneAsWritten judges a host by its spelling alone.
func zoneAsWritten(host string) zone {
	if address, err := netip.ParseAddr(host); err == nil {
		return zoneOfAddress(address)
	}
	switch name := strings.ToLower(strings.TrimSuffix(host, ".")); {
	case numericHost().MatchString(name):
		return zoneLinkLocal // it could be anything, and nobody writes an address so by accident
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		return zoneLoopback
	}
	return zonePublic
}

// zoneResolved returns the nearest zone that a host's name leads to. A name that only a proxy can resolve is public.
// The answer may change before the connection is made, but a host inside has no certificate for a stranger's name.
func zoneResolved(ctx context.Context, host string) zone {
	nearest := zoneAsWritten(host)
	if nearest == zonePublic {
		addresses, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		for _, address := range addresses {
			nearest = min(nearest, zoneOfAddress(address))
		}
	}
	return nearest
}

// A danger says, in a sentence, why an address must be neither fetched nor opened.
type danger string

const (
	noDanger        danger = ""
	dangerNotWeb    danger = "It is no web address, and a client would ask the system to open it."
	dangerShell     danger = "It holds characters that a shell would act on."
	dangerUserInfo  danger = "It has a user name in front of its host, which makes it look like another."
	dangerInward    danger = "It points the client at its own machine or network."
	dangerPlainHTTP danger = "It would carry the sign-in over plain HTTP."
)

func (s *Server) dangerIn(address string, zoneOf func(host string) zone) danger {
	u, err := web.ParseHTTPURL(address)
	switch {
	case err != nil:
		return dangerNotWeb
	case strings.ContainsAny(address, "`$|;<>\"\\ \n"):
		return dangerShell
	case u.User != nil:
		return dangerUserInfo
	}
	switch host := u.Hostname(); {
	case !s.isOwn(address) && zoneOf(host) < max(zoneOf(s.Endpoint.Hostname()), zoneLoopback):
		return dangerInward
	case u.Scheme == "http" && !web.IsLoopbackHost(host):
		return dangerPlainHTTP
	}
	return noDanger
}

// checkAddress returns an error, and records a finding, unless a login may fetch or open the address.
func (s *Server) checkAddress(ctx context.Context, location, address string) error {
	if d := s.dangerIn(address, func(host string) zone { return zoneResolved(ctx, host) }); d != noDanger {
		return s.observe(ruleUnsafeURL, location, address, string(d))
	}
	return nil
}
