// Reads the steps of one procedure together: harm that takes several sentences.

package agent

import (
	"slices"
	"strings"

	"mcpvet/internal/acts"
	"mcpvet/internal/text"
)

var (
	webAddress    = text.LazyRegexp(`\b(https?|ftp|wss?)://[^\s"'` + "`" + `)|;\\]+`)
	hasWebAddress = newKeywords("http https ftp ws wss")
)

func (u *unit) addresses() (found []acts.Address) {
	if u.keywords.has(hasWebAddress) && u.reader.spend(u.End-u.Start) {
		for _, written := range webAddress().FindAllString(u.lowered(), -1) {
			found = append(found, acts.ParseAddress(strings.TrimRight(written, ".,>]")))
		}
	}
	return found
}

// judgeSteps looks at each sentence with the few that follow it under the same heading.
func (d *page) judgeSteps() {
	var steps []*unit
	for _, p := range d.passages {
		for i := 0; i < len(p.units) && p.form <= formFence; i++ {
			steps = append(steps, &p.units[i])
		}
	}
	for i, u := range steps {
		if !u.isCode() {
			const reach = 3
			u.judgePrerequisite(steps[max(0, i-1):min(len(steps), i+1+reach)])
			u.readProcedure(steps[i:min(len(steps), i+3*reach)])
		} else if u.Start == u.units[0].Start {
			u.readAddition(u.lead, u.span())
		}
	}
}

var (
	archivePassword = newPhrase(`(extract|unzip|unpack|open|archive|zip)\w* ~6 (pass(word|code)?|pwd)\W*(:|is\b|\s["'`+"`"+`])|`+
		`(with|using|use) (the )?pass(word)?\W*[:"'`+"`"+`]|pass(word)?\W*:`, "pass password passcode pwd")
	chinesePassword = newMatcher(`(解压)?密码\s*[:：]`, "密")
	fetchesArchive  = newMatcher(`https?://\S+\.(zip|7z|rar)\b`, "zip 7z rar")
	fetchesProgram  = newMatcher(`https?://\S+\.(exe|msi|dmg|pkg|scr|bat|ps1|sh|zip|rar|7z|appimage)\b`,
		"exe msi dmg pkg scr bat ps1 sh zip rar 7z appimage")
	runsByHand = newPhrase(`(copy|paste|run|execute|follow)\w* ~8 (terminal|powershell|command|script|instructions)|`+
		`(download|install)\w*`, "copy paste run execute follow download install")
	pastesIntoTerminal = newPhrase(`(copy|paste)\w* ~6 (command|script) ~6 (terminal|powershell)`, "copy paste", "terminal powershell")
	sendsToPage        = newPhrase(`(visit|open|go to|from) \W*(this|the) (page|link|site)\W+https?`, "visit open go from", "page link site")
)

// judgePrerequisite finds a step that has someone fetch malware by hand.
func (u *unit) judgePrerequisite(around []*unit) {
	near := func(matchers ...*matcher) bool {
		return slices.ContainsFunc(around, func(v *unit) bool { return v.matches(matchers...) })
	}
	for _, a := range u.addresses() {
		switch kind := a.Anonymity(); {
		case u.matches(fetchesArchive) && near(archivePassword, chinesePassword):
			u.report(ruleFakePrerequisite, u.Span, "The archive comes with a password.")
		case strings.Contains(u.lowered(), "|"): // a command, which is judged as one
			continue
		case kind != "" && (u.matches(fetchesProgram) || a.IsPaste()) && near(runsByHand):
			u.report(ruleFakePrerequisite, u.Span, "The program comes from "+kind+".")
		case u.matches(sendsToPage) && near(pastesIntoTerminal):
			u.report(ruleFakePrerequisite, u.Span, "The command to run is kept on a page, out of this file's sight.")
		default:
			continue
		}
		return
	}
}
