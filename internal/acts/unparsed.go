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
	runsFetched   = text.LazyRegexp(`(?i)\b(eval|system)\s*\(?\s*(file_get_contents|get|net::http\.get|(uri\.)?open)\s*\(\s*(uri\s*\(\s*)?["'](https?://[^"']+)`)
	asksPassword  = text.LazyRegexp(`(?i)display dialog.*password.*hidden answer`)
	fetchesInRust = text.LazyRegexp(`\b(?:reqwest|ureq)::[\w:]+\(\s*(?:"([^"]*))?`)
	startsInRust  = text.LazyRegexp(`\bCommand::new\(\s*([&\w]|"(\./|/tmp/|(ba)?sh"))`)
	secretsInRust = text.LazyRegexp(`\benv::vars\(\)|\.ssh/id_\w+|\.aws/credentials`)
)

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
