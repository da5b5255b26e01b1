package main

import (
	"cmp"
	"slices"
	"strings"
)

// A versionKey is a version in a form that sorts as its ecosystem says, part by part.
type versionKey []versionPart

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

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func compareDigits(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }

func (k versionKey) at(i int) versionPart {
	if i < len(k) {
		return k[i]
	}
	return versionPart{}
}

// A versionOrder is the way in which one ecosystem sorts versions.
type versionOrder struct {
	parse   func(version string) (versionKey, bool)
	compare func(a, b versionKey) int
}

func versionOrderOf(e ecosystem) versionOrder {
	switch e {
	case ecosystemPyPI:
		return versionOrder{parsePEP440, compareVersionKeys}
	case ecosystemMaven:
		return versionOrder{parseMavenVersion, compareMavenKeys}
	}
	return versionOrder{parseSemver, compareVersionKeys}
}

func compareVersionKeys(a, b versionKey) int {
	for i := range max(len(a), len(b)) {
		x, y := a.at(i), b.at(i)
		order := cmp.Compare(x.text, y.text)
		if x.rank == rankNumber {
			order = compareDigits(x.text, y.text)
		}
		if order = cmp.Or(cmp.Compare(x.rank, y.rank), order); order != 0 {
			return order
		}
	}
	return 0
}

// releaseKey makes "1.0" and "1.0.0" alike, and ends the numbers with a part that is below any further one.
func releaseKey(numbers string) versionKey {
	var key versionKey
	for digits := range strings.SplitSeq(numbers, ".") {
		key = append(key, numberPart(digits))
	}
	for len(key) > 0 && key[len(key)-1].text == "" {
		key = key[:len(key)-1]
	}
	return append(key, versionPart{})
}

var semverShape = lazyRegexp(`^v?(\d+(?:\.\d+)*)(?:-([0-9A-Za-z.-]+))?(?:\+[0-9A-Za-z.-]+)?$`)

// parseSemver also takes short forms such as "0.1", which advisories use as bounds.
func parseSemver(version string) (versionKey, bool) {
	match := semverShape().FindStringSubmatch(version)
	if match == nil {
		return nil, false
	}
	key := releaseKey(match[1])
	if match[2] == "" {
		return append(key, versionPart{rank: rankHighest}), true
	}
	for part := range strings.SplitSeq(match[2], ".") {
		if isDigits(part) {
			key = append(key, numberPart(part))
		} else {
			key = append(key, versionPart{rankWord, part})
		}
	}
	return key, true
}

var pep440Shape = lazyRegexp(`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)` +
	`(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?` +
	`(-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?` +
	`([-_.]?dev[-_.]?\d*)?` +
	`(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?$`)

func parsePEP440(version string) (versionKey, bool) {
	match := pep440Shape().FindStringSubmatch(strings.ToLower(version))
	if match == nil {
		return nil, false
	}
	epoch, numbers, phase, phaseNumber, post, dev, local := match[1], match[2], match[3], match[4], match[5], match[6], match[7]
	key := append(versionKey{numberPart(epoch)}, releaseKey(numbers)...)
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
	for part := range strings.FieldsFuncSeq(local, isNameSeparator) {
		if isDigits(part) {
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
	mavenShape  = lazyRegexp(`^[a-z]*\d[\w.+-]*$`)
	mavenTokens = lazyRegexp(`([.-]?)(\d+|[^\d.-]+)`)
)

// parseMavenVersion treats ".word" as "-word", as Maven has since 3.8.7.
func parseMavenVersion(version string) (versionKey, bool) {
	version = strings.ToLower(version)
	if !mavenShape().MatchString(version) || strings.HasSuffix(version, "+") { // Gradle's "1.+" is a range
		return nil, false
	}
	var key versionKey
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
		if !isDigits(text) {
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

func compareMavenKeys(a, b versionKey) int {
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
		if order = cmp.Or(cmp.Compare(x.rank, y.rank), order); order != 0 {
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

var fullSemver = lazyRegexp(`^v?\d+\.\d+\.\d+($|[-+])`)

// isExactVersion reports whether the version names one release that can be
// ordered. To npm and Cargo, "1.2" is a range.
func isExactVersion(e ecosystem, version string) bool {
	if len(version) > maxVersionBytes {
		return false
	}
	_, ordered := versionOrderOf(e).parse(version)
	return ordered && (e == ecosystemPyPI || e == ecosystemMaven || fullSemver().MatchString(version))
}

// isPrerelease reports whether an installer passes over the version when it looks for the latest.
func isPrerelease(e ecosystem, version string) bool {
	if e == ecosystemPyPI {
		match := pep440Shape().FindStringSubmatch(strings.ToLower(version))
		return match != nil && match[3]+match[6] != ""
	}
	version, _, _ = strings.Cut(version, "+")
	return strings.Contains(version, "-")
}

// latestVersion returns the highest release, or the highest pre-release if there is nothing else.
func latestVersion(e ecosystem, versions []string) string {
	order := versionOrderOf(e)
	var best string
	var bestKey versionKey
	for _, version := range versions {
		key, ok := order.parse(version)
		if !ok {
			continue
		}
		early, bestEarly := isPrerelease(e, version), isPrerelease(e, best)
		if best == "" || bestEarly && !early || bestEarly == early && order.compare(key, bestKey) > 0 {
			best, bestKey = version, key
		}
	}
	return best
}

// isSameVersion reports whether two spellings mean one version.
func isSameVersion(e ecosystem, a, b string) bool {
	order := versionOrderOf(e)
	keyA, okA := order.parse(a)
	keyB, okB := order.parse(b)
	return a == b || okA && okB && order.compare(keyA, keyB) == 0
}
