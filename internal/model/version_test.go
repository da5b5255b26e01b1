package model

import (
	"cmp"
	"strings"
	"testing"
)

func TestVersionOrders(t *testing.T) {
	// Spaces separate rising versions, and "=" joins spellings of one.
	for e, rising := range map[Ecosystem]string{
		EcosystemNPM: `0.0.0-0 0.0.0 0.1=0.1.0 1.0.0-2 1.0.0-11 1.0.0-A 1.0.0-alpha 1.0.0-alpha.0 1.0.0-alpha.2 1.0.0-alpha.10 1.0.0-alpha.x 1.0.0-rc1
			1.0.0=v1.0.0=1.0.0+build.5 1.0.1 1.9.0 1.10.0 99999999999999999999998.0.0 99999999999999999999999.0.0`,
		EcosystemGo: `v0.0.0-20190101000000-abcdefabcdef v0.0.0-20200101000000-0123456789ab v0.0.0 v1.2.3 v1.2.4-0.20210101000000-abcdefabcdef v1.2.4 v2.0.0+incompatible=2.0.0`,
		EcosystemPyPI: `0.9 1.0.dev=1.0.dev0 1.0.dev1 1.0a1.dev1 1.0a1=1.0-ALPHA.1 1.0a1.post1 1.0a2 1.0b1=1.0beta1 1.0rc1=1.0c1=1.0pre1=1.0.preview1 1=1.0=v1.0.0
			1.0+abc 1.0+abc.1 1.0+2 1.0+10 1.0.post1.dev1 1.0.post1=1.0-1=1.0r1=1.0.rev1 1.0.post2 1.0.1 1.10 2024.1 1!0.1`,
		EcosystemMaven: `1-alpha-1=1-a1=1.0.ALPHA1 1-alpha-2 1-alpha-10 1-beta-1=1-b1 1-milestone-1=1.0.M1 1-rc-1=1-cr1=1.0.0.RC1 1-snapshot 1=1.0=1.0.0=1-ga=1.0.Final=1.0.RELEASE
			1-sp 1-sp-1 1-android 1-jre 1-1 1-2 1.0.1 1.1 1.9 1.10=1.10.0 9.4.9.v20180320 9.4.10.v20180503`,
	} {
		order := VersionOrderOf(e)
		ranks := map[string]int{}
		for rank, spellings := range strings.Fields(rising) {
			for version := range strings.SplitSeq(spellings, "=") {
				ranks[version] = rank
			}
		}
		for a, rankA := range ranks {
			for b, rankB := range ranks {
				keyA, ok := order.Parse(a)
				keyB, _ := order.Parse(b)
				if got := order.Compare(keyA, keyB); !ok || got != cmp.Compare(rankA, rankB) {
					t.Errorf("%s: %s against %s gives %d (parsed: %v)", e, a, b, got, ok)
				}
			}
		}
	}
}

func TestRangesAreNoExactVersions(t *testing.T) {
	for e, inexact := range map[Ecosystem]string{
		EcosystemNPM:   "^1.2.3 ~1.2.3 1.2 1 1.2.x * latest >=1.0.0 1.2.3||2.0.0",
		EcosystemPyPI:  ">=1.0 ~=1.2 1.* banana 1.0,<2",
		EcosystemMaven: "[1.0,2.0) 1.+ LATEST RELEASE ${v} latest.release",
		EcosystemGo:    "master v1",
	} {
		for version := range strings.FieldsSeq(inexact) {
			if IsExactVersion(e, version) {
				t.Errorf("%s takes %s for one release", e, version)
			}
		}
	}
}

func TestLatestVersionPassesOverPrereleases(t *testing.T) {
	for _, c := range []struct {
		ecosystem      Ecosystem
		versions, want string
	}{
		{EcosystemCargo, "2.0.0-rc.1 1.9.0 1.10.0+a-b junk", "1.10.0+a-b"},
		{EcosystemPyPI, "1.0 2.0rc1 1.0.post1 3.0.dev1", "1.0.post1"},
		{EcosystemGo, "v0.1.0-a v0.1.0-b", "v0.1.0-b"},
	} {
		if got := LatestVersion(c.ecosystem, strings.Fields(c.versions)); got != c.want {
			t.Errorf("%s: got %s, want %s", c.versions, got, c.want)
		}
	}
}

func FuzzVersionOrder(f *testing.F) {
	f.Add("1.0.0-rc.1", "1!2.0.post1.dev3+a.1")
	f.Add("1-a1", "1.0.Final")
	f.Fuzz(func(t *testing.T, a, b string) {
		for _, e := range Ecosystems {
			order := VersionOrderOf(e)
			keyA, _ := order.Parse(a)
			keyB, _ := order.Parse(b)
			if order.Compare(keyA, keyB) != -order.Compare(keyB, keyA) || order.Compare(keyA, keyA) != 0 {
				t.Errorf("%s: no order between %q and %q", e, a, b)
			}
		}
	})
}
