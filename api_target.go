package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
)

// An apiKind is a kind of target that a request may name.
type apiKind struct {
	name    string
	flag    string // with which the operator turns it on
	enabled func(*apiSettings) bool
	read    func(*apiSettings, *apiFields, *scanCommand)
}

var apiKinds = []apiKind{
	{"static", "", func(*apiSettings) bool { return true }, (*apiSettings).readStaticTarget},
	{"remote", "-allow-remote-network", func(s *apiSettings) bool { return s.allowRemote }, (*apiSettings).readRemoteTarget},
	{"stdio", "-allow-local-execution", func(s *apiSettings) bool { return s.allowStdio }, (*apiSettings).readStdioTarget},
	{"source", "-source-root", func(s *apiSettings) bool { return s.sourceRoot != "" }, (*apiSettings).readSourceTarget},
	{"package", "-allow-packages", func(s *apiSettings) bool { return s.allowPackages || s.sourceRoot != "" }, (*apiSettings).readPackageTarget},
}

func (s *apiSettings) enabledKinds() (names []string) {
	for _, kind := range apiKinds {
		if kind.enabled(s) {
			names = append(names, kind.name)
		}
	}
	return names
}

// newCommand starts a scan from the operator's settings. Requests fill it in
// through the command line's own setters, so both accept the same values.
func (s *apiSettings) newCommand() *scanCommand {
	cmd := &scanCommand{request: s.base}
	cmd.request.progress = func(string) {}
	return cmd
}

// readScan turns the body of POST /v1/scan or /v1/scans into a scan.
func (s *apiSettings) readScan(c *apiCall, body jsonValue) (*scanRequest, error) {
	top := newAPIFields(body, "the body")
	target := newAPIFields(top.required("target", jsonObject), "the target")
	name := target.required("kind", jsonString).str()
	i := slices.IndexFunc(apiKinds, func(k apiKind) bool { return k.name == name })
	switch {
	case top.err != nil:
		return nil, top.err
	case i < 0:
		return nil, errors.New(`the target's "kind" must be static, remote, stdio, source or package`)
	case !apiKinds[i].enabled(s):
		return nil, apiErrorf(apiNotEnabled, "targets of the kind %s are off; only the operator can turn them on, by starting the service with %s", name, apiKinds[i].flag)
	}
	c.note("kind", name)
	cmd := s.newCommand()
	apiKinds[i].read(s, target, cmd)
	s.readTimeout(top, cmd)
	if err := target.finish(); err != nil {
		return nil, err
	}
	return &cmd.request, top.finish()
}

// readTimeout lets a caller shorten the operator's timeout.
func (s *apiSettings) readTimeout(f *apiFields, cmd *scanCommand) {
	value := f.optional("timeout", jsonAbsent)
	if !value.present() {
		return
	}
	f.fail("timeout", cmd.setTimeout(strings.Trim(value.raw(), `"`)))
	if cmd.request.timeout > s.base.timeout {
		f.fail("timeout", fmt.Errorf("longer than the service's own, %v", s.base.timeout))
	}
}

func (s *apiSettings) readStaticTarget(f *apiFields, cmd *scanCommand) {
	cmd.request.kind, cmd.request.document = targetStatic, f.required("server", jsonAbsent)
}

func (s *apiSettings) readRemoteTarget(f *apiFields, cmd *scanCommand) {
	transport := transportKind(f.optional("transport", jsonString).str())
	if transport != "" && transport != transportHTTP && transport != transportSSE {
		f.fail("transport", errors.New("must be http or sse, or left out to try both"))
	}
	f.fail("url", urlSetter("url", transport)(cmd, f.required("url", jsonString).str()))
	f.eachString("headers", jsonObject, func(name, value string) error {
		if !httpToken().MatchString(name) {
			return errors.New("a name is not a valid header name")
		}
		return cmd.addHeader(name + ": " + value)
	})
	cmd.request.guard = s.newGuard()
}

func (s *apiSettings) newGuard() *addressGuard {
	if s.allowPrivate {
		return nil
	}
	return &addressGuard{}
}

func (s *apiSettings) readStdioTarget(f *apiFields, cmd *scanCommand) {
	e := &cmd.request.endpoint
	cmd.request.kind, e.transport = targetLive, transportStdio
	program := f.required("command", jsonString).str()
	e.command = []string{program}
	f.eachString("args", jsonArray, func(_, arg string) error {
		e.command = append(e.command, arg)
		return nil
	})
	if !f.object.get("args").present() && f.err == nil {
		var err error
		e.command, err = splitCommand(program, runtime.GOOS == "windows")
		f.fail("command", err)
	}
	// Not addVariable: given a bare name, that would pass on the service's own value.
	f.eachString("env", jsonObject, func(name, value string) error {
		if name == "" || strings.ContainsAny(name, "= \t\n\x00") {
			return errors.New("a name is not a valid variable name")
		}
		e.env = append(e.env, name+"="+value)
		return nil
	})
	e.dir = f.optional("cwd", jsonString).str()
}

func (s *apiSettings) readSourceTarget(f *apiFields, cmd *scanCommand) {
	path, err := s.pathInRoot(cmp.Or(f.required("path", jsonString).str(), "."))
	f.fail("path", err)
	cmd.request.kind, cmd.request.path = targetSource, path
}

func (s *apiSettings) readPackageTarget(f *apiFields, cmd *scanCommand) {
	req := &cmd.request
	f.fail("package", cmd.setPackage(f.required("package", jsonString).str()))
	var err error
	switch {
	case f.err != nil:
	case req.packages.wanted.ecosystem == "":
		req.path, err = s.pathInRoot(req.path)
	case !s.allowPackages:
		err = apiErrorf(apiNotEnabled, "downloads are off; only the operator can turn them on, by starting the service with -allow-packages")
	}
	f.fail("package", err)
}
