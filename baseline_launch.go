// A launch is recorded in two halves (see model.Launch). What may be shown is compared as it is. The other
// values are kept as digests, so that a change to one is drift and can be named, though never shown.
//
// A digest has to be slow, since the file is committed and many values are easy to guess. So that a fleet
// stays quick, the values of one source also have one digest together. A comparison works out only that,
// unless it differs, and a JSON report carries no others.

package main

import (
	"cmp"
	"context"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// digestRounds is part of baseline version 2. Only tests change it.
var digestRounds = 100_000

// slowDigest is salted with what the value belongs to, and not at random, so that the same input gives the same bytes.
func slowDigest(value string, owner ...string) string {
	const length = 16
	salt := text.AppendFields([]byte("mcpvet baseline 2"), owner...)
	key, err := pbkdf2.Key(sha256.New, hexDigest([]byte(value)), salt, digestRounds, length)
	if err != nil {
		panic(err) // it refuses only other lengths and hashes
	}
	return "pbkdf2:" + hex.EncodeToString(key)
}

func hexDigest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// A digestNeed says which digests of hidden values a scan is to work out.
type digestNeed int

const (
	noDigests         digestNeed = iota
	jointDigestsIfFew            // for a report that may be compared later, unless they would hold up the scan
	jointDigests                 // enough to tell that a value has changed
	everyDigest                  // enough to tell which
)

// launchDigests has the shape of model.HiddenValues, with a digest for each value.
type launchDigests map[model.ValueSource]map[string]string

const (
	digestsKey = "digests"
	allValues  = "*" // the name of the joint digest of a source that has several values
)

// addDigests completes the launch of each server that has hidden values.
func addDigests(ctx context.Context, servers []*model.Snapshot, need digestNeed) {
	hidesNothing := func(s *model.Snapshot) bool { return len(s.Hidden) <= 1 && len(s.Hidden[model.InEntry]) == 0 }
	if need == jointDigestsIfFew && len(slices.DeleteFunc(slices.Clone(servers), hidesNothing)) > limits.DigestedEntries {
		return
	}
	model.InParallel(len(servers), runtime.GOMAXPROCS(0), func(i int) {
		s := servers[i]
		if need == noDigests || s.Hidden == nil || ctx.Err() != nil {
			return
		}
		digests := launchDigests{}
		for source, values := range s.Hidden {
			digests[source] = map[string]string{}
			if len(values) > 1 {
				digests[source][allValues] = slowDigest(document.ToJSON(values).Raw(), s.Entry.Entry, string(source))
			}
			if len(values) == 1 || need == everyDigest && len(values) <= limits.NamedValues {
				for name := range values {
					digests[source][name] = digestOfValue(s, source, name)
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
	return slowDigest(s.Hidden[source][name], s.Entry.Entry, name)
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
		Position: d.launchPosition(), Detail: detail, Found: name + digest,
	})
}

func (d *drift) launchPosition() text.Position {
	return cmp.Or(d.record.source.Get("launch").Position(), d.record.position())
}

// Version 1 kept the command or URL, masked more coarsely, and the names of variables and headers.

func (d *drift) compareLaunchOfVersion1(before, after document.Value) {
	advice := approveToCover
	if isWholeLaunch(before) {
		advice = "; save the report again"
	}
	d.leaveOut("values, masked arguments, env files, header commands and tool switches, which version 1 does not keep" + advice)

	was, is := targetOf(before), targetOf(after)
	shownBefore, shownAfter := maskAnew(*was), maskAnew(*is)
	var same bool
	switch {
	case len(d.server.Endpoints) > 0:
		now, _ := d.server.Endpoints[0].AsInVersion1()
		same = was.URL == now.URL && sameButForYes(was.Command, now.Command)
	case isWholeLaunch(before):
		same = fitsVersion1(shownAfter, shownBefore)
	default:
		same = fitsVersion1(shownBefore, shownAfter)
	}
	switch {
	case same:
		shownAfter.Command, shownAfter.URL = shownBefore.Command, shownBefore.URL
	case shownBefore.URL == shownAfter.URL && shownBefore.Command == shownAfter.Command:
		d.observeHidden("command", "", "An argument has changed; it is not shown.")
	}
	d.compareField("launch", ruleChangedLaunch, shownBefore.JSON(), document.CanonicalValue(shownAfter.JSON()))
	d.remasked = len(d.seen) == 0 && was.Command+was.URL != is.Command+is.URL
}

// fitsVersion1 compares with a launch of version 1 when the other side was saved too. The values by which
// the old one was masked are then lost, so each of its masks stands for any part of one word.
func fitsVersion1(old, other *model.Launch) bool {
	a, _ := endpointOf(old).AsInVersion1()
	b, _ := endpointOf(other).AsInVersion1()
	pattern := strings.ReplaceAll(regexp.QuoteMeta(a.Command+a.URL), regexp.QuoteMeta(redact.Redacted), `[^\s;&|]*`)
	fits, _ := regexp.MatchString("^"+pattern+"$", b.Command+b.URL)
	return fits || a.URL == b.URL && sameButForYes(a.Command, b.Command)
}

// targetOf returns the members of a launch that say what is started or called. They are all that version 1 has.
func targetOf(launch document.Value) *model.Launch {
	return &model.Launch{
		Command: launch.Get("command").Str(), URL: launch.Get("url").Str(), Dir: launch.Get("cwd").Str(),
		Variables: launch.Get("env").Strings(), Headers: launch.Get("headers").Strings(),
	}
}

// maskAnew also masks the passwords that version 1 left in a command.
func maskAnew(l model.Launch) *model.Launch {
	again := endpointOf(&l).Launch()
	l.Command, l.URL = again.Command, again.URL
	return &l
}

func endpointOf(l *model.Launch) model.Endpoint {
	if l.Command == "" {
		return model.Endpoint{URL: l.URL}
	}
	// Outside quotes, a shown command has a backslash only in a path and in the spelling of a single quote.
	words, err := text.SplitCommand(strings.ReplaceAll(l.Command, `'\''`, `'"'"'`), true)
	if err != nil {
		words = []string{l.Command}
	}
	return model.Endpoint{Transport: model.TransportStdio, Command: words}
}

// acceptedInCommand reports whether a record accepts a finding of this rule and subject in the command or URL.
// It stands in for the fingerprint, which covers the command as it is masked.
func (b *baselineServer) acceptedInCommand(f model.Finding) bool {
	return inCommand().MatchString(f.Location.String()) && slices.ContainsFunc(b.Accepted, func(old baselineFinding) bool {
		return old.Rule == f.Rule && old.Subject == f.Subject
	})
}

var inCommand = text.LazyRegexp(`(?i)(command|cmd|args|url|uri)(\[\d+\])?$`)

// secretsOfVersion1 are the values that version 1 would have masked in a server's definitions.
func secretsOfVersion1(s *model.Snapshot) (all redact.Redactor) {
	for _, e := range s.Endpoints {
		_, secrets := e.AsInVersion1()
		all.Merge(redact.Redactor{Secrets: slices.DeleteFunc(secrets, func(secret string) bool {
			return s.Entry != nil && (strings.Contains(s.Name, secret) || strings.Contains(s.Position.File, secret))
		})})
	}
	return all
}

// Version 1 also listed a server as a client with no abilities, so only such a listing can be compared with it.

func plainListingsOf(b *baseline) map[string]bool {
	digests := map[string]bool{}
	for _, record := range b.servers {
		if record.isPlainListing() {
			digests[listingDigest(record)] = true
		}
	}
	return digests
}

func listingDigest(record *baselineServer) string {
	return document.ToJSON(memberDigests(record)).Raw()
}

// wantsPlainListing spares a server the second listing if its first is on record as it is. b may be nil.
func (b *baseline) wantsPlainListing(s *model.Snapshot) bool {
	return b != nil && len(b.plainListings) > 0 && s.Opened && !b.plainListings[listingDigest(recordServer(s))]
}

// leaveOutFullListing names what a server shows only to a client with more abilities than the record's had.
func (d *drift) leaveOutFullListing() {
	full, plain := d.server.AsSent(), d.server.Plain
	var names []string
	for _, kind := range model.ListKinds {
		for _, pair := range pairChanged(pairables(kind, plain.Lists[kind].Items, nil), pairables(kind, full.Lists[kind].Items, nil)) {
			if pair.after >= 0 {
				names = append(names, redact.Shown(d.server.Lists[kind].Items[pair.after].Name(), findings.LongestSubject))
			}
		}
	}
	if document.CanonicalText(full.Instructions) != document.CanonicalText(plain.Instructions) {
		names = append(names, "the instructions")
	}
	if len(names) > 0 {
		d.leaveOut("what only a full-featured client is shown, which the baseline predates (" + text.FirstFew(names) + ")" +
			approveToCover)
	}
}

// Definitions that repeat a value of the launch are stored with it masked. Which values are masked differs from
// scan to scan, and that must neither pass for a change in the server nor hide one. So a record has a digest of
// each member in which it masks a setting. The digests say whether a member has changed, and its masked text says how.

// memberDigests returns a quick digest of each member of a record that holds what the server said.
func memberDigests(record *baselineServer) map[string]string {
	digests := map[string]string{
		"serverInfo":   hexDigest([]byte(document.CanonicalText(record.Info))),
		"capabilities": hexDigest([]byte(document.CanonicalText(record.Capabilities))),
		"instructions": hexDigest([]byte(document.CanonicalText(record.Instructions))),
	}
	for _, kind := range model.ListKinds {
		var all []byte
		for _, item := range pairables(kind, *record.list(kind), nil) {
			all = append(all, item.text...)
		}
		digests[kind.Key()] = hexDigest(all)
	}
	return digests
}

// digestsAsSent are the memberDigests of a server with only its credentials masked, since those may rotate.
func digestsAsSent(s *model.Snapshot) map[string]string {
	sent := *s.AsSent()
	sent.Inventory, _ = sent.Masked(redact.Redactor{Secrets: s.Secrets.Secrets})
	return memberDigests(recordServer(&sent))
}

// unmaskedDigests has a slow digest of each member in which a setting is masked. It is absent if there is none.
func unmaskedDigests(s *model.Snapshot) document.Value {
	if s.Unmasked == nil {
		return document.Value{}
	}
	masked, digests := memberDigests(recordServer(s)), map[string]string{}
	for member, sent := range digestsAsSent(s) {
		if sent != masked[member] {
			digests[member] = slowDigest(sent, member)
		}
	}
	if len(digests) == 0 {
		return document.Value{}
	}
	return document.ToJSON(digests)
}

// maskedAlike returns copies of a record and of a server that sent an inventory, in which the same values are masked.
func maskedAlike(record *baselineServer, s *model.Snapshot, sent model.Inventory) (*baselineServer, *model.Snapshot) {
	secrets := s.Secrets
	if record.Version < 2 {
		secrets.Merge(secretsOfVersion1(s))
	}
	now, alike := *s, *record
	now.Inventory, _ = sent.Masked(secrets)
	if old, changed := record.snapshot("").Masked(secrets); changed {
		alike.Info, alike.Capabilities, alike.Instructions = old.Info, old.Capabilities, old.Instructions
		for _, kind := range model.ListKinds {
			*alike.list(kind) = old.Lists[kind].Items
		}
	}
	return &alike, &now
}

// membersAsApproved says, of the members in which either side masks a setting, whether the server sent what was
// approved. It leaves out those of which that cannot be told. alike is the record as maskedAlike returns it.
func membersAsApproved(record, alike *baselineServer, s *model.Snapshot) map[string]bool {
	if s.Unmasked == nil && !record.Unmasked.Present() || record.Version < 2 || record.SchemasUnknown != s.SchemasUnknown {
		return nil
	}
	same := map[string]bool{}
	approved, maskedNow := memberDigests(record), memberDigests(alike)
	wasSavedMasked := s.Unmasked == nil && s.HoldsMask()
	for member, sent := range digestsAsSent(s) {
		switch digest := record.Unmasked.Get(member).Str(); {
		case digest != "" && !wasSavedMasked:
			same[member] = digest == slowDigest(sent, member)
		case digest == "" && approved[member] != maskedNow[member]:
			same[member] = approved[member] == sent
		}
	}
	return same
}

// reportMaskedChanges reports the members that have changed although their masked text has not.
func (d *drift) reportMaskedChanges(same map[string]bool) {
	if d.record.Unmasked.Present() && d.server.Unmasked == nil && d.server.HoldsMask() {
		d.leaveOut("your own values that the server repeats, which are masked in a saved report")
	}
	for _, member := range slices.Sorted(maps.Keys(same)) {
		isInMember := func(o model.Observation) bool { return o.Location.Within(map[string]bool{member: true}) }
		if !same[member] && !slices.ContainsFunc(d.seen, isInMember) && len(d.gaps) == 0 {
			d.seen = append(d.seen, model.Observation{
				Rule: ruleChangedText, Subject: d.server.Label(), Location: model.At(member), Position: d.record.position(),
				Detail: "Where it repeats the value of one of your variables or headers, it now has another; neither is shown.",
				Found:  slowDigest(digestsAsSent(d.server)[member], member),
			})
		}
	}
}
