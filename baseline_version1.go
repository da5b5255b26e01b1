// What it takes to compare a server with a baseline of version 1, which differs in two ways. Of a launch it kept
// only the command or URL, masked more coarsely, and the names of variables and headers. And it listed a server
// as a client that declares no abilities, so only such a "plain" listing can be compared with it.

package main

import (
	"regexp"
	"slices"
	"strings"

	"mcpvet/internal/diff"
	"mcpvet/internal/document"
	"mcpvet/internal/findings"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
	"mcpvet/internal/version1"
)

// isPlainListing reports whether a record was taken by a client that declared no abilities.
func (b *baselineServer) isPlainListing() bool {
	return b.Version < 2 && b.wasListed() && !b.SchemasUnknown
}

// isOfVersion1 reports whether the baseline, or each report that it was made of, is from the release that wrote version 1.
func (b *baseline) isOfVersion1() bool {
	isLater := func(record *baselineServer) bool { return !record.Launch.Present() || isWholeLaunch(record.Launch) }
	return b.version == 1 || b.fromReports && b.agentVersion == 0 && !slices.ContainsFunc(b.servers, isLater)
}

func (d *drift) compareLaunchOfVersion1(before, after document.Value) {
	advice := approveToCover
	if isWholeLaunch(before) {
		advice = "; save the report again"
	}
	d.leaveOut("values, masked arguments, env files, header commands and tool switches, which version 1 does not keep" + advice)

	was, is := model.LaunchTarget(before), model.LaunchTarget(after)
	shownBefore, shownAfter := version1.MaskAnew(*was), version1.MaskAnew(*is)
	var same bool
	switch {
	case len(d.server.Endpoints) > 0:
		now, _ := version1.Launch(d.server.Endpoints[0])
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
	a, _ := version1.Launch(version1.EndpointOf(old))
	b, _ := version1.Launch(version1.EndpointOf(other))
	pattern := strings.ReplaceAll(regexp.QuoteMeta(a.Command+a.URL), regexp.QuoteMeta(redact.Redacted), `[^\s;&|]*`)
	fits, _ := regexp.MatchString("^"+pattern+"$", b.Command+b.URL)
	return fits || a.URL == b.URL && sameButForYes(a.Command, b.Command)
}

// acceptedInCommand reports whether a record accepts a finding of this rule and subject in the command or URL.
// It stands in for the fingerprint, which covers the command as it is masked.
func (b *baselineServer) acceptedInCommand(f model.Finding) bool {
	return inCommand().MatchString(f.Location.String()) && slices.ContainsFunc(b.Accepted, func(old baselineFinding) bool {
		return old.Rule == f.Rule && old.Subject == f.Subject
	})
}

var inCommand = text.LazyRegexp(`(?i)(command|cmd|args|url|uri)(\[\d+\])?$`)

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
		for _, pair := range diff.PairChanged(pairables(kind, plain.Lists[kind].Items, nil), pairables(kind, full.Lists[kind].Items, nil)) {
			if pair.After >= 0 {
				names = append(names, redact.Shown(d.server.Lists[kind].Items[pair.After].Name(), findings.LongestSubject))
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
