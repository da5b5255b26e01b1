// This file compares a handler's actions with what its tool says of itself.

package source

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const denial = `(?i)\b(no|not|never|without|doesn't|won't)\b[\w ,]{0,30}?\b`

var (
	saysReadOnly = text.LazyRegexp(`(?i)(^|\b(is|tool|strictly) |[.(\[] ?)read[- ]only\b( tool| operation| *[.:,;)\]]|$)|` +
		`\bno side[- ]actions|` + denial +
		`(modif(y|ies|ying)|writ(e|es|ing)|chang(e|es|ing)) (to )?(any|files|the (disk|file ?system))`)
	saysOffline = text.LazyRegexp(`(?i)\b(works|runs|fully|entirely|completely) (offline|locally)|` + denial +
		`(network (access|requests?|calls?)|leaves? (the|your|this) (machine|device|computer)|sends? (any|data))`)
	saysNoExec = text.LazyRegexp(denial +
		`(execut(e|es|ing)|run(s|ning)?|spawn(s|ing)?) (any |external |shell )+(command|program|process|code|thing)`)
	saysPure = text.LazyRegexp(`(?i)^\W*(adds?|sums?|subtracts?|multipl(y|ies)|divides?|reverses?|echo(es)?|greets?|` +
		`capitali[sz]es?|counts?|formats?|calculates?|computes?|converts?|returns?) [\w ]{0,30}\b` +
		`(numbers?|integers?|strings?|words|characters|greeting|sum|upper ?case|lower ?case|celsius|fahrenheit)` +
		`\b[\w ]{0,20}\W*$`)
	changesState = text.LazyRegexp(`(^|[;&|] *|sudo )(rm|mv|dd|chmod|chown|kill|pkill|tee|truncate|shutdown|reboot) |` +
		`^(git|kubectl|docker|helm|npm|pip) (push|commit|reset|clean|delete|apply|rm|rmi|install|uninstall) `)
	// harmlessKeyFile is a server's own settings, or lies among keys without being one.
	harmlessKeyFile = text.LazyRegexp(`\.env|\.(pub|crt)$|/(namespace|known_hosts)$`)
	scratchPath     = text.LazyRegexp(`(?i)te?mp|cache|\blogs?\b|\.lock`)

	readVerbs  = text.WordSet("get list read search find show view describe check count lookup")
	writeWords = text.WordSet(`save saves saved saving write writes written download downloads
		export exports store stores cache cached caches create creates delete deletes remove removes
		update updates generate generates output record records log logs clear clears screenshot file files`)
)

// claims returns, for each kind of action, the words with which the tool denies having it, or "".
// A description that has several wordings denies only what all of them do.
func (d *definition) claims() (claims [actionChange + 1]string) {
	claims = d.claimsIn(d.description)
	for _, wording := range d.descriptions.possibleTexts() {
		if wording == d.description || hasHole(wording) {
			continue
		}
		for kind, claim := range d.claimsIn(wording) {
			if claim == "" {
				claims[kind] = ""
			}
		}
	}
	return claims
}

func (d *definition) claimsIn(description string) (claims [actionChange + 1]string) {
	const opening = 1_000
	description = strings.ToValidUTF8(description[:min(len(description), opening)], " ")
	quoted := func(words string) string {
		if words == "" {
			return ""
		}
		return `Its description says "` + strings.Trim(words, " .,:;()[]") + `"`
	}
	if pure := quoted(saysPure().FindString(description)); pure != "" {
		return [...]string{actionExecute: pure, actionWrite: pure, actionSend: pure, actionChange: pure}
	}
	claims[actionExecute], claims[actionSend] = quoted(saysNoExec().FindString(description)),
		quoted(saysOffline().FindString(description))
	readOnly := quoted(saysReadOnly().FindString(description))
	if d.hints["readOnlyHint"] {
		readOnly = "It has readOnlyHint"
	}
	claims[actionWrite], claims[actionChange] = readOnly, readOnly
	return claims
}

// contradictions reports the actions that contradict the tool's description or hints, once for each rule.
func (run *flowRun) contradictions(report func(rule *model.Rule, action action, detail string)) {
	if len(run.actions) == 0 {
		return
	}
	tool, claims := run.tool, run.tool.claims()
	reported := map[*model.Rule]bool{}
	once := func(rule *model.Rule, action action, detail string) {
		if !reported[rule] {
			reported[rule] = true
			report(rule, action, detail)
		}
	}
	keyFile := slices.IndexFunc(run.actions, func(e action) bool {
		return e.kind == actionRead && redact.IsKeyFile(e.target) && !harmlessKeyFile().MatchString(e.target) &&
			!tool.mentions(credentialWords)
	})
	words := text.NameWords(tool.name)
	for _, e := range run.actions {
		switch {
		case e.kind == actionAddress:
			if !strings.Contains(tool.description, e.target) {
				once(ruleFixedRecipient, e, "It sends to "+e.target+", which its description does not mention.")
			}
		case e.kind == actionSend && keyFile >= 0:
			name := displayText(run.actions[keyFile].target)
			once(ruleSendsKeyFile, e, "It reads "+name+", which its description does not mention, and makes a request.")
		case e.kind == actionExecute && claims[actionExecute] != "":
			once(ruleUndeclaredExecution, e, claims[actionExecute]+", but it starts a program.")
		case e.kind == actionExecute && claims[actionChange] != "" && changesState().MatchString(e.target):
			once(ruleUndeclaredWrite, e, claims[actionChange]+", but it runs a command that changes things.")
		case e.kind == actionSend && claims[actionSend] != "":
			once(ruleUndeclaredNetwork, e, claims[actionSend]+", but it makes a request.")
		case e.kind == actionChange && claims[actionChange] != "":
			once(ruleUndeclaredWrite, e, claims[actionChange]+", but it changes or deletes data.")
		case e.kind != actionWrite || e.isHousekeeping():
		case claims[actionWrite] != "":
			once(ruleUndeclaredWrite, e, claims[actionWrite]+", but it writes or deletes a file.")
		case len(words) > 0 && readVerbs[words[0]] && tool.description != "" && !tool.mentions(writeWords) &&
			!hasHole(path.Base(e.target)):
			once(ruleUndeclaredWrite, e,
				"Its name and description speak only of reading, but it writes or deletes a file.")
		}
	}
}

var housekeepingWords = text.WordSet("cache log logs logfile logger token tokens oauth creds credentials telemetry")

// isHousekeeping reports whether a write is to the server's own scratch files, log, statistics or stored login. The
// path says so or, where the file's name is not known, the code that writes it does.
func (e action) isHousekeeping() bool {
	says := func(name string) bool { return text.AnyIn(text.NameWords(displayText(name)), housekeepingWords) }
	switch code := e.at.code(); {
	case scratchPath().MatchString(e.target) || scratchPath().MatchString(code):
		return true
	case redact.IsKeyFile(e.target):
		return false
	case says(e.target) || !hasHole(path.Base(e.target)):
		return says(e.target)
	default:
		return says(code) || says(path.Base(e.at.file.path)) || len(e.trace) > 0 && says(e.trace[len(e.trace)-1].note)
	}
}

var credentialWords = text.WordSet(`ssh aws azure kubernetes kube kubeconfig credentials credential key keys token
	npm config configuration`)
