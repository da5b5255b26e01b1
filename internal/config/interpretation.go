// Finds every way in which one entry can be read, and which of them its client takes.
//
// Clients ignore the keys that they do not know, so an entry can hold several things to start: a command beside a URL,
// or a second entry under "config". Each such interpretation becomes an Entry of its own and is audited. Where the client's
// choice is known, the other interpretations are marked as unused. Where it is not, all of them count.

package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A dialect is what one client makes of an entry. The zero value stands for a client of which nothing is known.
type dialect struct {
	// starts lists the members that can name the server; the client takes the first that is there.
	// It is empty unless the client's source settles that.
	starts []string
	// remoteTypes are the values of "type" that make it pass over a command for a URL.
	remoteTypes []string
	// env and headers are its names for those maps, if not "env" and "headers".
	env, headers string

	// switches are the members that turn a server or its tools off; it ignores all others. Nil means not known.
	switches []string
	// includesCalls means that "name(…)" in a list of included tools includes name.
	includesCalls bool
	// offLists are the settings that name servers to leave off, and onlyList the one that names all to start.
	offLists [][]string
	onlyList []string
}

var (
	noSwitches  = []string{}
	includeKeys = []string{"includeTools", "include_tools", "enabled_tools", "available_tools", "tools"}
	excludeKeys = []string{"excludeTools", "exclude_tools", "disabled_tools", "disabledTools"}

	// entryHolders are where some client finds an entry's command or URL; "" is the entry itself.
	entryHolders = []string{"transport", "", "config"}
)

// honours reports whether a switch has an effect. For an unknown client, it is assumed to.
func (d dialect) honours(key string) bool {
	return d.switches == nil || slices.Contains(d.switches, key)
}

// An interpretation is one thing that an entry tells a client to start or call.
type interpretation struct {
	holder word   // the object that has it
	key    string // one of commandKeys or urlKeys
	path   string // from the entry to that key, as in "config.command"
	// override replaces the command, arguments or variables on one system.
	override word
}

func (r interpretation) isCommand() bool { return slices.Contains(commandKeys, r.key) }

// having returns the object from which the interpretation takes a member.
func (r interpretation) having(key string) word {
	if r.override.member(key).Value.Present() {
		return r.override
	}
	return r.holder
}

func (r interpretation) declaredType() string {
	return r.holder.member("type", "transportType", "transport").Written
}

// interpretationsOf lists an entry's interpretations in the order that most clients prefer.
func interpretationsOf(entry word) []interpretation {
	var interpretations []interpretation
	for _, name := range entryHolders {
		holder := entry
		if name != "" {
			holder = entry.member(name)
		}
		keys := slices.Concat(commandKeys, urlKeys)
		if kind := (interpretation{holder: holder}).declaredType(); kind != "" && entryTransports[kind] != model.TransportStdio {
			keys = slices.Concat(urlKeys, commandKeys)
		}
		for _, key := range keys {
			if holder.member(key).Value.Present() {
				interpretations = append(interpretations, interpretation{holder: holder, key: key, path: joinLocation(name, key)})
			}
		}
	}
	return interpretations
}

// choose moves the interpretation that the client takes to the front, and reports whether that is known.
func (d dialect) choose(interpretations []interpretation) bool {
	for _, path := range d.starts {
		i := slices.IndexFunc(interpretations, func(r interpretation) bool { return r.path == path })
		if i < 0 {
			continue
		}
		chosen := interpretations[i]
		if chosen.isCommand() && slices.Contains(d.remoteTypes, chosen.declaredType()) {
			continue
		}
		copy(interpretations[1:], interpretations[:i])
		interpretations[0] = chosen
		return true
	}
	return false
}

// interpretations returns one Entry for each distinct interpretation, and at least one. The first is the likeliest.
func (e Entry) interpretations() []*Entry {
	e.readCommon()
	interpretations := interpretationsOf(e.whole())
	if len(interpretations) == 0 {
		interpretations = []interpretation{{holder: e.whole()}}
	}
	// The shape of a file only suggests its client, and a file with several readers has several answers.
	settled := e.client.choose(interpretations) && e.File.client != nil && len(e.File.readers) <= 1

	var entries []*Entry
	var ways, seen []string
	for _, r := range interpretations {
		read := e.readAs(r)
		launch := read.launchKey()
		if slices.Contains(seen, launch) {
			continue
		}
		if len(entries) > 0 {
			read.makeVariant("by " + r.path)
		}
		if len(entries) > 0 && settled {
			read.Unused = fmt.Sprintf("%s goes by %q instead", e.client.name, interpretations[0].path)
		}
		entries, ways, seen = append(entries, read), append(ways, fmt.Sprintf("%q", r.path)), append(seen, launch)
	}
	if len(entries) > 1 {
		outcome := "Which one counts depends on the client."
		if settled {
			outcome = e.client.name + " takes the first."
		}
		entries[0].doubt(ruleAmbiguousEntry, e.whole(), "It names a server in "+strings.Join(ways, " and in ")+". "+outcome)
	}
	return append(entries, e.readOverrides(interpretations[0], entries[0])...)
}

// nodeSystems gives runtime.GOOS for the names that a desktop extension has for systems.
var nodeSystems = map[string]string{"win32": "windows"}

// readOverrides reads what a desktop extension starts on each system. They are checked wherever mcpvet runs.
func (e Entry) readOverrides(base interpretation, first *Entry) []*Entry {
	var entries []*Entry
	overrides := e.whole().member("platform_overrides")
	for _, system := range []string{"darwin", "linux", "win32"} {
		base.override = overrides.member(system)
		if !base.override.Value.Present() {
			continue
		}
		base.key = "command"
		if read := e.readAs(base); read.launchKey() != first.launchKey() {
			read.makeVariant("on " + system)
			read.onlyOn = cmp.Or(nodeSystems[system], system)
			first.notOn = append(first.notOn, read.onlyOn)
			entries = append(entries, read)
		}
	}
	return entries
}

// makeVariant marks a further interpretation. What concerns the entry as a whole is reported with the first.
func (e *Entry) makeVariant(name string) { e.variant, e.approvals, e.doubts = name, nil, nil }

// fitTo marks an interpretation that is meant for other systems than the host's.
func (e *Entry) fitTo(host Host) {
	if e.onlyOn != "" && e.onlyOn != host.System || slices.Contains(e.notOn, host.System) {
		e.Unused = cmp.Or(e.Unused, "the extension starts another command on this system")
	}
}

// launchKey is the same for two interpretations that come to the same thing.
func (e *Entry) launchKey() string {
	fields := []string{e.URL.Written, e.dir.Written, e.EnvFile.Written, e.headerCommand.Written}
	for _, w := range e.Command {
		fields = append(fields, w.Written)
	}
	if e.guard != nil {
		fields = append(fields, e.guard.written()...)
	}
	for _, s := range slices.Concat(e.env, e.headers) {
		fields = append(fields, s.name+"="+s.Written+s.from)
	}
	return string(text.AppendFields(nil, fields...))
}

// A doubt is an observation made while parsing: a member of the entry does not have the effect that it seems to.
type doubt struct {
	rule   *model.Rule
	at     word
	detail string
}

func (e *Entry) doubt(rule *model.Rule, at word, detail string) {
	e.doubts = append(e.doubts, doubt{rule, at, detail})
}

// readOffSwitch turns the entry off only if its client would.
func (e *Entry) readOffSwitch(key string, isOff func(document.Value) bool) {
	setting := e.whole().member(key)
	e.expect(setting, "true or false", document.Bool) // clients disagree on what "false" in quotes means
	switch {
	case !isOff(setting.Value):
	case !e.client.honours(key):
		e.doubt(ruleIgnoredSwitch, setting, fmt.Sprintf("%s does not know %q, and starts the server.", e.client.name, key))
	case e.client.switches == nil:
		e.Disabled = true
		e.doubt(ruleIgnoredSwitch, setting, fmt.Sprintf("Only some clients know %q; the others start the server.", key))
	default:
		e.Disabled = true
	}
}

// toolsListed returns the names in those of the lists that the entry's client reads.
func (e *Entry) toolsListed(keys []string) []string {
	var names []string
	for _, key := range keys {
		if e.client.honours(key) {
			names = append(names, e.value.Get(key).Strings()...)
		}
	}
	return names
}

// includedTools is empty if the client offers all tools.
func (e *Entry) includedTools() []string {
	names := e.toolsListed(includeKeys)
	for i := range names {
		if e.client.includesCalls || e.client.switches == nil {
			names[i], _, _ = strings.Cut(names[i], "(")
		}
	}
	return names
}

var ruleAmbiguousEntry = Check.Declare(&model.Rule{
	ID: "ambiguous-entry", Severity: model.SeverityMedium, CWE: "CWE-436", OWASP: "MCP09",
	Title: "can be read in more than one way",
	Why:   "A reviewer may approve one command or address while the client uses another. Each is checked as a server.",
	Fix:   "Leave one command or one URL in the entry.",
})

var ruleIgnoredSwitch = Check.Declare(&model.Rule{
	ID: "ignored-off-switch", Severity: model.SeverityLow, CWE: "CWE-436", OWASP: "MCP09",
	Title: "looks switched off, but may still be started",
	Why:   "A client passes over the settings of other clients without a word.",
	Fix:   "Remove the entry, or switch it off in the way that each of its clients documents.",
})
