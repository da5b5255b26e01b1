// Package advice says why a server did not start, and what to add to the command line so that it does.
//
// It goes by the server's standard error, which the server controls. So a remedy never passes on one of the
// operator's variables, and never opens a hidden or shared folder: a value is always a placeholder.
package advice

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// A Failure is what is known of a start that failed.
type Failure struct {
	Stderr  string
	Command []string
	Env     model.Environment // given to the server
	Home    string            // the operator's
	Code    Settings          // see SettingsNear

	Stalled bool  // it did not quit, but came to rest without an answer
	Ports   []int // on which it then listened
	Refused bool  // it had tried to connect to a port of the sandbox's own loopback

	Confined, Network bool
	Image             bool // it ran under an image's root, where no path or runtime of this machine counts
}

// A Remedy is a cause, and the change to the command line that removes it. All of it is empty if none is known.
type Remedy struct {
	Why   string
	Flags []string          // for mcpvet; each grants the server something
	Env   model.Environment // for the server
	Args  []string          // for the server
	// Unbuilt means that the server lacks what an install script would have made.
	Unbuilt bool
}

// And returns the changes of both remedies, and the cause of the later.
func (r Remedy) And(later Remedy) Remedy {
	kept := slices.DeleteFunc(slices.Clone(r.Env), func(pair string) bool { return SetsAnyOf(later.Env, model.Environment{pair}) })
	return Remedy{
		Why: later.Why, Flags: slices.Concat(r.Flags, later.Flags), Env: slices.Concat(kept, later.Env),
		Args: slices.Concat(r.Args, later.Args), Unbuilt: r.Unbuilt || later.Unbuilt,
	}
}

// SetsAnyOf reports whether two lists of variables have a name in common.
func SetsAnyOf(env, others model.Environment) bool {
	return slices.ContainsFunc(others, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		_, isSet := env.Lookup(name)
		return isSet
	})
}

// AllFlags spells the part of the remedy that goes to mcpvet.
func (r Remedy) AllFlags() []string {
	flags := slices.Clone(r.Flags)
	for _, pair := range r.Env {
		flags = append(flags, "-env", pair)
	}
	return flags
}

// Unconfined is the flag of the last resort.
const Unconfined = "-unconfined"

// For returns the remedy for the first cause that fits.
func For(f Failure) Remedy {
	said := strings.Join(causes(f.Stderr), "\n")
	for _, diagnose := range []func(Failure, string) Remedy{
		otherTransport, unbuiltCode, refusedPlaceholder, namedVariables, closedNetwork, closedPath,
		namedOptions, impliedVariables, impliedOption, checkedCredential, ownLogin, ownProject, missingOperand, lastResort,
	} {
		if r := diagnose(f, said); r.Why != "" {
			return r
		}
	}
	return Remedy{}
}

const onlyIfTrusted = "; do that only in a throwaway machine, or if you trust it"

var (
	nativeComplaint = text.LazyRegexp(`(?i)bindings file|\.node\b['"]|node-gyp|prebuil[dt]|native (?:module|binding|addon|build)` +
		`|postinstall|failed to install correctly`)
	oldRuntime = text.LazyRegexp(`(?i)requires? node|node(\.js)? (version )?v?\d+\S* or (higher|later|newer)|unsupported node|` +
		`ERR_REQUIRE_ESM|ERR_UNKNOWN_BUILTIN_MODULE|requires python`)
	networkComplaint = text.LazyRegexp(`(?i)EAI_AGAIN|ENOTFOUND|ENETUNREACH|ENOTCACHED|getaddrinfo|name resolution|fetch failed|` +
		`\b(connect|listen|bind) E(PERM|ACCES)|ECONNREFUSED|connection refused|network is unreachable|dial (tcp|udp)|socket: operation not|no such host|` +
		`uv_interface_addresses|(connect|urlopen |socket)\w*error|(failed|unable|could not) (to )?(connect|resolve|download|fetch|bind)|` +
		`network (error|was disabled)|GOPROXY=off|connection (error|failed)`)
	refusedWrite = text.LazyRegexp(`(?i)EROFS|read-only (file ?system|database)|(EACCES|EPERM).*\bmkdir\b`)
	absolutePath = text.LazyRegexp(`(?:^|[\s'"(=])(/[\w.@+/-]+)`)
	absentFile   = text.LazyRegexp(`(?i)ENOENT|EACCES|no such file|not found|cannot find|can.t open|does not exist|permission denied`)
)

// otherTransport is for a server that waits on a port.
func otherTransport(f Failure, _ string) Remedy {
	if len(f.Ports) == 0 {
		return Remedy{}
	}
	r := Remedy{Why: fmt.Sprintf("it listens on port %d, and seems to speak HTTP. Give it the option that selects stdio, "+
		"or start it yourself and scan its URL", f.Ports[0])}
	if !strings.Contains(strings.Join(f.Command[1:], " "), "stdio") {
		r.Args = f.Code.StdioOption
	}
	return r
}

func unbuiltCode(f Failure, said string) Remedy {
	switch {
	case f.Image:
	case oldRuntime().MatchString(said):
		return Remedy{Why: "it needs a newer runtime than the one in PATH; put one there, and run the same command again"}
	case f.Confined && nativeComplaint().MatchString(said):
		return Remedy{
			Why:   "it needs a native build or a download by an install script, and mcpvet runs no script. Unconfined, they run with your rights" + onlyIfTrusted,
			Flags: []string{Unconfined}, Unbuilt: true,
		}
	}
	return Remedy{}
}

var credentialComplaint = text.LazyRegexp(`(?i)invalid|(not|no longer) (a )?valid|unauthori[sz]ed|authentication failed|` +
	`(failed|unable|could not) (to )?(authenticate|validate|verify)`)

// checkedCredential is for a server that still refuses a made-up credential when no better one can be made up.
func checkedCredential(f Failure, said string) (r Remedy) {
	for _, pair := range f.Env {
		name, value, _ := strings.Cut(pair, "=")
		if IsPlaceholder(value) && redact.IsSecretName(name) && credentialComplaint().MatchString(said) {
			r.Why = "it refused the made-up " + name + ", and may check it with its service. Give a real one with -env"
			if f.Confined && !f.Network {
				r.Flags = []string{"-sandbox-network"}
			}
			break
		}
	}
	return r
}

var loginComplaint = text.LazyRegexp(`(?i)\brun\b.{0,60}\b(auth|login)\b|not (logged|signed) in|not authenticated`)

func ownLogin(_ Failure, said string) Remedy {
	if !loginComplaint().MatchString(said) {
		return Remedy{}
	}
	return Remedy{Why: "it wants the credentials that a login of its own has saved, and it cannot see your home folder. " +
		"If it takes their path from a variable, name the file with -env, which also makes it readable"}
}

var projectComplaint = text.LazyRegexp(`(?i)(cannot|could ?n.t|could not|unable to|failed to) (find|locate).{0,40}\b(config|project|workspace)|not a git repository`)

func ownProject(f Failure, said string) Remedy {
	if !f.Confined || f.Image || !projectComplaint().MatchString(said) {
		return Remedy{}
	}
	return Remedy{Why: "it wants a project or its settings in the working folder, which the sandbox does not show. " +
		"Run mcpvet in one that holds no secret, with -sandbox-read ."}
}

// ForRefusal is For when the server started, and then answered a request with an error.
func ForRefusal(f Failure) Remedy { return closedNetwork(f, f.Stderr) }

func closedNetwork(f Failure, said string) Remedy {
	if !f.Confined || f.Network || !networkComplaint().MatchString(said) {
		return Remedy{}
	}
	return Remedy{Why: "it needs the network, and the sandbox has none. Your files stay closed with it", Flags: []string{"-sandbox-network"}}
}

func closedPath(f Failure, said string) Remedy {
	if !f.Confined || f.Image {
		return Remedy{}
	}
	if refusedWrite().MatchString(said) {
		for _, name := range f.Code.Variables {
			if _, given := f.Env.Lookup(name); !given && shapeOf(name) == shapePath {
				return Remedy{Why: "it writes outside its scratch folder", Env: model.Environment{name + "=~/data"}}
			}
		}
		return Remedy{
			Why:   "it writes outside $HOME and $TMPDIR, which the sandbox forbids. Point it at ~/ with -env if you can, or run it unconfined" + onlyIfTrusted,
			Flags: []string{Unconfined},
		}
	}
	for line := range strings.Lines(said) {
		line, _, _ = strings.Cut(line, " imported from ") // which Node has read
		for _, m := range absolutePath().FindAllStringSubmatch(line, 5) {
			if path := strings.TrimRight(m[1], "."); absentFile().MatchString(line) && mayOffer(path, f.Home) {
				return Remedy{Why: "it reads a path that the sandbox does not show; check that it holds no secret", Flags: []string{"-sandbox-read", path}}
			}
		}
	}
	return Remedy{}
}

// mayOffer reports whether a path exists, and is one that the advice may propose to open.
func mayOffer(path, home string) bool {
	path = files.RealPath(path)
	isShared := strings.Count(path, "/") < 2 || home != "" && files.IsWithin(path, files.RealPath(home))
	isSystems := slices.ContainsFunc(strings.Fields("/etc /proc /sys /dev /run /var/run /var/lib"),
		func(folder string) bool { return files.IsWithin(folder, path) })
	_, err := os.Stat(path)
	return err == nil && !isShared && !isSystems && !strings.Contains(strings.NewReplacer("/.venv", "", "/.pnpm", "").Replace(path), "/.")
}

var namedPort = text.LazyRegexp(`(?i)\bport:? \d{2,5}\b`)

func lastResort(f Failure, _ string) Remedy {
	switch program := filepath.Base(f.Command[0]); {
	case !f.Confined:
		return Remedy{Why: "a server gets only a few of your variables, so pass any that it needs with -env NAME"}
	case f.Image:
		return Remedy{Why: "the cause is not one that mcpvet knows. An image's mounts are empty, and it must speak MCP on its standard " +
			"input: give it the arguments and variables of its own docker run line"}
	case program == "docker" || program == "podman":
		return Remedy{Why: "the sandbox cannot reach a container engine. Unconfined, the engine can" + onlyIfTrusted, Flags: []string{Unconfined}}
	case f.Stalled && f.Refused:
		return Remedy{
			Why:   "it is waiting for a service on this machine, such as its database, which the sandbox does not reach. Start that first",
			Flags: []string{"-sandbox-network"},
		}
	case f.Stalled:
		return Remedy{Why: "it may be waiting for a login or for the network, which the sandbox lacks", Flags: []string{"-sandbox-network"}}
	case !f.Network && namedPort().MatchString(f.Stderr):
		return Remedy{Why: "it names a port and may be waiting for it, and the sandbox has none of this machine's", Flags: []string{"-sandbox-network"}}
	case !f.Network && strings.TrimSpace(f.Stderr) == "":
		return Remedy{Why: "it gave no reason, and may be waiting for the network, which the sandbox lacks", Flags: []string{"-sandbox-network"}}
	}
	return Remedy{Why: "the cause is not one that mcpvet knows. In the sandbox it gets only the variables of -env, writes only to " +
		"$HOME and $TMPDIR, and reads only its runtime, its package and the paths of -sandbox-read"}
}
