package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// An advisory is what a report needs of one OSV record.
type advisory struct {
	id      string
	aliases []string
	summary string
	link    string
	cwes    []string
	rating  advisoryRating
}

// An advisoryMatch is an advisory that affects one release.
type advisoryMatch struct {
	*advisory
	rating advisoryRating // for this package, which may differ from the record's
	fixed  string         // the first later version that is not affected, if the record gives one
	notice string         // such as "unmaintained", for a record that is no vulnerability
}

// An osvAnswer is what a database or the API knows about some releases.
type osvAnswer struct {
	data      advisoryRecord
	matches   map[release][]advisoryMatch
	undecided map[release]string // why a release cannot be called clean
	outage    string             // why the API stopped answering
	faults    []gap              // parts of the data that could not be read
}

func newOSVAnswer(source string) *osvAnswer {
	return &osvAnswer{data: advisoryRecord{Source: source}, matches: map[release][]advisoryMatch{}, undecided: map[release]string{}}
}

// leaveUndecided keeps the least of several reasons, since records arrive in no fixed order.
func (a *osvAnswer) leaveUndecided(r release, reason string) {
	a.undecided[r] = min(reason, cmp.Or(a.undecided[r], reason))
}

// An osvRecord is one record in the OSV schema.
type osvRecord struct{ jsonValue }

func parseOSVRecord(text string) (osvRecord, error) {
	v, err := parseServerJSON(strings.TrimPrefix(text, "\ufeff"))
	if err == nil && v.get("id").str() == "" {
		err = errors.New(`not an OSV record: it has no "id"`)
	}
	return osvRecord{v}, err
}

func (r osvRecord) withdrawn() bool { return r.get("withdrawn").str() != "" }

// osvEcosystem drops a suffix such as Maven's ":<repository URL>".
func osvEcosystem(name string) ecosystem {
	name, _, _ = strings.Cut(name, ":")
	return ecosystem(name)
}

// entriesByPackage groups the record's "affected" entries.
func (r osvRecord) entriesByPackage() map[packageKey][]jsonValue {
	entries := map[packageKey][]jsonValue{}
	for _, entry := range r.get("affected").items() {
		named := entry.get("package")
		key := release{ecosystem: osvEcosystem(named.get("ecosystem").str()), name: named.get("name").str()}.key()
		entries[key] = append(entries[key], entry)
	}
	return entries
}

// advisory copies its strings, so that the record's text need not be kept.
func (r osvRecord) advisory() *advisory {
	keep := func(texts []string) []string {
		for i := range texts {
			texts[i] = strings.Clone(clip(texts[i], longestAdvisoryText))
		}
		return texts
	}
	link := ""
	for _, reference := range r.get("references").items() {
		if link == "" || reference.get("type").str() == "ADVISORY" {
			link = reference.get("url").str()
		}
		if reference.get("type").str() == "ADVISORY" {
			break
		}
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(r.get("details").str()), "\n")
	opening = clip(opening, longestAdvisoryText/2)
	texts := keep([]string{r.get("id").str(), cmp.Or(strings.TrimSpace(r.get("summary").str()), opening), link})
	return &advisory{
		id: texts[0], summary: texts[1], link: texts[2],
		aliases: keep(r.get("aliases").strings()),
		cwes:    keep(r.get("database_specific", "cwe_ids").strings()),
		rating:  rateAdvisory(r.jsonValue),
	}
}

const longestAdvisoryText = 300

// An osvRuling says whether a record affects a release.
type osvRuling struct {
	affected bool
	doubt    string // a bound that cannot be ordered, which leaves the question open
	fixed    string
	entry    jsonValue // the one that decided
}

func (r osvRuling) match(a *advisory) advisoryMatch {
	return advisoryMatch{
		advisory: a,
		rating:   cmp.Or(rateAdvisory(r.entry), a.rating),
		fixed:    strings.Clone(r.fixed),
		notice:   strings.Clone(r.entry.get("database_specific", "informational").str()),
	}
}

// Two versions stand in for one that is not known. Such a package is never
// clean, but a report of malware can still cover whatever it resolves to.
const (
	versionNewest = "(newest)"
	versionAny    = "(any)"
)

func isStandInVersion(version string) bool { return version == versionNewest || version == versionAny }

func isMalwareID(id string) bool { return strings.HasPrefix(id, "MAL-") }

// ruleOnStandIn looks for a range with no end, which for versionAny must have no start either.
func ruleOnStandIn(version string, entries []jsonValue) osvRuling {
	for _, entry := range entries {
		for _, value := range entry.get("ranges").items() {
			open, whole := value.get("type").str() != "GIT" && !value.get("events").isEmpty(), false
			for _, event := range value.get("events").items() {
				start := event.get("introduced").str()
				open, whole = open && start != "", whole || start == "0"
			}
			if open && (whole || version == versionNewest) {
				return osvRuling{affected: true, entry: entry}
			}
		}
	}
	return osvRuling{}
}

// ruleOnRelease applies the OSV schema's evaluation to a package's entries in the record with this id.
func ruleOnRelease(id string, r release, entries []jsonValue) osvRuling {
	var ruling osvRuling
	if isStandInVersion(r.version) {
		if isMalwareID(id) {
			ruling = ruleOnStandIn(r.version, entries)
		}
		return ruling
	}
	for _, entry := range entries {
		listed := entry.get("versions").strings()
		affected := slices.ContainsFunc(listed, func(v string) bool { return isSameVersion(r.ecosystem, v, r.version) })
		decidable := len(listed) > 0
		for _, value := range entry.get("ranges").items() {
			order := versionOrderOf(r.ecosystem)
			switch value.get("type").str() {
			case "ECOSYSTEM":
			case "SEMVER":
				if _, ok := parseSemver(r.version); ok {
					order = versionOrderOf(ecosystemNPM)
				}
			default: // GIT ranges hold commits
				continue
			}
			decidable = true
			inside, fixed, unordered := placeInRange(order, r.version, value.get("events"))
			if unordered != "" {
				ruling.doubt = "the bound " + clip(unordered, maxVersionBytes) + " cannot be ordered"
			}
			if inside && (fixed != "" || !isPastLastKnown(r, entry)) {
				affected, ruling.fixed = true, laterVersion(r.ecosystem, ruling.fixed, fixed)
			}
		}
		if !decidable {
			ruling.doubt = "it names no versions"
		}
		if affected && !ruling.affected {
			ruling.affected, ruling.entry = true, entry
		}
	}
	return ruling
}

// isPastLastKnown reads the upper bound that GitHub keeps beside a range that it leaves open.
func isPastLastKnown(r release, entry jsonValue) bool {
	operator, bound, _ := strings.Cut(entry.get("database_specific", "last_known_affected_version_range").str(), " ")
	order := versionOrderOf(r.ecosystem)
	key, _ := order.parse(r.version)
	last, ordered := order.parse(bound)
	past := order.compare(key, last)
	return ordered && (operator == "<" && past >= 0 || operator == "<=" && past > 0)
}

// laterVersion returns the higher of two versions, of which either may be empty.
func laterVersion(e ecosystem, a, b string) string {
	order := versionOrderOf(e)
	keyA, _ := order.parse(a)
	keyB, _ := order.parse(b)
	if a == "" || b != "" && order.compare(keyA, keyB) < 0 {
		return b
	}
	return a
}

// osvEventKind values are in the order that settles ties between events of one version.
type osvEventKind int

const (
	eventFixed osvEventKind = iota
	eventIntroduced
	eventLastAffected
	eventLimit
)

var osvEventNames = [...]string{"fixed", "introduced", "last_affected", "limit"}

type osvEvent struct {
	kind    osvEventKind
	version string
	key     versionKey
}

// placeInRange reports whether version lies in the range, and which version
// ends that stretch. It gives up at a bound that cannot be ordered, and returns that.
func placeInRange(order versionOrder, version string, list jsonValue) (inside bool, fixed, unordered string) {
	key, _ := order.parse(version)
	var events []osvEvent
	limited, belowLimit := false, false
	for _, item := range list.items() {
		for name, value := range item.members() {
			event := osvEvent{kind: osvEventKind(slices.Index(osvEventNames[:], name)), version: value.str()}
			var ordered bool
			switch event.key, ordered = order.parse(event.version); {
			case event.kind < 0:
			case event.kind == eventIntroduced && event.version == "0": // below everything, pre-releases too
				inside = true
			case event.kind == eventLimit && event.version == "*":
				belowLimit = true
			case !ordered:
				return false, "", value.raw()
			case event.kind == eventLimit:
				limited, belowLimit = true, belowLimit || order.compare(key, event.key) < 0
			default:
				events = append(events, event)
			}
		}
	}
	if limited && !belowLimit {
		return false, "", ""
	}
	slices.SortFunc(events, func(a, b osvEvent) int { return cmp.Or(order.compare(a.key, b.key), cmp.Compare(a.kind, b.kind)) })
	for i, event := range events {
		reached := order.compare(key, event.key)
		if reached > 0 || reached == 0 && event.kind != eventLastAffected {
			inside = event.kind == eventIntroduced
			continue
		}
		reopens := i+1 < len(events) && events[i+1].kind == eventIntroduced && order.compare(event.key, events[i+1].key) == 0
		if event.kind == eventFixed && !reopens {
			return inside, event.version, ""
		}
	}
	return inside, "", ""
}
