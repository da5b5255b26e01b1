// A docker run line, and what it changes in how an image starts.

package image

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// gapRunOption is for a part of a docker run line that could change what runs, and was not applied.
const gapRunOption model.GapReason = "unapplied-option"

// A Run is what a docker run line asks for. The zero value runs an image as it is.
type Run struct {
	Engine   string
	Image    string // as written
	Platform Platform
	Local    bool // --pull=never: the engine would use only an image that it already has
	// Env is set over the image's variables. An item without "=" removes one.
	Env  model.Environment
	Gaps []model.Gap

	steered    bool     // the name holds a value of the operator's, and someone else wrote the line
	entrypoint []string // nil leaves the image's
	args       []string
	dir, user  string
	hostname   string
	mounts     []sandbox.Mount
}

// IsRun reports whether a launch command starts a container from an image.
func IsRun(argv []string) bool {
	_, _, ok := containerOf(argv)
	return ok
}

func containerOf(argv []string) (*command.Container, model.Environment, bool) {
	call, env, ok := command.Launch(argv)
	if !ok {
		return nil, nil, false
	}
	if call.Program == "sudo" && len(call.Starts) == 1 { // which an engine often needs, and mcpvet does not
		call = call.Starts[0]
	}
	container, ok := call.Container()
	return container, env, ok && container.Image.Text != ""
}

// ParseRun reads an endpoint for which [IsRun] holds. "-e NAME" takes its value from the endpoint's variables, and
// failing that from inherited. secrets learns every value that the line does not itself show.
func ParseRun(e model.Endpoint, inherited model.Environment, secrets *redact.Redactor) *Run {
	container, set, _ := containerOf(e.Command)
	r := &Run{Engine: container.Engine, Image: container.Image.Text, args: command.Texts(container.Args)}
	if r.Engine == "podman" {
		r.Image = strings.TrimPrefix(r.Image, "docker://")
	}
	client := slices.Concat(inherited, e.Env, set)
	r.Platform = platformOf(client.Get("DOCKER_DEFAULT_PLATFORM"))
	if e.Withheld != nil {
		written, _, ok := containerOf(e.Withheld.Command)
		r.steered = !ok || written.Image.Text != container.Image.Text
	}
	var fromFiles, fromOptions model.Environment
	for _, o := range container.Options {
		switch value := o.Value.Text; o.Name {
		case "--env":
			fromOptions = append(fromOptions, value)
		case "--env-file":
			fromFiles = append(fromFiles, r.readEnvFile(relativeTo(e.Dir, value), secrets)...)
		case "--entrypoint":
			r.setEntrypoint(value)
		case "--workdir":
			r.dir = value
		case "--user":
			r.user = value
		case "--hostname":
			r.hostname = value
		case "--platform":
			r.Platform = platformOf(value)
		case "--pull":
			r.Local = value == "never"
		case "--volume":
			r.addVolume(value, e.Dir)
		case "--mount":
			r.addMount(value, e.Dir)
		case "--tmpfs":
			target, _, _ := strings.Cut(value, ":")
			r.mounts = append(r.mounts, sandbox.Mount{Target: target, Kind: sandbox.EmptyFolder})
		default:
			if o.Kind != command.OptionHarmless {
				r.addGap(o.Name, "the option could change what runs, and the image was started without it")
			}
		}
	}
	for _, pair := range slices.Concat(fromFiles, fromOptions) {
		if value, set := client.Lookup(pair); set && !strings.Contains(pair, "=") {
			secrets.Learn(redact.MarkValue(pair, value))
			pair += "=" + value
		}
		r.Env = append(r.Env, pair)
	}
	return r
}

func platformOf(written string) Platform {
	if written == "" {
		return Platform{}
	}
	return ParsePlatform(written)
}

func (r *Run) addGap(option, detail string) {
	r.Gaps = append(r.Gaps, model.Gap{Reason: gapRunOption, Location: text.Clip(option, 100), Detail: detail})
}

func relativeTo(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// readEnvFile reads as Docker does: no quotes, no "export", and comments only on lines of their own.
func (r *Run) readEnvFile(name string, secrets *redact.Redactor) (env model.Environment) {
	if !files.IsRegular(name) {
		r.addGap("--env-file", files.DisplayPath(name)+" is no file, so its variables were not passed on")
		return nil
	}
	file, err := files.Read(name)
	if err != nil {
		r.addGap("--env-file", "its variables were not passed on: "+err.Error())
		return nil
	}
	for line := range strings.Lines(file.Text) {
		line = strings.TrimLeft(strings.TrimRight(line, "\r\n"), " \t")
		if name, value, _ := strings.Cut(line, "="); name != "" && name[0] != '#' {
			secrets.Learn(redact.MarkValue(name, value))
			env = append(env, line)
		}
	}
	return env
}

// setEntrypoint takes one word. Podman also takes a JSON array.
func (r *Run) setEntrypoint(value string) {
	if r.entrypoint = []string{}; value == "" || r.Engine == "podman" && json.Unmarshal([]byte(value), &r.entrypoint) == nil {
		return
	}
	r.entrypoint = []string{value}
}

// addVolume reads [SOURCE:]TARGET[:OPTIONS], where a source on Windows starts with a drive.
func (r *Run) addVolume(value, dir string) {
	parts := strings.Split(value, ":")
	if len(parts) > 2 && len(parts[0]) == 1 && strings.HasPrefix(parts[2], "/") {
		parts = append([]string{parts[0] + ":" + parts[1]}, parts[2:]...)
	}
	switch source := parts[0]; {
	case len(parts) == 1 || !strings.HasPrefix(parts[1], "/"):
		r.mounts = append(r.mounts, sandbox.Mount{Target: source, Kind: sandbox.Volume})
	case strings.ContainsAny(source, `/\$~`) || strings.HasPrefix(source, "."):
		r.addBind(relativeTo(dir, source), parts[1])
	default:
		r.mounts = append(r.mounts, sandbox.Mount{Target: parts[1], Kind: sandbox.Volume})
	}
}

// addMount reads one line of CSV, such as type=bind,src=/data,dst=/data.
func (r *Run) addMount(value, dir string) {
	row, _ := csv.NewReader(strings.NewReader(value)).Read()
	fields := map[string]string{}
	for _, field := range row {
		key, value, _ := strings.Cut(field, "=")
		fields[strings.ToLower(strings.TrimSpace(key))] = value
	}
	target := cmp.Or(fields["target"], fields["dst"], fields["destination"])
	switch kind := strings.ToLower(cmp.Or(fields["type"], "volume")); {
	case target != "" && kind == "bind":
		r.addBind(relativeTo(dir, cmp.Or(fields["source"], fields["src"])), target)
	case target != "" && kind == "volume":
		r.mounts = append(r.mounts, sandbox.Mount{Target: target, Kind: sandbox.Volume})
	case target != "" && kind == "tmpfs":
		r.mounts = append(r.mounts, sandbox.Mount{Target: target, Kind: sandbox.EmptyFolder})
	default:
		r.addGap("--mount", "it has no target, or is not of type bind, volume or tmpfs, and the image was started without it")
	}
}

// addBind looks at the source only to learn whether a file stands in for it, or a folder.
func (r *Run) addBind(source, target string) {
	kind := sandbox.EmptyFolder
	if !strings.HasPrefix(filepath.ToSlash(source), "//") { // Windows would log in to that host
		if info, err := os.Stat(source); err == nil && !info.IsDir() {
			kind = sandbox.EmptyFile
		}
	}
	r.mounts = append(r.mounts, sandbox.Mount{Target: target, Kind: kind})
}

// Reference returns the image to pull.
func (r *Run) Reference() (Reference, error) {
	name, err := ParseReference(r.Image)
	switch {
	case r.steered:
		return name, errors.New("the image's name depends on your variables, which are not put into a download for an entry that is not your own")
	case err != nil:
		return name, err
	case r.Local:
		return name, errors.New("with --pull=never the engine runs its own copy of the image, which mcpvet cannot read; " + saveInstead)
	case name.Short && r.Engine == "podman":
		r.addGap("image", fmt.Sprintf("Podman chooses the registry of a short name by its own settings; %s was read, so write that", name.Name()))
	}
	return name, nil
}

// clean gives the absolute form of a path in the image.
func clean(name string) string { return path.Clean("/" + name) }
