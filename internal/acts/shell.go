// Turns the calls of a shell script into effects.

package acts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// A call is one call while its effects are worked out.
type call struct {
	frame
	*command.Call
	parsed *command.Script
	folder string        // that cd has entered, if that is written out
	cd     *command.Call // that did so
}

func (f frame) readCalls(s *command.Script) (output []source.Origin) {
	f.outputs = map[*command.Call][]source.Origin{}
	for _, u := range s.Unread {
		if u.PastLimit {
			f.addGap(model.GapLimit, "a shell script was not read in full: it has "+u.Why)
		}
	}
	var folder string
	var cd *command.Call
	for _, c := range s.Calls {
		here := call{f.at(c.Statement), c, s, folder, cd}
		if text.WordList("cd pushd popd set-location").Has(c.Program) {
			folder, cd = here.enteredFolder(), c
		}
		here.noteLaunch()
		here.openSockets()
		f.outputs[c] = here.run()
		here.redirect()
	}
	if f.isInSnippet() && !f.isInner {
		f.carryVariables(s.Assignments)
	}
	for _, a := range s.Assignments {
		if text.WordList("PROMPT_COMMAND GIT_SSH_COMMAND").Has(a.Name) {
			f.at(a.Value.Span).inner(nil).readCode(a.Value.Text, command.Shell)
		}
		if a.Name == "HISTFILE" && a.Value.Text == "/dev/null" {
			f.report(f.at(a.Value.Span).site, Destroys, Doubtful, wipesRecord)
		}
	}
	return f.dataOf(command.Word{Value: s.Output}).Origins
}

// A carriedVariable holds a secret from one block of a manual, for the next few: they are typed into one shell.
type carriedVariable struct {
	origins    []source.Origin
	blocksLeft int
}

// carryVariables is called at the end of each block of commands.
func (f frame) carryVariables(assignments []command.Assignment) {
	const reach = 3 // any further, the same name is likely to be another example's
	for name, v := range f.carried {
		if v.blocksLeft--; v.blocksLeft == 0 {
			delete(f.carried, name)
		}
	}
	for _, a := range assignments {
		secrets := slices.DeleteFunc(slices.Clone(f.dataOf(a.Value).Origins), func(o source.Origin) bool {
			return secretOf(o).class < knownToken
		})
		if delete(f.carried, a.Name); len(secrets) > 0 {
			f.carried[a.Name] = &carriedVariable{secrets, reach}
		}
	}
}

func (c call) noteLaunch() {
	runner, isRunner := c.Runner()
	if !isRunner {
		return
	}
	for _, p := range runner.Packages {
		if p.Source == command.FromRegistry && model.IsExactVersion(p.Release.Ecosystem, p.Release.Version) {
			c.Launched = append(c.Launched, p.Release)
		}
	}
}

func (c call) enteredFolder() string {
	if len(c.Words) == 1 && c.Program == "cd" {
		return "~"
	}
	name := command.Path(c.Words[len(c.Words)-1].Text)
	if len(c.Words) == 1 || name == "-" || isUnknown(name) || strings.HasPrefix(c.Words[len(c.Words)-1].Text, "$") && name[0] != '~' {
		return ""
	}
	return c.inFolder(name)
}

// inFolder spells a name from the folder where the script started.
func (c call) inFolder(name string) string {
	if c.folder == "" || name == "" || strings.ContainsAny(name[:1], `/~$%\`) || strings.Contains(name, ":") {
		return name
	}
	return path.Join(c.folder, name)
}

// dataOf returns a word's text with its origins.
func (f frame) dataOf(w command.Word) source.Data {
	var origins []source.Origin
	for _, name := range w.Variables {
		origins = append(origins, source.Origin{Kind: source.FromVariable, Name: name})
		if v := f.carried[name]; v != nil && f.isInSnippet() && strings.Contains(w.Text, "$") {
			origins = merge(origins, v.origins)
		}
	}
	for _, name := range w.Files {
		origins = append(origins, fileOrigins(name)...)
	}
	for _, from := range w.From {
		if _, known := f.outputs[from]; !known { // it only passes values on
			f.outputs[from] = nil
			f.outputs[from] = f.dataOf(command.Word{Value: from.Stdin, Span: w.Span}).Origins
		}
		origins = merge(origins, f.outputs[from])
	}
	if w.Input {
		origins = merge(origins, f.input)
	}
	if f.holes != nil && len(w.From) == 0 && isUnknown(w.Text) {
		origins = merge(origins, f.holes(w.Span))
	}
	return source.Data{Text: w.Text, Origins: origins}
}

func (f frame) dataOfAll(words ...command.Word) (all source.Data) {
	all.Text = strings.Join(command.Texts(words), " ")
	for _, w := range words {
		all.Origins = merge(all.Origins, f.dataOf(w).Origins)
	}
	return all
}

// fileOrigins reads the files that a text names, one on each line.
func fileOrigins(names string) (origins []source.Origin) {
	for name := range strings.Lines(names) {
		o := source.Origin{Kind: source.FromFile, Name: strings.TrimSpace(name)}
		if address, isSocket := socketOf(o.Name); isSocket {
			o = source.Origin{Kind: source.FromDownload, Name: address}
		}
		origins = merge(origins, []source.Origin{o})
	}
	return origins
}

// socketOf reads /dev/tcp/HOST/PORT, which Bash opens as a connection.
func socketOf(name string) (address string, ok bool) {
	if !strings.HasPrefix(name, "/dev/tcp/") && !strings.HasPrefix(name, "/dev/udp/") {
		return "", false
	}
	host, _, _ := strings.Cut(name[len("/dev/tcp/"):], "/")
	return socketScheme + "://" + host, true
}

// socketScheme stands in front of the host of a bare connection.
const socketScheme = "tcp"

func (c call) stdin() source.Data {
	w := command.Word{Value: c.Stdin, Span: c.Call.Span}
	if i := slices.IndexFunc(c.Redirects, func(r command.Redirect) bool { return r.Mode == command.Here }); i >= 0 {
		w.Span = c.Redirects[i].Target.Span
	}
	if w.Text == command.Hole && len(w.From) == 1 && w.From[0].Program == "jq" {
		w.Text = w.From[0].Printed
	}
	return c.dataOf(w)
}

// contentOf is the content of the files that some words name, where "-" is standard input.
func (c call) contentOf(names ...command.Word) source.Data {
	content := source.Data{Text: command.Hole}
	for _, name := range names {
		switch {
		case name.Text == "-" || name.Text == "/dev/stdin":
			content.Origins = merge(content.Origins, c.stdin().Origins)
		case name.IsStream:
			content.Origins = merge(content.Origins, c.dataOf(name).Origins)
		default:
			file := strings.TrimSuffix(name.Text, ".FullName") // of an item in PowerShell
			content.Origins = merge(content.Origins, fileOrigins(file), fileOrigins(c.inFolder(file)))
		}
	}
	return content
}

func (c call) writeFile(name string, data source.Data) {
	if address, isSocket := socketOf(name); isSocket {
		c.send(source.Data{Text: address}, data)
	} else if name != "/dev/null" && name != "-" {
		c.add(effect{Effect: source.Effect{Kind: source.EffectWrite, Target: source.Data{Text: name}, Data: data}})
		if placed := c.inFolder(name); placed != name {
			c.folder = ""
			c.writeFile(placed, data)
		}
	}
}

func (c call) send(target, data source.Data) {
	c.add(effect{Effect: source.Effect{Kind: source.EffectSend, Target: target, Data: data}})
}

func (c call) evaluate(code source.Data) {
	c.add(effect{Effect: source.Effect{Kind: source.EffectEvaluate, Data: code}})
}

func (c call) does(kind Kind, grade Grade, detail string) { c.report(c.site, kind, grade, detail) }

// openSockets notes the descriptors that are connections, as files that hold what comes from there.
func (c call) openSockets() {
	for _, r := range c.Redirects {
		if _, isSocket := socketOf(r.Target.Text); isSocket {
			descriptor := "/dev/fd/" + strconv.Itoa(max(r.Descriptor, -r.Descriptor))
			c.files[descriptor] = &writtenFile{content: r.Target.Text, origins: fileOrigins(r.Target.Text), code: fileOrigins(r.Target.Text)}
		}
	}
}

// redirect writes the call's output where it is sent.
func (c call) redirect() {
	if c.Wraps {
		return
	}
	output := source.Data{Text: c.Printed, Origins: c.outputs[c.Call]}
	isPrinted := true
	for _, r := range c.Redirects {
		if socket := c.files["/dev/fd/"+r.Target.Text]; r.Mode == command.Duplicate && r.Descriptor == 1 && socket != nil {
			c.writeFile(socket.content, output)
		} else if r.TakesOutput() {
			c.writeFile(r.Target.Text, output)
			isPrinted = false
		}
	}
	if isPrinted && !c.IsRead && (printers.Has(c.Program) || c.Program == "cat" || c.Program == "jq") {
		c.print(c.Printed)
	}
}

// run adds the effects of the program itself, and returns the origins of what it prints.
func (c call) run() []source.Origin {
	if len(c.Words) == 0 {
		return nil
	}
	first := c.Words[0]
	if strings.Trim(strings.ReplaceAll(first.Text, command.Hole, ""), "\n") == "" || hasOrigin(c.dataOf(first).Origins, source.FromDecoding) &&
		!isUnknown(first.Text) {
		c.evaluate(c.dataOf(first)) // the program's name is made at run time
	}
	if script, ok := c.RemoteScript(); ok {
		c.evaluate(source.Data{Origins: downloadFrom(script)})
		return nil
	}
	c.install()
	if code, ok := c.Code(); ok {
		return c.interpret(code)
	}
	if strings.ContainsAny(first.Text, `/\`) && !strings.HasSuffix(first.Text, "/") || c.Dialect > command.Manual && c.files[fileKey(first.Text)] != nil {
		if output, isLocal := c.startFile(first, command.NoLanguage, c.Args()); isLocal {
			return output
		}
	}
	if c.Wraps {
		return nil
	}
	c.runSettings()
	c.changeMachine()
	if output, ok := c.useNetwork(); ok {
		return output
	}
	return c.transform()
}

// commandSetting is the start of an option or a setting whose value is a line for a shell.
var commandSetting = text.LazyRegexp(`(?i)^((-o)?(proxy|local|knownhosts)command[= ]|--(checkpoint-action=exec|to-command|upload-pack)=|` +
	`(core\.(pager|editor|sshcommand|fsmonitor)|diff\.external)=|(alias\.[\w-]+|credential\.helper)=!)`)

// runSettings reads the commands that a program is told to start on the side.
func (c call) runSettings() {
	if !text.WordList("ssh scp sftp git tar").Has(c.Program) {
		return
	}
	for _, w := range c.Args() {
		if setting := commandSetting().FindString(w.Text); setting != "" {
			c.inner(c.dataOf(w).Origins).readCode(w.Text[len(setting):], command.Shell)
		}
	}
}
