package model

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

// A VersionKey is a version in a form that sorts as its ecosystem says, part by part.
type VersionKey []versionPart

// A versionPart sorts by rank, then by text. Numbers are kept as text, since they may have any length.
type versionPart struct {
	rank int
	text string
}

// Ranks of parts in SemVer and PEP 440. A key that has ended compares as rankAbsent.
const (
	rankLowest = iota - 1
	rankAbsent
	rankLocalWord // PEP 440 puts the words of a local version below its numbers
	rankNumber
	rankWord
	rankHighest
)

func numberPart(digits string) versionPart {
	return versionPart{rankNumber, strings.TrimLeft(digits, "0")}
}

func IsDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func compareDigits(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (k VersionKey) at(i int) versionPart {
	if i < len(k) {
		return k[i]
	}
	return versionPart{}
}

// A VersionOrder is the way in which one ecosystem sorts versions.
type VersionOrder struct {
	Parse   func(version string) (VersionKey, bool)
	Compare func(a, b VersionKey) int
}

func VersionOrderOf(e Ecosystem) VersionOrder {
	switch e {
	case EcosystemPyPI:
		return VersionOrder{parsePEP440, compareVersionKeys}
	case EcosystemMaven:
		return VersionOrder{parseMavenVersion, compareMavenKeys}
	}
	return VersionOrder{ParseSemver, compareVersionKeys}
}

func compareVersionKeys(a, b VersionKey) int {
	for i := range max(len(a), len(b)) {
		x, y := a.at(i), b.at(i)
		order := cmp.Compare(x.text, y.text)
		if x.rank == rankNumber {
			order = compareDigits(x.text, y.text)
		}
		order = cmp.Or(cmp.Compare(x.rank, y.rank), order)
		if order != 0 {
			return order
		}
	}
	return 0
}

// releaseKey makes "1.0" and "1.0.0" alike, and ends the numbers with a part that is below any further one.
func releaseKey(numbers string) VersionKey {
	var key VersionKey
	for digits := range strings.SplitSeq(numbers, ".") {
		key = append(key, numberPart(digits))
	}
	for len(key) > 0 && key[len(key)-1].text == "" {
		key = key[:len(key)-1]
	}
	return append(key, versionPart{})
}

var semverShape = text.LazyRegexp(`^v?(\d+(?:\.\d+)*)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?$`)

// ParseSemver also takes short forms such as "0.1", which advisories use as bounds.
func ParseSemver(version string) (VersionKey, bool) {
	match := semverShape().FindStringSubmatch(version)
	if match == nil {
		return nil, false
	}
	key := releaseKey(match[1])
	if match[2] == "" {
		return append(key, versionPart{rank: rankHighest}), true
	}
	for part := range strings.SplitSeq(match[2], ".") {
		if IsDigits(part) {
			key = append(key, numberPart(part))
		} else {
			key = append(key, versionPart{rankWord, part})
		}
	}
	return key, true
}

var pep440Shape = text.LazyRegexp(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?` +
	`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?` +
	`([-_.]?dev[-_.]?\d*)?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

func parsePEP440(version string) (VersionKey, bool) {
	match := pep440Shape().FindStringSubmatch(strings.ToLower(version))
	if match == nil {
		return nil, false
	}
	epoch, numbers, phase, phaseNumber := match[1], match[2], match[3], match[4]
	post, dev, local := match[5], match[6], match[7]
	key := append(VersionKey{numberPart(epoch)}, releaseKey(numbers)...)
	switch {
	case phase != "" && phase[0] <= 'b':
		key = append(key, versionPart{rankWord, phase[:1]}, numberPart(phaseNumber))
	case phase != "":
		key = append(key, versionPart{rankWord, "rc"}, numberPart(phaseNumber))
	case dev != "" && post == "": // below every pre-release
		key = append(key, versionPart{rank: rankLowest})
	default:
		key = append(key, versionPart{rank: rankHighest})
	}
	key = append(key, suffixPart(post, rankLowest), suffixPart(dev, rankHighest))
	for part := range strings.FieldsFuncSeq(local, IsNameSeparator) {
		if IsDigits(part) {
			key = append(key, numberPart(part))
		} else {
			key = append(key, versionPart{rankLocalWord, part})
		}
	}
	return key, true
}

// suffixPart is the number that ends a suffix such as ".post2", or a part of the given rank if there is no suffix.
func suffixPart(suffix string, without int) versionPart {
	if suffix == "" {
		return versionPart{rank: without}
	}
	return numberPart(suffix[len(strings.TrimRight(suffix, "0123456789")):])
}

// Ranks of parts in Maven, where the separator in front of a part counts.
const (
	mavenWord = iota
	mavenDashNumber
	mavenDotNumber
)

// mavenQualifiers are in order, and below every other word. The empty one is a plain release.
var mavenQualifiers = [...]string{"alpha", "beta", "milestone", "rc", "snapshot", "", "sp"}

var (
	mavenShape  = text.LazyRegexp(`^[a-z]*\d[\w.+-]*$`)
	mavenTokens = text.LazyRegexp(`([.-]?)(\d+|[^\d.-]+)`)
)

// parseMavenVersion treats ".word" as "-word", as Maven has since 3.8.7.
func parseMavenVersion(version string) (VersionKey, bool) {
	version = strings.ToLower(version)
	if !mavenShape().MatchString(version) || strings.HasSuffix(version, "+") { // Gradle's "1.+" is a range
		return nil, false
	}
	var key VersionKey
	group := 0 // where the parts after the last dash start
	trim := func() {
		for len(key) > group && key[len(key)-1].text == "" {
			key = key[:len(key)-1]
		}
	}
	tokens := mavenTokens().FindAllStringSubmatch(version, -1)
	for i, token := range tokens {
		separator, text := token[1], token[2]
		part := versionPart{mavenDashNumber, strings.TrimLeft(text, "0")}
		if !IsDigits(text) {
			beforeDigit := i+1 < len(tokens) && tokens[i+1][1] == ""
			part = versionPart{mavenWord, mavenQualifier(text, beforeDigit)}
		} else if separator == "." || i == 0 {
			part.rank = mavenDotNumber
		}
		if part.rank != mavenDotNumber {
			trim()
			group = len(key)
		}
		key = append(key, part)
	}
	trim()
	return key, true
}

func mavenQualifier(word string, beforeDigit bool) string {
	switch word {
	case "ga", "final", "release":
		return ""
	case "cr":
		return "rc"
	case "a", "b", "m":
		if beforeDigit {
			return mavenQualifiers[strings.Index("abm", word)]
		}
	}
	return word
}

func compareMavenKeys(a, b VersionKey) int {
	for i := range max(len(a), len(b)) {
		x, y := a.at(i), b.at(i)
		// The shorter version is filled up with zeros or empty words, whichever the other has.
		if i >= len(a) {
			x.rank = y.rank
		} else if i >= len(b) {
			y.rank = x.rank
		}
		order := compareDigits(x.text, y.text)
		if x.rank == mavenWord {
			order = cmp.Or(cmp.Compare(mavenQualifierRank(x.text), mavenQualifierRank(y.text)), cmp.Compare(x.text, y.text))
		}
		order = cmp.Or(cmp.Compare(x.rank, y.rank), order)
		if order != 0 {
			return order
		}
	}
	return 0
}

func mavenQualifierRank(word string) int {
	if i := slices.Index(mavenQualifiers[:], word); i >= 0 {
		return i
	}
	return len(mavenQualifiers)
}

var fullSemver = text.LazyRegexp(`^v?\d+\.\d+\.\d+($|[-+])`)

// IsExactVersion reports whether the version names one release that can be
// ordered. To npm and Cargo, "1.2" is a range.
func IsExactVersion(e Ecosystem, version string) bool {
	if len(version) > limits.VersionBytes {
		return false
	}
	_, ordered := VersionOrderOf(e).Parse(version)
	return ordered && (e == EcosystemPyPI || e == EcosystemMaven || fullSemver().MatchString(version))
}

// isPrerelease reports whether an installer passes over the version when it looks for the latest.
func isPrerelease(e Ecosystem, version string) bool {
	if e == EcosystemPyPI {
		match := pep440Shape().FindStringSubmatch(strings.ToLower(version))
		return match != nil && match[3]+match[6] != ""
	}
	version, _, _ = strings.Cut(version, "+")
	return strings.Contains(version, "-")
}

// LatestVersion returns the highest release, or the highest pre-release if there is nothing else.
func LatestVersion(e Ecosystem, versions []string) string {
	order := VersionOrderOf(e)
	var best string
	var bestKey VersionKey
	for _, version := range versions {
		key, ok := order.Parse(version)
		if !ok {
			continue
		}
		early, bestEarly := isPrerelease(e, version), isPrerelease(e, best)
		if best == "" || bestEarly && !early || bestEarly == early && order.Compare(key, bestKey) > 0 {
			best, bestKey = version, key
		}
	}
	return best
}

// IsSameVersion reports whether two spellings mean one version.
func IsSameVersion(e Ecosystem, a, b string) bool {
	order := VersionOrderOf(e)
	keyA, okA := order.Parse(a)
	keyB, okB := order.Parse(b)
	return a == b || okA && okB && order.Compare(keyA, keyB) == 0
}
