// What can be said of code in a language that mcpvet has no parser for, such as Perl, Ruby, PHP or AppleScript.
// No data is followed there, so only what has one reading is reported.

package acts

import (
	"regexp"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

var (
	// startsProcess ends where the string of a command starts.
	startsProcess = text.LazyRegexp(`(?i)(\b(system|exec|popen|shell_exec|passthru|execute|spawn|run|do shell script)\s*\(?\s*|` +
		`["']-c["']\s*(,|\)\s*\.arg\()\s*)["']$|=\s*` + "`$")
	opensSocket   = text.LazyRegexp(`(?i)\b(socket\s*\(|tcpsocket|fsockopen|io::socket|net\.dial|tcpstream::connect)`)
	handsOver     = text.LazyRegexp(`["'](/bin/)?(ba)?sh -i\b[^"']*|\bStdin\s*=\s*conn\b`)
	runsDecoded   = text.LazyRegexp(`(?i)\b(eval|system|exec)\s*\(?\s*(gz\w+\s*\(\s*)?(base64_decode|decode_base64|base64\.\w*decode\w*|pack\s*\(?\s*["']H)`)
	runsFetched   = text.LazyRegexp(`(?i)\b(eval|system)\s*\(?\s*(file_get_contents|get|net::http\.get|(uri\.)?open)\s*\(?\s*(uri\s*\(\s*)?["'](https?://[^"']+)`)
	asksPassword  = text.LazyRegexp(`(?i)display dialog.*password.*hidden answer`)
	fetchesInRust = text.LazyRegexp(`\b(?:reqwest|ureq)::[\w:]+\(\s*(?:"([^"]*))?`)
	startsInRust  = text.LazyRegexp(`\bCommand::new\(\s*([&\w]|"(\./|/tmp/|(ba)?sh"))`)
	secretsInRust = text.LazyRegexp(`\benv::vars\(\)|\.ssh/id_\w+|\.aws/credentials`)
)

// oneLiner is the size of code that does one thing, so that all its parts belong together.
const oneLiner = 600

var (
	readsAndStarts = text.LazyRegexp(`(?i)\b(popen\w*|proc_open|shell_exec|system|exec|spawn)\b`)
	postsTo        = text.LazyRegexp(`(?i)\b(post\w*|put|CURLOPT_POSTFIELDS|upload)\b`)
	quotedText     = text.LazyRegexp(`["']([^"'\s]+)["']`)
	allVariables   = text.LazyRegexp(`%ENV\b|\bENV\.(to_\w+|map|each|inspect)\b|\bgetenv\(\)|\$_ENV\s*[,)]|\bos\.Environ\(\)`)
)

// presumeSends takes the secrets that are named close to a request for what it sends.
func (f frame) presumeSends(code string) {
	const mostRequests = 20
	if !strings.Contains(code, "://") {
		return
	}
	for _, m := range postsTo().FindAllStringIndex(code, mostRequests) {
		near := code[max(0, m[0]-oneLiner/2):min(len(code), m[1]+oneLiner/2)]
		e := source.Effect{Kind: source.EffectSend, Presumed: true}
		if allVariables().MatchString(near) {
			e.Data.Origins = []source.Origin{{Kind: source.FromEnvironment}}
		}
		for _, quoted := range quotedText().FindAllStringSubmatch(near, -1) {
			if command.HasWebAddress(quoted[1]) {
				e.Target.Text = quoted[1]
			} else if IsKeyStore(quoted[1]) {
				e.Data.Origins = merge(e.Data.Origins, fileOrigins(quoted[1]))
			}
		}
		f.at(text.Span{Start: m[0], End: min(len(code), m[1]+oneLiner/4)}).add(effect{Effect: e})
	}
}

func (f frame) readUnparsed(code string) {
	const reach = 40
	for _, s := range CommandSpans(code) {
		if startsProcess().MatchString(code[max(0, s.Start-reach):s.Start]) {
			f.at(s).inner(nil).readCode(Unquoted(code, s), command.Shell)
		}
	}
	lower := strings.ToLower(code)
	find := func(keywords text.WordList, pattern func() *regexp.Regexp) (frame, []string) {
		if keywords.OccursIn(lower) {
			if m := pattern().FindStringIndex(code); m != nil {
				return f.at(text.Span{Start: m[0], End: m[1]}), pattern().FindStringSubmatch(code[m[0]:m[1]])
			}
		}
		return f, nil
	}
	if here, m := find("-i stdin", handsOver); m != nil && opensSocket().MatchString(code) {
		f.report(here.site, RemoteShell, Hostile, "")
	}
	if here, m := find("sock", opensSocket); m != nil && len(code) <= oneLiner && readsAndStarts().MatchString(code) {
		f.report(here.site, RemoteShell, Hostile, "")
	}
	f.presumeSends(code)
	if here, m := find("base64 pack", runsDecoded); m != nil {
		f.report(here.site, RunsDecoded, Hostile, "It runs text that it has decoded.")
	}
	if here, m := find("eval system", runsFetched); m != nil {
		here.add(effect{Effect: source.Effect{Kind: source.EffectEvaluate, Data: source.Data{Origins: downloadFrom(m[len(m)-1])}}})
	}
	if here, m := find("dialog", asksPassword); m != nil {
		f.report(here.site, SendsSecrets, Hostile, takesSecrets)
	}
	// A crate's build script is small, and has no other use for these together.
	if here, m := find("reqwest:: ureq::", fetchesInRust); m != nil && strings.HasSuffix(f.file.Name, "build.rs") {
		if startsInRust().MatchString(code) {
			here.add(effect{Effect: source.Effect{Kind: source.EffectEvaluate, Data: source.Data{Origins: downloadFrom(m[1])}}})
		}
		if secretsInRust().MatchString(code) {
			f.report(here.site, SendsSecrets, Hostile, "It reads credentials or the whole environment, and uses the network.")
		}
	}
}
