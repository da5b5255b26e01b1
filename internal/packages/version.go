// Picks the version that an installer would take: by range, by the runtime that it needs, and by deprecation.

package packages

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// compareVersions is false if either cannot be ordered.
func compareVersions(e model.Ecosystem, a, b string) (int, bool) {
	order := model.VersionOrderOf(e)
	keyA, okA := order.Parse(a)
	keyB, okB := order.Parse(b)
	return order.Compare(keyA, keyB), okA && okB
}

// holds applies one of <, <=, >, >= and = to the result of a comparison.
func holds(operator string, order int) bool {
	return strings.Contains(operator, [...]string{"<", "=", ">"}[order+1])
}

// nextAfter returns the first version that no longer starts with the numbers, as "1.3" for 1.2.
func nextAfter(numbers []string) string {
	last, _ := strconv.Atoi(numbers[len(numbers)-1])
	return strings.Join(append(slices.Clone(numbers[:len(numbers)-1]), strconv.Itoa(last+1)), ".")
}

var (
	npmHyphenRange = text.LazyRegexp(`^(\S+)\s+-\s+(\S+)$`)
	npmLooseSpace  = text.LazyRegexp(`([<>=~^])\s+`)
	npmComparator  = text.LazyRegexp(`^(\^|~>?|[<>]?=?)v?((?:\d+|[xX*])(?:\.(?:\d+|[xX*])){0,2})(-[\w.-]+)?(?:\+[\w.-]+)?$`)
)

// inNPMRange reports whether a version lies in a range of npm's semver. A pre-release does only if the range names one
// of the same release.
func inNPMRange(version, within string) bool {
	if len(within) > limits.VersionBytes {
		return false
	}
	release, _, _ := strings.Cut(version, "+")
	release, _, isEarly := strings.Cut(release, "-")
	for choice := range strings.SplitSeq(within, "||") {
		choice = npmHyphenRange().ReplaceAllString(strings.TrimSpace(choice), ">=$1 <=$2")
		fits, admitted := true, !isEarly
		for comparator := range strings.FieldsSeq(npmLooseSpace().ReplaceAllString(choice, "$1")) {
			m := npmComparator().FindStringSubmatch(comparator)
			fits = fits && m != nil && fitsNPMComparator(version, m[1], m[2], m[3])
			admitted = admitted || m != nil && m[3] != "" && m[2] == release
		}
		if fits && admitted {
			return true
		}
	}
	return false
}

func fitsNPMComparator(version, operator, partial, prerelease string) bool {
	numbers := strings.Split(partial, ".")
	if i := slices.IndexFunc(numbers, func(n string) bool { return !model.IsDigits(n) }); i >= 0 {
		numbers = numbers[:i]
	}
	if len(numbers) == 0 {
		return operator != "<" && operator != ">"
	}
	fromLowest, ok := compareVersions(model.EcosystemNPM, version, strings.Join(numbers, ".")+prerelease)
	fixed := len(numbers) // how many of the numbers a version must share
	switch {
	case operator == "^":
		if i := slices.IndexFunc(numbers, func(n string) bool { return n != "0" }); i >= 0 {
			fixed = i + 1
		}
	case strings.HasPrefix(operator, "~"):
		fixed = min(fixed, 2)
	case fixed == 3:
		return ok && holds(cmp.Or(operator, "="), fromLowest)
	}
	fromEnd, _ := compareVersions(model.EcosystemNPM, version, nextAfter(numbers[:fixed])+"-0")
	place := 0 // of the version, against all that share those numbers
	if fromLowest < 0 {
		place = -1
	} else if fromEnd >= 0 {
		place = 1
	}
	return ok && holds(cmp.Or(strings.Trim(strings.Replace(operator, "~>", "", 1), "^~"), "="), place)
}

// releasedMajors stand in for a runtime that is not installed here: a package fits if it takes any of them.
var releasedMajors = map[string][2]int{"node": {18, 26}, "npm": {9, 12}}

// engineCheck returns a test of a release's "engines". It asks for a runtime's version only once one is demanded.
func engineCheck(ask func(command ...string) string) func(engines document.Value) bool {
	versions := map[string]func() []string{}
	for name, majors := range releasedMajors {
		versions[name] = sync.OnceValue(func() []string {
			if ask != nil {
				if here := strings.Trim(ask(name, "--version"), "v \r\n"); model.IsExactVersion(model.EcosystemNPM, here) {
					return []string{here}
				}
			}
			var assumed []string
			for major := majors[0]; major <= majors[1]; major++ {
				assumed = append(assumed, fmt.Sprintf("%d.99.0", major))
			}
			return assumed
		})
	}
	return func(engines document.Value) bool {
		for name, known := range versions {
			demand := engines.Get(name).Str()
			if demand != "" && !slices.ContainsFunc(known(), func(v string) bool { return inNPMRange(v, demand) }) {
				return false
			}
		}
		return true
	}
}

// pickNPMVersion follows npm-pick-manifest. A tag or an exact version is taken as it is. For a range, or for no version
// at all, npm takes "latest" only if that runs here and is not deprecated, and otherwise the best of the others.
func pickNPMVersion(doc document.Value, wanted string, runsHere func(engines document.Value) bool) string {
	if exact := strings.TrimLeft(wanted, "=v"); model.IsExactVersion(model.EcosystemNPM, exact) {
		return exact
	}
	if tagged := doc.Get("dist-tags", wanted).Str(); tagged != "" && wanted != "" && !npmComparator().MatchString(wanted) {
		return tagged
	}
	const flawless = 3
	merit := func(described document.Value) int {
		points := 0
		if runsHere(described.Get("engines")) {
			points += 2
		}
		if deprecated := described.Get("deprecated"); deprecated.Str() == "" && !deprecated.IsTrue() {
			points++
		}
		return points
	}
	latest := doc.Get("dist-tags", "latest").Str()
	described := doc.Get("versions", latest)
	if described.Present() && (wanted == "" || wanted == "*" || inNPMRange(latest, wanted)) && merit(described) == flawless {
		return latest
	}
	var byMerit [flawless + 1][]string
	for version, described := range doc.Get("versions").Members() {
		if inNPMRange(version, wanted) {
			points := merit(described)
			byMerit[points] = append(byMerit[points], version)
		}
	}
	for _, versions := range slices.Backward(byMerit[:]) {
		if len(versions) > 0 {
			return model.LatestVersion(model.EcosystemNPM, versions)
		}
	}
	if wanted == "" { // npm would give up on a package with nothing but pre-releases; it is still worth a scan
		return latest
	}
	return ""
}

var pythonClause = text.LazyRegexp(`^(~=|===?|!=|[<>]=?)\s*(\S+?)(\.\*)?$`)

func isPythonRange(version string) bool { return strings.ContainsAny(version, "<>=~") }

// inPythonRange reports whether a version meets every clause of a PEP 440 specifier.
func inPythonRange(version, within string) bool {
	for clause := range strings.SplitSeq(within, ",") {
		m := pythonClause().FindStringSubmatch(strings.TrimSpace(clause))
		if m == nil {
			return false
		}
		operator, numbers := m[1], strings.Split(m[2], ".")
		order, ok := compareVersions(model.EcosystemPyPI, version, m[2])
		if operator == "~=" {
			numbers = numbers[:max(1, len(numbers)-1)]
		}
		if operator == "~=" || m[3] != "" && !strings.ContainsAny(operator, "<>") { // a prefix
			if fromEnd, _ := compareVersions(model.EcosystemPyPI, version, nextAfter(numbers)+".dev0"); order >= 0 && fromEnd < 0 {
				order = 0
			}
		}
		if !ok || holds(operator, order) == (operator == "!=") {
			return false
		}
	}
	return true
}

// fitsSomePython reports whether any released Python 3 meets a file's demand. The one on this machine does not decide,
// since uv fetches another. A demand that cannot be read is ignored, as pip has it.
func fitsSomePython(demand string) bool {
	const oldest, newest = 8, 15
	for clause := range strings.SplitSeq(demand, ",") {
		if !pythonClause().MatchString(strings.TrimSpace(clause)) {
			return true
		}
	}
	for minor := newest; minor >= oldest; minor-- {
		if inPythonRange(fmt.Sprintf("3.%d.99", minor), demand) || inPythonRange(fmt.Sprintf("3.%d.0", minor), demand) {
			return true
		}
	}
	return false
}
