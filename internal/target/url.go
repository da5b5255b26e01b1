// Tells the URL of a server from those of a repository and of a package's page.

package target

import (
	"errors"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A Remote is a git repository, or a part of one.
type Remote struct {
	URL string
	// RefAndPath is what follows "tree/" in the address of a forge's page. Only the repository can tell where
	// the name of the branch ends, since that may hold slashes too. It is empty for all of the default branch.
	RefAndPath string
}

// Name is the folder that git would clone into.
func (r Remote) Name() string {
	address := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(r.URL, "/"), ".git"), "/")
	return path.Base(address[strings.LastIndexByte(address, ':')+1:])
}

// Argument spells the remote as a target, with any credential in its address hidden.
// The user of an SSH address, and the name of a branch or commit, are none.
func (r Remote) Argument() string {
	if scpLikeRemote().MatchString(r.URL) {
		return r.URL
	}
	address := new(redact.Redactor).HideInURL(r.URL)
	if u, err := url.Parse(r.URL); err == nil && u.Scheme == "ssh" {
		if _, hasPassword := u.User.Password(); !hasPassword {
			address = r.URL
		}
	} else if strings.HasPrefix(address, "http") && !strings.HasSuffix(address, ".git") {
		address = "git+" + address
	}
	return strings.TrimSuffix(address+"#"+r.RefAndPath, "#")
}

var scpLikeRemote = text.LazyRegexp(`^\w[\w.-]*@\w[\w.-]*:[\w~./][^ ]*$`)

func ofRemote(r Remote) Target {
	return Target{Kind: Repository, Remote: r, Understood: "a git repository, cloned without hooks, filters or submodules"}
}

func ofURL(address string) (Target, error) {
	address, isGit := strings.CutPrefix(address, "git+")
	u, err := url.Parse(address)
	if err != nil || strings.HasPrefix(u.Host, "-") {
		return Target{}, errors.New("not a valid URL; it should look like https://host/path")
	}
	ref := u.Fragment // as npm writes it
	bare := *u
	bare.Fragment, bare.RawQuery, bare.Path = "", "", strings.TrimRight(u.Path, "/")
	switch {
	case u.Scheme == "file" || u.Scheme == "ssh" || u.Scheme == "git":
		return ofRemote(Remote{bare.String(), ref}), nil
	case u.Scheme != "http" && u.Scheme != "https":
		return Target{}, errors.New("a URL must be http or https for a server (-url), or also ssh, git or file for a repository")
	case isGit || strings.HasSuffix(bare.Path, ".git"):
		return ofRemote(Remote{bare.String(), ref}), nil
	}
	if t, ok, err := ofPage(bare); ok {
		return t, err
	}
	t := Target{Kind: Server, Understood: "a remote server"}
	return t, t.Endpoint.SetURL("", address)
}

// forges are the hosts on which OWNER/NAME is a repository.
var forges = text.WordSet("github.com gitlab.com bitbucket.org codeberg.org gitea.com gitee.com")

// OfForgeURL understands the https address of a repository, or of a folder in one, on a public forge. It refuses all else,
// so that whoever chose the address cannot make git contact another host or read a local path.
func OfForgeURL(address string) (Target, error) {
	t, err := ofURL(address)
	u, _ := url.Parse(t.Remote.URL)
	if err != nil || u == nil || u.Scheme != "https" || u.User != nil || !forges[u.Host] {
		hosts := strings.Join(slices.Sorted(maps.Keys(forges)), ", ")
		return Target{}, errors.New("not the https address, without a user or a port, of a repository on " + hosts)
	}
	return t, nil
}

// ofPage reports false unless the address is a page about a repository or a package.
func ofPage(u url.URL) (t Target, ok bool, err error) {
	host := strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
	parts := strings.Split(strings.TrimPrefix(u.Path, "/"), "/")
	remote := func(repository, inside []string) (Target, bool, error) {
		u.Path, u.RawPath = "/"+strings.Join(repository, "/")+".git", ""
		if forges[host] {
			u.Host = host
		}
		return ofRemote(Remote{u.String(), strings.Join(inside, "/")}), true, nil
	}
	isView := func(i int) bool { return i < len(parts)-1 && text.WordSet("tree blob commit src")[parts[i]] }
	dash := slices.Index(parts, "-") // GitLab's mark between nested groups and a page
	switch {
	case host == "npmjs.com" && parts[0] == "package" && len(parts) > 1:
		t, err = ofCoordinate("npm:" + strings.Replace(strings.Join(parts[1:], "/"), "/v/", "@", 1))
		return t, true, err
	case host == "pypi.org" && parts[0] == "project" && len(parts) > 1:
		t, err = ofCoordinate("pypi:" + strings.Join(parts[1:], "@"))
		return t, true, err
	case parts[0] == "api": // where a forge has an MCP server of its own
		return Target{}, false, nil
	case dash > 1 && isView(dash+1):
		return remote(parts[:dash], parts[dash+2:])
	case len(parts) > 4 && parts[2] == "src" && text.WordSet("branch tag commit")[parts[3]]: // Gitea and Forgejo
		return remote(parts[:2], parts[4:])
	case isView(2) && (forges[host] || parts[2] == "tree" || parts[2] == "blob"):
		return remote(parts[:2], parts[3:])
	case forges[host] && len(parts) == 5 && parts[2] == "releases" && parts[3] == "tag":
		return remote(parts[:2], parts[4:])
	case forges[host] && (len(parts) == 2 || host == "gitlab.com" && len(parts) > 2 && dash < 0):
		return remote(parts, nil)
	case forges[host]:
		return Target{}, true, errors.New("is a forge's page, but not that of a repository or a folder; for a server at this address, use -url")
	case len(parts) > 1 && (strings.HasPrefix(host, "github.") || strings.HasPrefix(host, "gitlab.")):
		return Target{}, true, errors.New("could be a repository or a server; add .git to clone it, or give it to -url")
	}
	return Target{}, false, nil
}
