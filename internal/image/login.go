// The operator's login to a registry, as docker login or podman login saved it. Only the operator's own environment
// leads to it: an entry's variables and the options of a docker run line never reach this file.

package image

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// dockerHubLogin is the key under which Docker keeps the login to Docker Hub.
const dockerHubLogin = "https://index.docker.io/v1/"

// A login is one entry of "auths". The zero value is anonymous.
type login struct {
	Auth                         string // base64 of user:password
	Username, Password           string
	IdentityToken, RegistryToken string

	source string // the file or helper that it came from
	fault  error  // why a file or helper could not be used; a public image is pulled all the same
}

func (l *login) basic() string {
	if l.Password == "" {
		return ""
	}
	return web.BasicAuthorization(l.Username, l.Password)
}

// A loginFile is Docker's config.json, or Podman's auth.json.
type loginFile struct {
	Auths       map[string]login
	CredsStore  string
	CredHelpers map[string]string
}

// loginFiles lists the places of logins, those of the engine in use first.
func loginFiles(env model.Environment, engine string) []string {
	below := func(folder string, names ...string) string {
		if folder == "" {
			return ""
		}
		return filepath.Join(append([]string{folder}, names...)...)
	}
	home := cmp.Or(env.Get("HOME"), env.Get("USERPROFILE"))
	docker := []string{below(cmp.Or(env.Get("DOCKER_CONFIG"), below(home, ".docker")), "config.json")}
	podman := []string{
		cmp.Or(env.Get("REGISTRY_AUTH_FILE"), below(env.Get("XDG_RUNTIME_DIR"), "containers", "auth.json")),
		below(cmp.Or(env.Get("XDG_CONFIG_HOME"), below(home, ".config")), "containers", "auth.json"),
	}
	if engine == "podman" {
		docker, podman = podman, docker
	}
	return slices.DeleteFunc(append(docker, podman...), func(path string) bool { return path == "" })
}

// findLogin returns the first login that the operator has for an image, and makes its secrets known to the redactor.
func findLogin(ctx context.Context, name Reference, options Options) *login {
	var fault error
	for _, path := range loginFiles(options.Operator, options.Engine) {
		l, err := readLogin(ctx, path, name, options)
		if secret := cmp.Or(l.Password, l.IdentityToken, l.RegistryToken); err == nil && secret != "" {
			for _, secret := range []string{l.Auth, l.Password, l.IdentityToken, l.RegistryToken} {
				options.Secrets.Add(secret)
			}
			return &l
		}
		fault = cmp.Or(fault, err)
	}
	return &login{fault: fault}
}

func readLogin(ctx context.Context, path string, name Reference, options Options) (login, error) {
	file, err := files.Read(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && strings.TrimSpace(file.Text) == "" {
		return login{}, nil
	} else if err != nil {
		return login{}, err
	}
	var saved loginFile
	if json.Unmarshal([]byte(file.Text), &saved) != nil {
		return login{}, fmt.Errorf("%s is not the JSON that docker login writes", path)
	}
	server := name.Registry
	if server == dockerHub {
		server = dockerHubLogin
	}
	helper, chosen := saved.CredHelpers[server]
	if !chosen {
		helper = cmp.Or(saved.CredHelpers[name.Registry], saved.CredsStore)
	}
	if helper != "" {
		return askHelper(ctx, helper, server, filepath.Dir(path), options)
	}
	l := saved.entryFor(name)
	l.source = path
	if l.Auth != "" {
		pair, err := base64.StdEncoding.DecodeString(l.Auth)
		if err != nil {
			return login{}, fmt.Errorf("%s: the login to %s is not base64", path, name.Registry)
		}
		l.Username, l.Password, _ = strings.Cut(string(pair), ":")
	}
	return l, nil
}

// entryFor takes the most exact key. Podman's may name a part of a registry, and Docker's older ones are URLs.
func (f loginFile) entryFor(name Reference) login {
	for key := name.Name(); key != "."; key = path.Dir(key) {
		if l, ok := f.Auths[key]; ok {
			return l
		}
	}
	for _, key := range slices.Sorted(maps.Keys(f.Auths)) {
		if u, err := web.ParseHTTPURL(key); err == nil && (u.Host == name.Registry || key == dockerHubLogin && name.Registry == dockerHub) {
			return f.Auths[key]
		}
	}
	return login{}
}

var helperShape = text.LazyRegexp(`^[\w.-]+$`)

// askHelper runs docker-credential-NAME from the operator's PATH. It runs in dir, so that no file of the project that
// is being scanned can configure it.
func askHelper(ctx context.Context, helper, server, dir string, options Options) (login, error) {
	program := "docker-credential-" + helper
	if !helperShape().MatchString(helper) {
		return login{}, fmt.Errorf("%q is not the name of a credential helper", helper)
	}
	p, err := sandbox.StartProcess(sandbox.ProcessSpec{Command: []string{program, "get"}, Env: options.Operator, Dir: dir})
	if err != nil {
		return login{}, fmt.Errorf("the credential helper: %w", err)
	}
	defer p.Stop()
	ctx, cancel := context.WithTimeout(ctx, options.RequestTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, p.Stop)()
	io.WriteString(p.Stdin, server)
	p.Stdin.Close()
	output, _ := io.ReadAll(io.LimitReader(p.Stdout, limits.HeaderBytes))
	var answer struct{ Username, Secret string }
	switch err := json.Unmarshal(output, &answer); {
	case err != nil && strings.Contains(string(output), "credentials not found"):
		return login{}, nil
	case err != nil: // its output is not shown, since it may hold the secret
		return login{}, fmt.Errorf("%s gave no login for %s", program, server)
	case answer.Username == "<token>":
		return login{IdentityToken: answer.Secret, source: program}, nil
	}
	return login{Username: answer.Username, Password: answer.Secret, source: program}, nil
}
