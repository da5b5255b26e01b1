package web

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// An AddressGuard keeps connections to public addresses. It travels in a
// context, so it covers every connection that is made on that context's behalf.
type AddressGuard struct{ refusal atomic.Pointer[error] }

type addressGuardKey struct{}

var (
	errPrivateAddress = errors.New("the target has a private, loopback or link-local address; " +
		"the service reaches those only if it is started with -allow-private-network")
	errGuardedProxy = errors.New("the service's proxy would pick the target's address, which may be private; " +
		"the service leaves that to the proxy only if it is started with -allow-private-network")
)

// Protect returns a context whose connections g checks. A nil guard checks nothing.
func (g *AddressGuard) Protect(ctx context.Context) context.Context {
	if g == nil {
		return ctx
	}
	return context.WithValue(ctx, addressGuardKey{}, g)
}

func addressGuardOf(ctx context.Context) *AddressGuard {
	g, _ := ctx.Value(addressGuardKey{}).(*AddressGuard)
	return g
}

func (g *AddressGuard) refuse(reason error) error {
	g.refusal.Store(&reason)
	return reason
}

// Refused returns why a connection was refused, or nil if none was.
func (g *AddressGuard) Refused() error {
	if g == nil || g.refusal.Load() == nil {
		return nil
	}
	return *g.refusal.Load()
}

// guardDial sees the very address that a socket is about to connect to, so no answer from DNS can get around it.
func guardDial(ctx context.Context, _, address string, _ syscall.RawConn) error {
	g := addressGuardOf(ctx)
	if to, err := netip.ParseAddrPort(address); g != nil && (err != nil || !IsPublicAddress(to.Addr())) {
		return g.refuse(errPrivateAddress)
	}
	return nil
}

func dialGuarded(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := (&net.Dialer{ControlContext: guardDial}).DialContext(ctx, network, address)
	if errors.Is(err, errPrivateAddress) {
		return nil, errPrivateAddress // without the address, which would tell what an internal name resolves to
	}
	return conn, err
}

type proxyChooser func(*http.Request) (*url.URL, error)

// guardProxy refuses to send a guarded request through a proxy, behind which the address cannot be seen.
func guardProxy(choose proxyChooser) proxyChooser {
	return func(request *http.Request) (*url.URL, error) {
		proxy, err := choose(request)
		if g := addressGuardOf(request.Context()); g != nil && proxy != nil {
			return nil, g.refuse(errGuardedProxy)
		}
		return proxy, err
	}
}

// unroutedRanges are special-purpose ranges that netip counts as global and not private.
var unroutedRanges = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, prefix := range []string{
		"0.0.0.0/8", "240.0.0.0/4", "192.0.0.0/24", "192.88.99.0/24", // reserved
		"100.64.0.0/10",                                                                   // carrier-grade NAT, overlay networks, some clouds' own services
		"168.63.129.16/32",                                                                // Azure's platform services
		"198.18.0.0/15",                                                                   // benchmarks
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
		"2001::/23", "2002::/16", // protocol assignments, and tunnels to IPv4 addresses
	} {
		ranges = append(ranges, netip.MustParsePrefix(prefix))
	}
	return ranges
})

// IsPublicAddress reports whether an address belongs to the internet at large.
func IsPublicAddress(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64 leads to the IPv4 address in the last four bytes
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.Is6() && !netip.MustParsePrefix("2000::/3").Contains(address) {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(unroutedRanges(), func(r netip.Prefix) bool { return r.Contains(address) })
}
