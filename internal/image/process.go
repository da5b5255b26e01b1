package image

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// defaultPath is what Docker gives an image that sets no PATH.
const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

var validHostname = text.LazyRegexp(`^[\w.-]{1,64}$`)

// Process returns what Docker would start for the line, for the sandbox. An error says why it cannot be started here;
// the process is described all the same, so that its code can be found.
func (img *Image) Process(run *Run) (sandbox.ProcessSpec, error) {
	config := img.config.Config
	entrypoint, args := []string(config.Entrypoint), []string(config.Cmd)
	if len(entrypoint) == 1 && entrypoint[0] == "" {
		entrypoint = nil
	}
	if run.entrypoint != nil {
		entrypoint, args = run.entrypoint, nil // the image's command was meant for its own entry point
	}
	if len(run.args) > 0 {
		args = run.args
	}
	user, err := img.findUser(cmp.Or(run.user, config.User))
	hostname := cmp.Or(run.hostname, sandbox.DefaultHostname)
	defaults := model.Environment{"PATH=" + defaultPath, "HOSTNAME=" + hostname, "HOME=" + user.home}
	spec := sandbox.ProcessSpec{
		Command: slices.Concat(entrypoint, args), Dir: clean(cmp.Or(run.dir, config.WorkingDir)),
		Env:  settle(slices.Concat(defaults, config.Env, run.Env)),
		Root: &sandbox.Root{Dir: img.Dir(), UID: user.uid, GID: user.gid, Hostname: hostname, Mounts: img.mounts(run)},
	}
	switch platform := img.config.Platform; {
	case platform.OS != "linux":
		err = fmt.Errorf("the image is for %s, and only images for Linux can be started", platform)
	case platform.Architecture != runtime.GOARCH:
		err = fmt.Errorf("the image is for %s, and this processor is %s; scan it on such a machine", platform, runtime.GOARCH)
	case img.unread > 0:
		err = fmt.Errorf("the image lacks %s that could not be read", text.Plural(img.unread, "layer"))
	case !validHostname().MatchString(hostname):
		err = fmt.Errorf("%q is not a host's name", text.Clip(hostname, 100))
	case len(spec.Command) == 0 || spec.Command[0] == "":
		err = errors.New("the image has no entry point and no command; give one, as in -- docker run -i IMAGE COMMAND")
	}
	return spec, err
}

// settle leaves one item for each name, the last, and drops the names whose last item has no value.
func settle(env model.Environment) (settled model.Environment) {
	seen := map[string]bool{}
	for _, pair := range slices.Backward(env) {
		name, _, hasValue := strings.Cut(pair, "=")
		if hasValue && !seen[name] {
			settled = append(settled, pair)
		}
		seen[name] = true
	}
	slices.Reverse(settled)
	return settled
}

// mounts returns the image's volumes and the line's mounts, each before those that lie in it.
func (img *Image) mounts(run *Run) (mounts []sandbox.Mount) {
	for _, target := range slices.Sorted(maps.Keys(img.config.Config.Volumes)) {
		mounts = append(mounts, sandbox.Mount{Target: target, Kind: sandbox.Volume})
	}
	mounts = append(mounts, run.mounts...)
	for i, m := range mounts {
		mounts[i].Target = clean(m.Target)
		if m.Kind != sandbox.Volume && img.tree.file(m.Target) != "" {
			mounts[i].Kind = sandbox.EmptyFile
		} else if m.Kind != sandbox.Volume && img.tree.folder(m.Target) != "" {
			mounts[i].Kind = sandbox.EmptyFolder
		}
	}
	slices.SortStableFunc(mounts, func(a, b sandbox.Mount) int { return len(a.Target) - len(b.Target) })
	return mounts
}

type account struct {
	uid, gid int
	home     string
}

// findUser reads USER[:GROUP], by name or number, against the image's own accounts.
func (img *Image) findUser(written string) (account, error) {
	name, group, _ := strings.Cut(written, ":")
	name = cmp.Or(name, "0")
	user := account{home: "/"}
	row := img.lookUp("etc/passwd", name)
	if len(row) > 5 {
		name, user.home = row[2], cmp.Or(row[5], "/")
		group = cmp.Or(group, row[3])
	}
	if row := img.lookUp("etc/group", group); row != nil {
		group = row[2]
	}
	uid, badUser := strconv.ParseUint(name, 10, 31)
	gid, badGroup := strconv.ParseUint(cmp.Or(group, "0"), 10, 31)
	if badUser != nil || badGroup != nil {
		return user, fmt.Errorf("the image has no user %q", text.Clip(written, 100))
	}
	user.uid, user.gid = int(uid), int(gid)
	return user, nil
}

// lookUp returns the fields of the first line of /etc/passwd or /etc/group that has a name or a number.
func (img *Image) lookUp(file, key string) []string {
	for line := range strings.Lines(img.tree.start(file, smallFileBytes)) {
		if row := strings.Split(strings.TrimSpace(line), ":"); key != "" && len(row) > 2 && (row[0] == key || row[2] == key) {
			return row
		}
	}
	return nil
}

// smallFileBytes is how much is read of a list of accounts, a manifest or a start-up script.
const smallFileBytes = 1 << 20
