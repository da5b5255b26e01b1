package api

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/target"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A targetKind is a kind of target that a request may name.
type targetKind struct {
	name    Kind
	flag    string // with which the operator turns it on
	enabled func(*Settings) bool
	read    func(*Settings, *fields, *Request)
}

var targetKinds = []targetKind{
	{KindStatic, "", func(*Settings) bool { return true }, (*Settings).readStaticTarget},
	{KindRemote, "-allow-remote-network", func(s *Settings) bool { return s.AllowRemote }, (*Settings).readRemoteTarget},
	{KindStdio, "-allow-local-execution", func(s *Settings) bool { return s.AllowStdio }, (*Settings).readStdioTarget},
	{KindSource, "-source-root", func(s *Settings) bool { return s.SourceRoot != "" }, (*Settings).readSourceTarget},
	{KindPackage, "-allow-packages", (*Settings).takesPackages, (*Settings).readPackageTarget},
	{KindPath, "-source-root", func(s *Settings) bool { return s.SourceRoot != "" }, (*Settings).readPathTarget},
	{KindFile, "", func(*Settings) bool { return true }, (*Settings).readFileTarget},
	{KindRepository, "-allow-repositories", func(s *Settings) bool { return s.AllowRepositories }, (*Settings).readRepositoryTarget},
}

func (s *Settings) takesPackages() bool { return s.AllowPackages || s.SourceRoot != "" }

// EnabledKinds lists the kinds of target that callers may name.
func (s *Settings) EnabledKinds() (names []Kind) {
	for _, kind := range targetKinds {
		if kind.enabled(s) {
			names = append(names, kind.name)
		}
	}
	return names
}

// readScan turns the body of POST /v1/scan or /v1/scans into a scan.
func (s *Settings) readScan(c *call, body document.Value) (*Request, error) {
	top := newFields(body, "the body")
	named := newFields(top.required("target", document.Object), "the target")
	name := named.required("kind", document.String).Str()
	i := slices.IndexFunc(targetKinds, func(k targetKind) bool { return k.name == Kind(name) })
	switch {
	case top.err != nil:
		return nil, top.err
	case i < 0:
		return nil, errors.New(`the target's "kind" must be static, remote, stdio, source, package, path, file or repository`)
	case !targetKinds[i].enabled(s):
		return nil, errorf(codeNotEnabled,
			"targets of the kind %s are off; only the operator can turn them on, by starting the service with %s",
			name, targetKinds[i].flag)
	}
	c.note("kind", name)
	req := &Request{Kind: Kind(name)}
	targetKinds[i].read(s, named, req)
	req.Timeout = s.readTimeout(top)
	if err := named.finish(); err != nil {
		return nil, err
	}
	return req, top.finish()
}

// readTimeout lets a caller shorten the operator's timeout.
func (s *Settings) readTimeout(f *fields) time.Duration {
	value := f.optional("timeout", document.Absent)
	if !value.Present() {
		return s.Timeout
	}
	timeout, err := model.ParseTimeout(strings.Trim(value.Raw(), `"`))
	f.fail("timeout", err)
	if timeout > s.Timeout {
		f.fail("timeout", fmt.Errorf("longer than the service's own, %v", s.Timeout))
	}
	return timeout
}

func (s *Settings) readStaticTarget(f *fields, req *Request) {
	req.Document = f.required("server", document.Absent)
}

func (s *Settings) readRemoteTarget(f *fields, req *Request) {
	transport := model.TransportKind(f.optional("transport", document.String).Str())
	if transport != "" && transport != model.TransportHTTP && transport != model.TransportSSE {
		f.fail("transport", errors.New("must be http or sse, or left out to try both"))
	}
	f.fail("url", req.Endpoint.SetURL(transport, f.required("url", document.String).Str()))
	f.eachString("headers", document.Object, func(name, value string) error {
		if !text.HTTPToken().MatchString(name) {
			return errors.New("a name is not a valid header name")
		}
		return req.Endpoint.AddHeader(name + ": " + value)
	})
	req.Guard = s.newGuard()
}

func (s *Settings) newGuard() *web.AddressGuard {
	if s.AllowPrivate {
		return nil
	}
	return &web.AddressGuard{}
}

func (s *Settings) readStdioTarget(f *fields, req *Request) {
	e := &req.Endpoint
	e.Transport = model.TransportStdio
	program := f.required("command", document.String).Str()
	e.Command = []string{program}
	f.eachString("args", document.Array, func(_, arg string) error {
		e.Command = append(e.Command, arg)
		return nil
	})
	if !f.object.Get("args").Present() && f.err == nil {
		var err error
		e.Command, err = text.SplitCommand(program, runtime.GOOS == "windows")
		f.fail("command", err)
	}
	// Unlike -env, this takes no bare name, which would pass on the service's own value.
	f.eachString("env", document.Object, func(name, value string) error {
		if name == "" || strings.ContainsAny(name, "= \t\n\x00") {
			return errors.New("a name is not a valid variable name")
		}
		e.Env = append(e.Env, name+"="+value)
		return nil
	})
	e.Dir = f.optional("cwd", document.String).Str()
}

func (s *Settings) readSourceTarget(f *fields, req *Request) {
	path, err := s.pathInRoot(cmp.Or(f.required("path", document.String).Str(), "."))
	f.fail("path", err)
	req.Path = path
}

func (s *Settings) readPackageTarget(f *fields, req *Request) {
	var err error
	req.Path = f.required("package", document.String).Str()
	req.Package, err = packages.ParseCoordinate(req.Path)
	f.fail("package", err)
	switch {
	case f.err != nil:
	case req.Package.Ecosystem == "":
		req.Path, err = s.pathInRoot(req.Path)
	case !s.AllowPackages:
		err = errorf(codeNotEnabled,
			"downloads are off; only the operator can turn them on, by starting the service with -allow-packages")
	}
	f.fail("package", err)
}

func (s *Settings) readPathTarget(f *fields, req *Request) {
	s.readSourceTarget(f, req)
	req.Root = files.RealPath(s.SourceRoot)
}

func (s *Settings) readFileTarget(f *fields, req *Request) {
	req.File = &text.File{Name: f.required("name", document.String).Str()}
	if name := req.File.Name; !filepath.IsLocal(name) || name == "." || strings.ContainsAny(name, "/\\\x00") {
		f.fail("name", errors.New("must be the name of a file, with no folder"))
	}
	plain, encoded := f.optional("text", document.String), f.optional("base64", document.String)
	if plain.Present() == encoded.Present() {
		f.fail("text", errors.New(`give either this or "base64"`))
	}
	content, err := base64.StdEncoding.DecodeString(encoded.Str())
	f.fail("base64", err)
	req.File.Text = plain.Str() + string(content)
}

func (s *Settings) readRepositoryTarget(f *fields, req *Request) {
	var err error
	req.Repository, err = target.OfForgeURL(f.required("url", document.String).Str())
	f.fail("url", err)
}
