package main

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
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
func (s *apiSettings) readScan(c *apiCall, body text.JSONValue) (*scanRequest, error) {
	top := newAPIFields(body, "the body")
	target := newAPIFields(top.required("target", text.JSONObject), "the target")
	name := target.required("kind", text.JSONString).Str()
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
	value := f.optional("timeout", text.JSONAbsent)
	if !value.Present() {
		return
	}
	f.fail("timeout", cmd.setTimeout(strings.Trim(value.Raw(), `"`)))
	if cmd.request.timeout > s.base.timeout {
		f.fail("timeout", fmt.Errorf("longer than the service's own, %v", s.base.timeout))
	}
}

func (s *apiSettings) readStaticTarget(f *apiFields, cmd *scanCommand) {
	cmd.request.kind, cmd.request.document = targetStatic, f.required("server", text.JSONAbsent)
}

func (s *apiSettings) readRemoteTarget(f *apiFields, cmd *scanCommand) {
	transport := model.TransportKind(f.optional("transport", text.JSONString).Str())
	if transport != "" && transport != model.TransportHTTP && transport != model.TransportSSE {
		f.fail("transport", errors.New("must be http or sse, or left out to try both"))
	}
	f.fail("url", urlSetter("url", transport)(cmd, f.required("url", text.JSONString).Str()))
	f.eachString("headers", text.JSONObject, func(name, value string) error {
		if !text.HTTPToken().MatchString(name) {
			return errors.New("a name is not a valid header name")
		}
		return cmd.addHeader(name + ": " + value)
	})
	cmd.request.guard = s.newGuard()
}

func (s *apiSettings) newGuard() *web.AddressGuard {
	if s.allowPrivate {
		return nil
	}
	return &web.AddressGuard{}
}

func (s *apiSettings) readStdioTarget(f *apiFields, cmd *scanCommand) {
	e := &cmd.request.endpoint
	cmd.request.kind, e.Transport = targetLive, model.TransportStdio
	program := f.required("command", text.JSONString).Str()
	e.Command = []string{program}
	f.eachString("args", text.JSONArray, func(_, arg string) error {
		e.Command = append(e.Command, arg)
		return nil
	})
	if !f.object.Get("args").Present() && f.err == nil {
		var err error
		e.Command, err = text.SplitCommand(program, runtime.GOOS == "windows")
		f.fail("command", err)
	}
	// Not addVariable: given a bare name, that would pass on the service's own value.
	f.eachString("env", text.JSONObject, func(name, value string) error {
		if name == "" || strings.ContainsAny(name, "= \t\n\x00") {
			return errors.New("a name is not a valid variable name")
		}
		e.Env = append(e.Env, name+"="+value)
		return nil
	})
	e.Dir = f.optional("cwd", text.JSONString).Str()
}

func (s *apiSettings) readSourceTarget(f *apiFields, cmd *scanCommand) {
	path, err := s.pathInRoot(cmp.Or(f.required("path", text.JSONString).Str(), "."))
	f.fail("path", err)
	cmd.request.kind, cmd.request.path = targetSource, path
}

func (s *apiSettings) readPackageTarget(f *apiFields, cmd *scanCommand) {
	req := &cmd.request
	f.fail("package", cmd.setPackage(f.required("package", text.JSONString).Str()))
	var err error
	switch {
	case f.err != nil:
	case req.packages.wanted.Ecosystem == "":
		req.path, err = s.pathInRoot(req.path)
	case !s.allowPackages:
		err = apiErrorf(apiNotEnabled, "downloads are off; only the operator can turn them on, by starting the service with -allow-packages")
	}
	f.fail("package", err)
}
