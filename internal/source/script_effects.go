// This file turns a script's calls of sinks into effects.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/source/syntax"
	"mcpvet/internal/text"
)

// scriptSinks are the calls that matter in a script, and are no danger as the sink of a tool's argument. They are
// tried before [sinks].
var scriptSinks = [langCount][]sink{
	langJavaScript: {
		{sinkPrint, "console stdout stderr", "log info warn error debug write", 0},
		{sinkLookUp, "dns", "lookup resolve resolve4 resolve6 resolveTxt resolveAny resolveCname resolveMx", 0},
		{sinkConnect, "net tls dgram http2", "connect createConnection Socket createSocket createServer", 0},
		{sinkConnect, "- ws", "WebSocket ws XMLHttpRequest", 0},
		{sinkConnect, "nodemailer", "createTransport", 0},
		{sinkRequest, "navigator request needle got", "sendBeacon request needle stream", 0},
		{sinkWrite, "Bun", "write", 0},
		{sinkWrite, "rimraf", "rimraf rimrafSync sync", 0},
		{sinkCode, "module", "_compile", 0},
		{sinkCode, "worker_threads", "Worker", 0},
	},
	langPython: {
		{sinkPrint, "- stdout stderr", "print write", 0},
		{sinkLookUp, "socket dns", "gethostbyname gethostbyname_ex getaddrinfo resolve query", 0},
		{sinkConnect, "socket asyncio websocket websockets", "socket create_connection open_connection connect", 0},
		{sinkConnect, "http smtplib ftplib telnetlib paramiko", `HTTPConnection HTTPSConnection SMTP SMTP_SSL FTP FTP_TLS
			Telnet SSHClient`, 0},
		{sinkRequest, "build_opener", "open", 0},
		{sinkUpload, "boto3", "upload_file put_object upload_fileobj", 0},
		{sinkProgram, "os pty", "spawn execl execlp execve execvpe startfile posix_spawn", 0},
		{sinkAttach, "os", "dup2", 0},
		{sinkOpen, "os tempfile zipfile", "fdopen NamedTemporaryFile ZipFile", 0},
		{sinkArchive, "shutil", "make_archive", 0},
		{sinkWrite, "*", "chmod", onReceiver},
		{sinkWrite, "os", "removedirs", 0},
		{sinkLoad, "runpy importlib", "run_path spec_from_file_location SourceFileLoader", 0},
	},
}

// watchEffects records what a call does and returns its result, or returns nil if it is no sink.
func (in *interpreter) watchEffects(c *invocation) *value {
	if v := in.watchStreams(c); v != nil {
		return v
	}
	if c.name == syntax.Tagged && (c.arg(0).text == "$" || c.arg(0).comesFrom(func(name string) bool { return name == "execa" })) {
		return in.startProcess(c, c.arg(1), nil)
	}
	if c.name == "constructor" && len(c.args) > 0 && c.receiver != nil && hasWord("constructor Function Object Array String", c.receiver.text) { // which is Function
		return in.evaluate(c, c.arg(len(c.args)-1))
	}
	if c.name == "catch" && c.receiver != nil && in.isDownloaded(c.receiver) { // the error of a request holds its reply
		return union(c.receiver, in.callBackWith(c, in.carrying(c.receiver)))
	}
	if hasWord("extractall extractAllTo", c.name) && c.receiver != nil {
		folder := in.concat(c.at, cmp.Or(argAt(c.args, 0, "path"), textValue(".")), textValue("/**"))
		in.record(c, Effect{Kind: EffectWrite, Data: in.dataOf(c.receiver)}, folder)
	}
	if module := usualModule(c); module != nil {
		c.receiver = module
	}
	name := key{c.language(), c.name}
	for _, s := range slices.Concat(scriptSinksByName()[name], sinksByName()[name]) {
		if s.matches(c) {
			return in.watchEffect(s, c)
		}
	}
	return nil
}

func (in *interpreter) isDownloaded(v *value) bool {
	return slices.ContainsFunc(in.dataOf(v).Origins, func(o Origin) bool { return o.Kind == FromDownload })
}

// usualModules name the module of each function that hardly any other library has.
var usualModules = map[string]string{
	"execSync": "child_process", "spawnSync": "child_process", "execFile": "child_process", "execFileSync": "child_process",
	"readFileSync": "fs", "writeFileSync": "fs", "appendFileSync": "fs", "createWriteStream": "fs", "rmSync": "fs",
	"urlopen": "urllib", "urlretrieve": "urllib", "Popen": "subprocess", "check_output": "subprocess", "rmtree": "shutil",
}

// usualModule returns the module that a callee most likely comes from when its import is out of sight, as in a
// snippet or a piece of a bundle. It may return nil.
func usualModule(c *invocation) *value {
	module := usualModules[c.name]
	if c.receiver == nil && c.language() == langJavaScript && hasWord("exec spawn", c.name) && c.arg(0).kind == kindText {
		module = "child_process"
	}
	if module == "" || c.receiver.isImported() && !c.receiver.comesFromCall() {
		return nil
	}
	return externalModule(module)
}

func (in *interpreter) watchEffect(s *sink, c *invocation) *value {
	target := s.target(c)
	switch s.kind {
	case sinkShell:
		return in.startProcess(c, target, nil)
	case sinkProgram:
		line, words, _ := in.commandOf(s, c)
		if c.name == "fork" {
			line, words = nil, []*value{textValue("node"), target}
		}
		return in.startProcess(c, line, words)
	case sinkCode:
		if c.isFrom("page frame driver pandas sympy jinja2 mako") { // it runs in a browser, or is a formula or a template
			return nil
		}
		return in.evaluate(c, target)
	case sinkDecode:
		if c.isFrom("yaml pandas joblib") {
			return nil
		}
		_, isWrittenOut := target.spelled() // else it is only presumed to hold code
		in.record(c, Effect{Kind: EffectEvaluate, Data: in.dataOf(target.derived(0)), Presumed: !isWrittenOut}, nil)
		return in.carrying(target)
	case sinkLoad:
		script := c.arg(len(positional(c.args)) - 1)
		in.record(c, Effect{Kind: EffectEvaluate, Data: in.dataOf(in.fileContent(c, script))}, script)
	case sinkPrint:
		in.record(c, Effect{Kind: EffectPrint, Data: in.dataOf(positional(c.args)...)}, nil)
	case sinkLookUp:
		in.record(c, Effect{Kind: EffectSend}, target)
		return in.callBackWith(c, in.dataFrom(FromDownload, in.dataOf(target).Text, c.at))
	case sinkConnect:
		connection := in.connect(c, in.newStream(c, FromDownload, EffectSend, in.unknown))
		if c.name == "open_connection" { // a reader and a writer
			return listOf(connection, connection)
		}
		return connection
	case sinkAttach:
		in.attach(c, target.streamOf(EffectSend), nil)
	case sinkRequest:
		return in.sendRequest(c, target)
	case sinkUpload:
		body := in.carrying(valuesOf(c.args)...)
		if c.name == "upload_file" {
			body = in.fileContent(c, c.arg(0, "Filename"))
		}
		in.record(c, Effect{Kind: EffectSend, Data: in.dataOf(body)}, in.concat(c.at, textValue("s3://"), c.arg(1, "Bucket")))
	default:
		return in.watchFileEffect(s, c, target)
	}
	return in.unknown
}

var (
	deletesFile   = text.WordSet("unlink unlinkSync rm rmSync rmdir rmdirSync remove removeSync removedirs")
	deletesFolder = text.WordSet("rmtree rimraf rimrafSync sync emptyDir")
	listsFolder   = text.WordSet("readdir readdirSync listdir scandir walk glob iglob iterdir rglob")
)

func (in *interpreter) watchFileEffect(s *sink, c *invocation, target *value) *value {
	next := s.position + 1 // the position of the argument after the path
	if s.position < 0 {
		next = 0
	}
	switch name := strings.ToLower(c.name); {
	case s.kind == sinkRead && !listsFolder[c.name]:
		return in.callBackWith(c, in.fileContent(c, target))
	case s.kind == sinkOpen || name == "createwritestream":
		return in.openFile(c, target, c.arg(next, "mode").bestText())
	case s.kind == sinkCopy || s.kind == sinkMove:
		in.record(c, Effect{Kind: EffectWrite, Data: in.dataOf(in.fileContent(c, target))}, c.arg(next, "dst", "target"))
	case s.kind == sinkArchive:
		archive := in.concat(c.at, target, textValue("."+strings.Replace(c.arg(1, "format").bestText(), "gztar", "tar.gz", 1)))
		in.record(c, Effect{Kind: EffectWrite, Data: in.dataOf(in.fileContent(c, c.arg(2, "root_dir")))}, archive)
		return archive
	case s.kind != sinkWrite:
		return nil
	case deletesFile[c.name] || deletesFolder[c.name]:
		recursive := deletesFolder[c.name] || in.attribute(c.arg(next), "recursive").isTrue() || c.isFrom("fs-extra")
		in.record(c, Effect{Kind: EffectDelete, Recursive: recursive}, target)
	case strings.HasPrefix(name, "chmod"):
		if c.isStatic() {
			target, next = c.arg(0), 1
		}
		in.record(c, Effect{Kind: EffectChmod, Data: in.dataOf(c.arg(next, "mode"))}, target)
	case !strings.Contains(name, "dir"):
		content := argAt(c.args, next, "data")
		if s.position >= 0 && !c.isStatic() && c.receiver.comesFromCall() { // table.to_csv(path)
			content = c.receiver
		}
		in.record(c, Effect{Kind: EffectWrite, Data: in.dataOf(content)}, target)
	}
	return in.callBackWith(c, &value{})
}

// setting returns a named argument of a call, or a field of an object that it is given. It may return nil.
func (in *interpreter) setting(c *invocation, names ...string) *value {
	found := argAt(c.args, -1, names...)
	for _, v := range positional(c.args) {
		if found == nil && v.alternative(kindObject) != nil {
			found = in.attribute(v, names...)
		}
	}
	return found
}

// startProcess records the start of a command line or else of a list of words, and returns the process.
func (in *interpreter) startProcess(c *invocation, line *value, words []*value) *value {
	if len(words) == 1 && line == nil && (words[0].kind != kindText || strings.Contains(words[0].text, " ")) {
		line, words = words[0], nil // it is a whole command, which something splits
	}
	e := Effect{Kind: EffectStart}
	for _, word := range words {
		data := in.dataOf(word)
		data.Text = in.spellings(word)[0]
		e.Args = append(e.Args, data)
	}
	input := in.setting(c, "input", "stdin")
	if len(input.allTaints()) > 0 || input.is(kindText) {
		e.Data = in.dataOf(input)
	}
	in.record(c, e, line)
	command := line
	if command == nil {
		command = in.joinText(listOf(words...), textValue(" "), c.at)
	}
	for _, name := range [...]string{"stdin", "stdout", "stdio"} {
		if given := in.setting(c, name); given != nil {
			for _, item := range in.elementsOrSelf(given) {
				in.attach(c, item.streamOf(EffectSend), command)
			}
		}
	}
	process := in.newStream(c, FromOutput, EffectStart, command)
	process.stream().started, process.stream().line = e, line
	if output := in.setting(c, "stdout").streamOf(EffectWrite); output != nil {
		in.writeTo(c, output, process)
	}
	return in.callBackWith(c, process)
}

// headerSettings are the parts of a request that say who makes it.
var headerSettings = text.WordSet("headers auth cookies cert")

// transportSettings say how a request is made, and are not sent.
var transportSettings = text.WordSet(`url method timeout verify proxies proxy agent dispatcher signal context stream hostname
	host port protocol path baseURL filename`)

// sendRequest records an HTTP request, and returns its reply or, for Node's own client, the stream of its body.
func (in *interpreter) sendRequest(c *invocation, target *value) *value {
	args := c.args
	if target.called && target.text == "Request" {
		args = slices.Concat(target.args, args[1:])
		target = cmp.Or(argAt(target.args, 0, "url"), in.unknown)
	}
	var body, headers []*value
	sort := func(name string, v *value) {
		switch {
		case headerSettings[name] || name == storedPrefix: // as with request.add_header
			headers = append(headers, v)
		case v != target && v.kind != kindFunction && !transportSettings[name]:
			body = append(body, v)
		}
	}
	first := slices.IndexFunc(args, func(a arg) bool { return a.value == target })
	for i, a := range args {
		if options := a.value.alternative(kindObject); options != nil && (a.name == restKey || c.language() == langJavaScript) {
			for _, field := range in.entries(options) {
				if isBody := i == first+1 && hasWord("post put patch", c.name); isBody {
					body = append(body, a.value)
					break
				}
				sort(field.name, field.value)
			}
		} else if (a.name != "" || i > first) && c.name != "urlretrieve" {
			sort(a.name, a.value)
		}
	}
	for client, i := c.receiver, 0; client != nil && i < maxChainLength; client, i = client.from, i+1 {
		for _, a := range client.args {
			if a.name != "env" { // which is for a process that the client starts
				headers = append(headers, a.value)
			}
		}
	}
	address := in.addressOf(c, target)
	in.record(c, Effect{Kind: EffectSend, Data: in.dataOf(body...), Headers: in.dataOf(headers...)}, address)
	reply := in.dataFrom(FromDownload, in.dataOf(address).Text, c.at)
	if c.name == "urlretrieve" {
		saved := cmp.Or(argAt(c.args, 1, "filename"), temporaryPath(c))
		in.record(c, Effect{Kind: EffectWrite, Data: in.dataOf(reply)}, saved)
		return listOf(saved, in.unknown)
	}
	in.callBackWith(c, reply)
	if c.language() == langJavaScript && c.isFrom("http https superagent") {
		return in.newStream(c, FromDownload, EffectSend, address)
	}
	return reply
}

// addressOf returns where a request goes: its URL after any base, or what its options spell.
func (in *interpreter) addressOf(c *invocation, target *value) *value {
	if options := target.alternative(kindObject); options != nil {
		target = cmp.Or(in.attribute(options, "url", "uri"), in.concat(c.at, textValue("https://"),
			cmp.Or(in.attribute(options, "hostname", "host"), in.unknown), cmp.Or(in.attribute(options, "path"), textValue(""))))
	}
	if base := in.baseAddress(c); base != nil && !strings.Contains(target.bestText(), "://") {
		return in.concat(c.at, base, target)
	}
	return target
}
