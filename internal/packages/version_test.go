package packages

import (
	"strings"
	"testing"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
)

func TestRanges(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		within          func(version, within string) bool
		spec, in, notIn string
	}{
		{inNPMRange, "", "0.0.1 9.0.0", "1.0.0-rc.1"},
		{inNPMRange, "^1.2.3", "1.2.3 1.9.0", "1.2.2 2.0.0 1.3.0-a"},
		{inNPMRange, "^0.2", "0.2.0 0.2.9", "0.3.0"},
		{inNPMRange, "^0.0.3", "0.0.3", "0.0.4"},
		{inNPMRange, "~1.2.3", "1.2.9", "1.3.0 1.2.2"},
		{inNPMRange, "1.x || >= 3", "1.5.0 3.0.0 4.0.0", "2.0.0"},
		{inNPMRange, ">1.2 <=2", "1.3.0 2.9.9", "1.2.9 3.0.0"},
		{inNPMRange, "1.2 - 2.3.4", "1.2.0 2.3.4", "1.1.9 2.3.5"},
		{inNPMRange, "^1.0.0-rc.2", "1.0.0-rc.3 1.1.0", "1.0.0-rc.1 1.1.0-rc.3"},
		{inNPMRange, "next", "", "1.0.0"},
		{inPythonRange, ">=1.2, <2,!=1.5.*", "1.2 1.9.post1", "1.1 2.0 1.5.3"},
		{inPythonRange, "~=1.4.2", "1.4.2 1.4.9", "1.4.1 1.5"},
		{inPythonRange, "==1.*", "1.0 1.9", "2.0 0.9"},
	} {
		for want, versions := range map[bool]string{true: c.in, false: c.notIn} {
			for version := range strings.FieldsSeq(versions) {
				if c.within(version, c.spec) != want {
					t.Errorf("%s in %q is not %v", version, c.spec, want)
				}
			}
		}
	}
}

func TestNPMVersionIsTheOneThatNPMInstalls(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ latest, node, wanted, want string }{
		{`{}`, "", "", "2.0.0"},
		{`{"deprecated":"old"}`, "", "", "1.1.0"},
		{`{"deprecated":"old"}`, "", "latest", "2.0.0"},
		{`{"deprecated":"old"}`, "", "^2", "2.0.0"},
		{`{"engines":{"node":">=99"}}`, "", "", "1.1.0"},
		{`{"engines":{"npm":">=99"}}`, "", "", "1.1.0"},
		{`{"engines":{"node":">=22"}}`, "", "", "2.0.0"},
		{`{"engines":{"node":">=22"}}`, "v20.1.0\n", "", "1.1.0"},
		{`{}`, "", "~1.0", "1.0.0"},
		{`{}`, "", "1", "1.1.0"},
		{`{}`, "", "absent", ""},
	} {
		document := document.MustParseJSON(`{"dist-tags":{"latest":"2.0.0"},"versions":{"1.0.0":{},"1.1.0":{},
			"1.2.0":{"deprecated":"x"},"3.0.0-rc.1":{},"2.0.0":` + c.latest + `}}`)
		if got := pickNPMVersion(document, c.wanted, engineCheck(func(...string) string { return c.node })); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPyPIVersionIsOneThatCanBeInstalled(t *testing.T) {
	t.Parallel()
	for wanted, want := range map[string]string{"": "2.0", "<2": "1.0", "3.0": "3.0"} {
		files := []pypiFile{{version: "1.0"}, {version: "2.0", python: ">=3.10"}, {version: "3.0", python: ">=3.99"}}
		found, err := choosePyPIFiles(model.Release{Ecosystem: model.EcosystemPyPI, Name: "a", Version: wanted}, files)
		if err != nil || found.Version != want {
			t.Errorf("%q: got %q, %v", wanted, found.Version, err)
		}
	}
}

func TestLockEntryIsWhatItsAddressDownloads(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]string{
		"": "left-pad@1.0.0",
		"https://npm.example/left-pad/-/left-pad-1.0.0.tgz#abc":          "left-pad@1.0.0",
		"https://npm.example/left-pad/-/left-pad-0.9.0.tgz":              "left-pad@0.9.0",
		"https://npm.example/other/-/other-6.6.6.tgz?/left-pad/-/":       "other@6.6.6",
		"https://npm.example/left-pad/-/../../other/-/other-6.6.6.tgz":   "other@6.6.6",
		"https://npm.example/api/npm/@s%2fother/-/@s/other-2.0.0-rc.tgz": "@s/other@2.0.0-rc",
		"https://npm.example/download/left-pad/1.0.0/abc":                "left-pad@1.0.0",
		"https://npm.example/download/other/1.0.0/abc":                   "left-pad@1.0.0 foreign",
		"https://code.example/a/b/-/archive/main.tgz":                    "left-pad@1.0.0 foreign",
	} {
		e := dependencyEntry{name: "left-pad", version: "1.0.0"}.downloadedFrom(address)
		if got := e.name + "@" + e.version + map[bool]string{true: " foreign"}[e.foreign]; got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
