package web

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"testing"
)

// Every address here is only data: guardDial judges it, and nothing is dialled.
func TestGuardJudgesAddresses(t *testing.T) {
	t.Parallel()
	for public, list := range map[bool]string{
		true: `1.2.3.4 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 169.253.0.1 223.255.255.255 2a00::1 ::ffff:1.2.3.4 64:ff9b::102:304`,
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16
			192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
			64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1%eth0`,
	} {
		for text := range strings.FieldsSeq(list) {
			address := netip.AddrPortFrom(netip.MustParseAddr(text), 443).String()
			guard := &AddressGuard{}
			if err := guardDial(guard.Protect(t.Context()), "tcp", address, nil); (err == nil) != public ||
				guard.Refused() != err {
				t.Errorf("%s: %v", address, err)
			}
			if err := guardDial(t.Context(), "tcp", address, nil); err != nil {
				t.Errorf("%s, without a guard: %v", address, err)
			}
		}
	}
}

func TestGuardRefusesProxies(t *testing.T) {
	t.Parallel()
	choose := guardProxy(http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.invalid"}))
	request := new(http.Request)
	if proxy, err := choose(request); proxy == nil || err != nil {
		t.Errorf("without a guard: %v, %v", proxy, err)
	}
	if proxy, err := choose(request.WithContext(new(AddressGuard).Protect(t.Context()))); proxy != nil ||
		!errors.Is(err, errGuardedProxy) {
		t.Errorf("with a guard: %v, %v", proxy, err)
	}
}
