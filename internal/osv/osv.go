// Package osv finds the advisories that affect package releases, in the format of the Open Source Vulnerabilities
// project.
//
// [SearchDatabase] reads a local copy and needs no network; [API.Ask] asks the service. Both give an [Answer], to which
// [Answer.AddBuiltin] adds a small embedded table;
// [AdvisoryObservations] turns its matches into observations, in which records that are aliases of each other count
// once.
package osv

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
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

// An Answer is what a database or the API knows about some releases.
type Answer struct {
	Data      model.AdvisoryRecord
	Matches   map[model.Release][]advisoryMatch
	Undecided map[model.Release]string // why a release cannot be called clean
	Outage    string                   // why the API stopped answering
	Faults    []model.Gap              // parts of the data that could not be read

	known map[string]bool // the ids of the source's records on the packages
}

func newAnswer(source string) *Answer {
	return &Answer{
		Data: model.AdvisoryRecord{Source: source}, Matches: map[model.Release][]advisoryMatch{},
		Undecided: map[model.Release]string{}, known: map[string]bool{},
	}
}

// leaveUndecided records why a release cannot be cleared. It keeps the reason that sorts first, since records arrive in no fixed order.
func (a *Answer) leaveUndecided(r model.Release, reason string) {
	a.Undecided[r] = min(reason, cmp.Or(a.Undecided[r], reason))
}

// A record is one record in the OSV schema.
type record struct{ document.Value }

func parseRecord(content string) (record, error) {
	v, err := document.ParseServerJSON(strings.TrimPrefix(content, "\ufeff"))
	if err == nil && v.Get("id").Str() == "" {
		err = errors.New(`not an OSV record: it has no "id"`)
	}
	return record{v}, err
}

func (r record) withdrawn() bool { return r.Get("withdrawn").Str() != "" }

// ecosystem drops a suffix such as Maven's ":<repository URL>".
func ecosystem(name string) model.Ecosystem {
	name, _, _ = strings.Cut(name, ":")
	return model.Ecosystem(name)
}

// entriesByPackage groups the record's "affected" entries.
func (r record) entriesByPackage() map[model.PackageKey][]document.Value {
	entries := map[model.PackageKey][]document.Value{}
	for _, entry := range r.Get("affected").Items() {
		named := entry.Get("package")
		key := model.Release{Ecosystem: ecosystem(named.Get("ecosystem").Str()), Name: named.Get("name").Str()}.Key()
		entries[key] = append(entries[key], entry)
	}
	return entries
}

// advisory copies its strings, so that the record's text need not be kept.
func (r record) advisory() *advisory {
	keep := func(texts []string) []string {
		for i := range texts {
			texts[i] = strings.Clone(text.Clip(texts[i], longestAdvisoryText))
		}
		return texts
	}
	link := ""
	for _, reference := range r.Get("references").Items() {
		if link == "" || reference.Get("type").Str() == "ADVISORY" {
			link = reference.Get("url").Str()
		}
		if reference.Get("type").Str() == "ADVISORY" {
			break
		}
	}
	opening, _, _ := strings.Cut(strings.TrimSpace(r.Get("details").Str()), "\n")
	opening = text.Clip(opening, longestAdvisoryText/2)
	texts := keep([]string{r.Get("id").Str(), cmp.Or(strings.TrimSpace(r.Get("summary").Str()), opening), link})
	return &advisory{
		id: texts[0], summary: texts[1], link: texts[2],
		aliases: keep(r.Get("aliases").Strings()),
		cwes:    keep(r.Get("database_specific", "cwe_ids").Strings()),
		rating:  rateAdvisory(r.Value),
	}
}

const longestAdvisoryText = 300

// An evaluation says whether a record affects a release.
type evaluation struct {
	affected bool
	doubt    string // a bound that cannot be ordered, which leaves the question open
	fixed    string
	entry    document.Value // the one that decided
}

func (r evaluation) match(a *advisory) advisoryMatch {
	return advisoryMatch{
		advisory: a,
		rating:   cmp.Or(rateAdvisory(r.entry), a.rating),
		fixed:    strings.Clone(r.fixed),
		notice:   strings.Clone(r.entry.Get("database_specific", "informational").Str()),
	}
}

// These placeholders stand for a version that is not known. Such a package cannot be cleared, but a malware record
// with an open range still matches it.
const (
	VersionNewest = "(newest)"
	VersionAny    = "(any)"
)

func isPlaceholderVersion(version string) bool {
	return version == VersionNewest || version == VersionAny
}

func isMalwareID(id string) bool { return strings.HasPrefix(id, "MAL-") }

// evaluatePlaceholder looks for a range with no end, which for VersionAny must have no start either.
func evaluatePlaceholder(version string, entries []document.Value) evaluation {
	for _, entry := range entries {
		for _, value := range entry.Get("ranges").Items() {
			open, whole := value.Get("type").Str() != "GIT" && !value.Get("events").IsEmpty(), false
			for _, event := range value.Get("events").Items() {
				start := event.Get("introduced").Str()
				open, whole = open && start != "", whole || start == "0"
			}
			if open && (whole || version == VersionNewest) {
				return evaluation{affected: true, entry: entry}
			}
		}
	}
	return evaluation{}
}

// evaluate applies the OSV schema's evaluation to a package's entries in the record with this id.
func evaluate(id string, r model.Release, entries []document.Value) evaluation {
	var result evaluation
	if isPlaceholderVersion(r.Version) {
		if isMalwareID(id) {
			result = evaluatePlaceholder(r.Version, entries)
		}
		return result
	}
	for _, entry := range entries {
		listed := entry.Get("versions").Strings()
		affected := slices.ContainsFunc(listed, func(v string) bool { return model.IsSameVersion(r.Ecosystem, v, r.Version) })
		decidable := len(listed) > 0
		for _, value := range entry.Get("ranges").Items() {
			order := model.VersionOrderOf(r.Ecosystem)
			switch value.Get("type").Str() {
			case "ECOSYSTEM":
			case "SEMVER":
				if _, ok := model.ParseSemver(r.Version); ok {
					order = model.VersionOrderOf(model.EcosystemNPM)
				}
			default: // GIT ranges hold commits
				continue
			}
			decidable = true
			inside, fixed, unordered := placeInRange(order, r.Version, value.Get("events"))
			if unordered != "" {
				result.doubt = "the bound " + text.Clip(unordered, limits.VersionBytes) + " cannot be ordered"
			}
			if inside && (fixed != "" || !isPastLastKnown(r, entry)) {
				affected, result.fixed = true, laterVersion(r.Ecosystem, result.fixed, fixed)
			}
		}
		if !decidable {
			result.doubt = "it names no versions"
		}
		if affected && !result.affected {
			result.affected, result.entry = true, entry
		}
	}
	return result
}

// isPastLastKnown reads the upper bound that GitHub keeps beside a range that it leaves open.
func isPastLastKnown(r model.Release, entry document.Value) bool {
	operator, bound, _ := strings.Cut(entry.Get("database_specific", "last_known_affected_version_range").Str(), " ")
	order := model.VersionOrderOf(r.Ecosystem)
	key, _ := order.Parse(r.Version)
	last, ordered := order.Parse(bound)
	past := order.Compare(key, last)
	return ordered && (operator == "<" && past >= 0 || operator == "<=" && past > 0)
}

// laterVersion returns the higher of two versions, of which either may be empty.
func laterVersion(e model.Ecosystem, a, b string) string {
	order := model.VersionOrderOf(e)
	keyA, _ := order.Parse(a)
	keyB, _ := order.Parse(b)
	if a == "" || b != "" && order.Compare(keyA, keyB) < 0 {
		return b
	}
	return a
}

// eventKind values are in the order that settles ties between events of one version.
type eventKind int

const (
	eventFixed eventKind = iota
	eventIntroduced
	eventLastAffected
	eventLimit
)

var eventNames = [...]string{"fixed", "introduced", "last_affected", "limit"}

type event struct {
	kind    eventKind
	version string
	key     model.VersionKey
}

// placeInRange reports whether version lies in the range, and which version
// ends that stretch. It gives up at a bound that cannot be ordered, and returns that.
func placeInRange(order model.VersionOrder, version string, list document.Value) (inside bool, fixed, unordered string) {
	key, _ := order.Parse(version)
	var events []event
	limited, belowLimit := false, false
	for _, item := range list.Items() {
		for name, value := range item.Members() {
			event := event{kind: eventKind(slices.Index(eventNames[:], name)), version: value.Str()}
			var ordered bool
			switch event.key, ordered = order.Parse(event.version); {
			case event.kind < 0:
			case event.kind == eventIntroduced && event.version == "0": // below everything, pre-releases too
				inside = true
			case event.kind == eventLimit && event.version == "*":
				belowLimit = true
			case !ordered:
				return false, "", value.Raw()
			case event.kind == eventLimit:
				limited, belowLimit = true, belowLimit || order.Compare(key, event.key) < 0
			default:
				events = append(events, event)
			}
		}
	}
	if limited && !belowLimit {
		return false, "", ""
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(order.Compare(a.key, b.key), cmp.Compare(a.kind, b.kind)) })
	for i, event := range events {
		reached := order.Compare(key, event.key)
		if reached > 0 || reached == 0 && event.kind != eventLastAffected {
			inside = event.kind == eventIntroduced
			continue
		}
		reopens := i+1 < len(events) && events[i+1].kind == eventIntroduced && order.Compare(event.key, events[i+1].key) == 0
		if event.kind == eventFixed && !reopens {
			return inside, event.version, ""
		}
	}
	return inside, "", ""
}
