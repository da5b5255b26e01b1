// This file models what a script opens and then writes to: files, sockets and processes.

package source

import (
	"cmp"
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// A stream is an open file, a connection or a process. The value that stands for it has the form [formStream] and one
// taint, whose origin holds the stream. So whatever is read from it has that origin without further models.
type stream struct {
	writing EffectKind // what a write to it does
	target  *value     // the path, the address or the command
	buffer  *value     // the object in memory that an archive is written to, if it has no path
	archive bool       // what is added to it is named by a path

	started Effect // of a process
	line    *value // of a process that a shell started
}

func (in *interpreter) newStream(c *invocation, reading OriginKind, writing EffectKind, target *value) *value {
	outside := *in.taintFrom(reading, in.dataOf(target).Text, c.at)[0].origin.outside
	o := &origin{outside: &outside, stream: &stream{writing: writing, target: target}}
	return &value{form: formStream, called: true, taints: []taint{{origin: o}}}
}

// stream returns the stream that v may be, or nil.
func (v *value) stream() *stream {
	for _, alt := range v.alternatives() {
		if alt.form == formStream {
			return alt.taints[0].origin.stream
		}
	}
	return nil
}

// streamOf returns the stream that v may be, if writing to it has the effect. It may return nil.
func (v *value) streamOf(writing EffectKind) *stream {
	if s := v.stream(); s != nil && s.writing == writing {
		return s
	}
	return nil
}

func (v *value) streamMember(name string) *value {
	switch name {
	case "name", "path":
		return v.stream().target
	case "stdin", "stdout", "stderr", "socket", "buffer":
		return v
	case "returncode", "status", "pid":
		return &value{}
	}
	return v.derived(0)
}

// openFile returns the content of a file that is opened for reading, or else a stream to it.
func (in *interpreter) openFile(c *invocation, name *value, mode string) *value {
	switch {
	case c.name == "NamedTemporaryFile":
		name = temporaryPath(c)
	case name.form == formStream: // os.fdopen(os.open(…))
		return name
	case c.name != "createWriteStream" && !strings.ContainsAny(mode, "wax+") && !strings.Contains(c.at.code(), "O_WRONLY"):
		if name.kind == kindUnknown && len(name.taints) > 0 && c.isFrom("zipfile tarfile gzip") {
			return in.carrying(name) // an archive in memory
		}
		return in.fileContent(c, name)
	}
	file := in.newStream(c, FromFile, EffectWrite, name)
	s := file.stream()
	s.archive = c.isFrom("tarfile zipfile")
	if buffer := cmp.Or(argAt(c.args, -1, "fileobj"), name); s.archive && buffer.called && buffer.form == formPlain {
		s.buffer = buffer
	} else {
		in.record(c, Effect{Kind: EffectWrite}, name)
	}
	return file
}

// connect notes where a connection goes, if the call says so.
func (in *interpreter) connect(c *invocation, connection *value) *value {
	parts := in.flattened(positional(c.args), false).heap.items
	host, port := in.setting(c, "host", "hostname"), in.setting(c, "port")
	switch {
	case c.name == "socket" || c.name == "createSocket" || c.name == "createServer":
	case c.name == "open" && len(parts) > 1: // XMLHttpRequest's method and URL
		host = parts[1]
	case host == nil && len(parts) > 1 && c.language() == langJavaScript && parts[1].alternative(kindText) != nil:
		port, host = parts[0], parts[1]
	case host == nil && len(parts) > 0 && parts[0].kind != kindFunction:
		host = parts[0]
		if len(parts) > 1 {
			port = parts[1]
		}
	}
	if host != nil {
		if port.is(kindScalar) {
			host = in.concat(c.at, host, textValue(":"), port)
		}
		connection.stream().target = host
		connection.taints[0].origin.outside.Name = in.dataOf(host).Text
		in.record(c, Effect{Kind: EffectSend}, host)
	}
	// A callback with no parameters runs once the connection is made, and reaches it by the name that it is given.
	if f := c.arg(max(0, len(c.args)-1)).alternative(kindFunction); f != nil && len(f.function.params()) == 0 {
		in.script.scheduled = append(in.script.scheduled, f)
		return connection
	}
	return in.callBackWith(c, connection)
}

var (
	writingMethods = text.WordSet(`write writelines writestr end send sendall sendto sendmail sendMail send_message
		storbinary storlines request communicate add put`)
	// sameStreamMethods return the stream that they are called on, or another view of it.
	sameStreamMethods = text.WordSet("fileno makefile on once setEncoding open_sftp set unref")
	// copyingFunctions write their other arguments to the stream among them.
	copyingFunctions = text.WordSet("pipe pipeTo pipeline copyfileobj dump safe_dump print write writeSync")
)

// watchStreams models a call on a stream, or one that copies to a stream. It returns nil for any other call.
func (in *interpreter) watchStreams(c *invocation) *value {
	s := c.receiver.stream()
	if copyingFunctions[c.name] && (s == nil || strings.HasPrefix(c.name, "pipe")) {
		values := valuesOf(c.args)
		for i, v := range slices.Backward(values) {
			if sink := v.stream(); sink != nil {
				in.writeTo(c, sink, append(slices.Delete(slices.Clone(values), i, i+1), c.receiver.ifData())...)
				in.callBackWith(c, &value{})
				return v
			}
		}
	}
	switch {
	case c.name == "wrap_socket" && c.arg(0).stream() != nil:
		return c.arg(0)
	case s == nil:
		return nil
	case s.writing == EffectSend && hasWord("connect connect_ex open bind", c.name):
		return in.connect(c, c.receiver)
	case s.writing == EffectSend && hasWord("login setHeader setRequestHeader", c.name):
		in.record(c, Effect{Kind: EffectSend, Headers: in.dataOf(valuesOf(c.args)...)}, s.target)
	case writingMethods[c.name] && len(c.args) > 0:
		in.writeByMethod(c, s)
	case c.name == "accept":
		return listOf(c.receiver, in.unknown)
	case sameStreamMethods[c.name]:
		return in.callBackWith(c, c.receiver)
	default:
		return nil
	}
	return in.callBackWith(c, c.receiver.derived(0))
}

// ifData returns v unless it is a module, whose functions take their data as arguments.
func (v *value) ifData() *value {
	isStored := func(a arg) bool { return strings.HasPrefix(a.name, storedPrefix) }
	if len(v.allTaints()) == 0 && (v == nil || !slices.ContainsFunc(v.args, isStored)) {
		return nil
	}
	return v
}

func (in *interpreter) writeByMethod(c *invocation, s *stream) {
	switch {
	case s.archive && c.name != "writestr" || c.name == "put":
		in.writeTo(c, s, in.fileContent(c, c.arg(0)))
	case c.name == "sendto":
		in.record(c, Effect{Kind: EffectSend, Data: in.dataOf(c.arg(0))}, in.elementsOrSelf(c.arg(len(c.args) - 1))[0])
	case c.name == "send" && len(c.args) > 2 && c.arg(1).kind == kindScalar: // a datagram, its port and its host
		host := c.arg(slices.IndexFunc(c.args[1:], func(a arg) bool { return a.value.kind != kindScalar }) + 1)
		in.record(c, Effect{Kind: EffectSend, Data: in.dataOf(c.arg(0))}, host)
	case c.name == "request":
		e := Effect{Kind: EffectSend, Data: in.dataOf(argAt(c.args, 2, "body")), Headers: in.dataOf(argAt(c.args, 3, "headers"))}
		in.record(c, e, in.concat(c.at, s.target, c.arg(1, "url")))
	default:
		in.writeTo(c, s, slices.DeleteFunc(valuesOf(c.args), func(v *value) bool { return v.kind == kindFunction })...)
	}
}

// writeTo records a write to a stream. A pipe from a socket to a process attaches the two.
func (in *interpreter) writeTo(c *invocation, s *stream, content ...*value) {
	e, target := Effect{Kind: s.writing}, s.target
	switch {
	case s.buffer != nil:
		in.absorb(s.buffer, "", listOf(slices.DeleteFunc(content, func(v *value) bool { return v == nil })...))
		return
	case s.writing == EffectStart:
		e, target = s.started, s.line
		for _, v := range content {
			in.attach(c, v.streamOf(EffectSend), s.target)
		}
	}
	e.Data = in.dataOf(content...)
	in.record(c, e, target)
}

// attach records that a socket is joined to the process with a command. The socket may be nil, and so may the command
// if the process is the script's own.
func (in *interpreter) attach(c *invocation, socket *stream, command *value) {
	if e := (Effect{Kind: EffectAttach}); socket != nil {
		if command != nil {
			e.Args = []Data{{Text: in.spellings(command)[0]}}
		}
		in.record(c, e, socket.target)
	}
}
