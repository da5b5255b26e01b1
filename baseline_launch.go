// A launch is recorded in two halves (see model.Launch). What may be shown is compared as it is. The other
// values are kept as digests, so that a change to one is drift and can be named, though never shown.
//
// The digest of an operator's own value has to be slow, since the file is committed and many values are easy to guess.
// That of a project's value, which its readers have anyway, is quick. So that a fleet stays quick,
// the values of one source also have one digest together. A comparison works out only that,
// unless it differs, and a JSON report carries no others.

package main

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/config"
	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A digestNeed says which digests of hidden values a scan is to work out.
type digestNeed int

const (
	noDigests    digestNeed = iota
	jointDigests            // enough to tell that a value has changed
	everyDigest             // enough to tell which
)

// launchDigests has the shape of model.HiddenValues, with a digest for each value.
type launchDigests map[model.ValueSource]map[string]string

const (
	digestsKey = "digests"
	allValues  = "*" // the name of the joint digest of a source that has several values
)

// addDigests completes the launch of each server that has hidden values.
func addDigests(ctx context.Context, servers []*model.Snapshot, need digestNeed) {
	model.InParallel(len(servers), runtime.GOMAXPROCS(0), func(i int) {
		s := servers[i]
		if need == noDigests || s.Hidden == nil || ctx.Err() != nil {
			return
		}
		digests := launchDigests{}
		for source, values := range s.Hidden {
			digests[source] = map[string]string{}
			if len(values) > 1 {
				digests[source][allValues] = digestFor(s, source, document.ToJSON(values).Raw(), string(source))
			}
			if len(values) == 1 || need == everyDigest && len(values) <= limits.NamedValues {
				names, each := slices.Collect(maps.Keys(values)), make([]string, len(values))
				model.InParallel(len(names), runtime.GOMAXPROCS(0), func(i int) { each[i] = digestOfValue(s, source, names[i]) })
				for i, name := range names {
					digests[source][name] = each[i]
				}
			}
		}
		members := membersByKey(s.Launch)
		members[digestsKey] = document.ToJSON(digests)
		s.Launch = document.ToJSON(members)
	})
}

func withoutDigests(launch document.Value) document.Value {
	if !launch.Get(digestsKey).Present() {
		return launch
	}
	members := membersByKey(launch)
	delete(members, digestsKey)
	return document.ToJSON(members)
}

func digestOfValue(s *model.Snapshot, source model.ValueSource, name string) string {
	return digestFor(s, source, s.Hidden[source][name], name)
}

func digestFor(s *model.Snapshot, source model.ValueSource, value, name string) string {
	if s.Shared && source == model.InEntry {
		return quickDigest(value)
	}
	return slowDigest(value, s.Entry.Entry, name)
}

// alignDigests slows the digests of one side if those of the other are slow.
func (d *drift) alignDigests(source model.ValueSource, before, after map[string]string) {
	if !slices.ContainsFunc(slices.Concat(slices.Collect(maps.Values(before)), slices.Collect(maps.Values(after))), isSlow) {
		return
	}
	entry := d.record.Name
	if d.server.Entry != nil {
		entry = d.server.Entry.Entry
	}
	for _, digests := range []map[string]string{before, after} {
		for name, digest := range digests {
			if name == allValues {
				digests[name] = slowed(digest, entry, string(source))
			} else {
				digests[name] = slowed(digest, entry, name)
			}
		}
	}
}

func digestsOf(launch document.Value) launchDigests {
	digests := launchDigests{}
	for source, named := range launch.Get(digestsKey).Members() {
		digests[model.ValueSource(source)] = map[string]string{}
		for name, digest := range named.Members() {
			digests[model.ValueSource(source)][name] = digest.Str()
		}
	}
	return digests
}

func (d *drift) compareLaunch() {
	before, after := d.record.Launch, d.server.Launch
	switch {
	case !before.Present() && !after.Present():
	case !before.Present():
		d.leaveOut("the launch, which the baseline lacks" + approveToCover)
	case !after.Present():
		d.leaveOut("the launch, which only a scan of the configuration shows")
	case isWholeLaunch(before) && isWholeLaunch(after):
		d.compareShownLaunch(membersByKey(before), membersByKey(after))
		d.compareHiddenValues(digestsOf(before), digestsOf(after))
	default:
		d.compareLaunchOfVersion1(before, after)
	}
}

func isWholeLaunch(launch document.Value) bool { return launch.Get("version").Present() }

// compareShownLaunch first drops the differences that change nothing.
func (d *drift) compareShownLaunch(before, after map[string]document.Value) {
	if !before["guard"].Present() && config.IsPlainGuard(after["guard"].Str()) {
		delete(after, "guard") // it can only withhold
		for _, side := range []map[string]document.Value{before, after} {
			other := membersByKey(side["other"])
			delete(other, "type") // a remote server's entry becomes one of stdio
			side["other"] = document.ToJSON(other)
		}
	}
	approvals := before["approvals"].Strings()
	isNew := func(approval string) bool { return !slices.Contains(approvals, approval) }
	for key, same := range map[string]bool{
		digestsKey:         true,
		"command":          sameButForYes(before["command"].Str(), after["command"].Str()),
		"approvals":        !slices.ContainsFunc(after["approvals"].Strings(), isNew), // often in a file that is not committed
		"envFileVariables": !after["envFileVariables"].Present(),
	} {
		if same {
			delete(before, key)
			delete(after, key)
		}
	}
	d.compareField("launch", ruleChangedLaunch, document.ToJSON(before), document.CanonicalValue(document.ToJSON(after)))
}

var yesToRunner = text.LazyRegexp(`((?:^|[ /\\])(?:npx|pnpx|bunx|npm exec)(?:\.cmd)?(?: -\S+)*?) (?:-y|--yes)( |$)`)

// sameButForYes passes over the -y that spares npx a question, whether it was added, dropped or moved.
func sameButForYes(before, after string) bool {
	a, b := yesToRunner().ReplaceAllString(before, "$1$2"), yesToRunner().ReplaceAllString(after, "$1$2")
	if (a == before) == (b == after) {
		return a == b
	}
	// Only one side gives it to the runner. The other may have it among the later words.
	if a == before {
		a, b = b, a
	}
	return a == b || a+" " == strings.Replace(b+" ", " -y ", " ", 1)
}

func (d *drift) compareHiddenValues(before, after launchDigests) {
	sources := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	explained := len(d.seen) > 0 // a value that came or went with a shown change is no second finding
	for _, source := range slices.Compact(slices.Sorted(slices.Values(sources))) {
		was, is := before[source], after[source]
		switch {
		case was != nil && is != nil:
			d.compareSource(source, was, is, explained)
		case explained:
		case is == nil:
			d.leaveOut(describeSource(source) + ", which this scan could not read")
		default:
			d.leaveOut(describeSource(source) + ", which the baseline lacks" + approveToCover)
		}
	}
	if before[model.InEntry] == nil && after[model.InEntry] == nil {
		d.leaveOut(describeSource(model.InEntry) + ", which neither side has")
	}
}

func describeSource(source model.ValueSource) string {
	switch source {
	case model.InEntry:
		return "the values of variables and headers"
	case model.InEnvFile:
		return "the variables in envFile"
	}
	return "the value of " + redact.Shown(string(source), findings.LongestSubject)
}

func (d *drift) compareSource(source model.ValueSource, before, after map[string]string, explained bool) {
	d.alignDigests(source, before, after)
	joint := after[allValues]
	if maps.Equal(before, after) || joint != "" && joint == before[allValues] {
		return
	}
	for name := range d.server.Hidden[source] {
		switch {
		case after[name] != "":
		case before[name] != "":
			after[name] = digestOfValue(d.server, source, name)
		default: // a new name differs whatever its value
			after[name] = joint
		}
	}
	d.alignDigests(source, before, after)
	isUnnamed := func(digests map[string]string) bool { return len(digests) == 1 && digests[allValues] != "" }
	names := slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after)))
	names = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool {
		return name == allValues
	})
	if isUnnamed(before) || isUnnamed(after) {
		detail := "Something among " + describeSource(source) + " has changed; it is not shown. "
		d.observeHidden(string(source), joint, strings.TrimSpace(detail+strings.Join(names, ", ")))
		return
	}
	for _, name := range names {
		if was, is := before[name], after[name]; was != is && (was != "" && is != "" || !explained) {
			d.observeHidden(name, is, "The value of "+name+" has changed; it is not shown.")
		}
	}
}

func (d *drift) observeHidden(name, digest, detail string) {
	d.seen = append(d.seen, model.Observation{
		Rule: ruleChangedLaunch, Subject: d.server.Label(), Location: model.At("launch").Member(name),
		Position: d.record.positionOf("launch"), Detail: detail, Found: name + digest,
	})
}
