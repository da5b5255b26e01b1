// The command line of docker run and its kin.

package command

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

const containerEngines text.WordList = "docker podman nerdctl finch"

// A Container is "docker run", taken apart.
type Container struct {
	Engine string
	Global []Option // those before "run", which can choose another daemon
	// Options are in order, and have their long names. One is harmless if it leaves the image's own program in charge.
	Options []Option
	Image   Word
	Args    []Word
}

const (
	containerSwitches text.WordList = `--rm --interactive --tty --detach --init --privileged --read-only --publish-all --quiet
		--no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --replace --rmi --no-hosts
		--env-host --debug --tls --tlsverify --help --tls-verify --http-proxy --read-only-tmpfs --passwd --no-hostname`
	harmlessContainerValues text.WordList = `--env --env-file --volume --mount --tmpfs --publish --expose --workdir --user --label
		--memory --memory-swap --cpus --pids-limit --ulimit --shm-size --hostname --name --network --add-host --dns --platform
		--pull --cap-add --cap-drop --security-opt --pid --ipc --userns --cgroupns --group-add --device --gpus --restart
		--log-driver --log-opt --stop-signal --stop-timeout --attach
		--annotation --label-file --cidfile --detach-keys --domainname --dns-option --dns-search --ip --ip6 --link --link-local-ip
		--mac-address --network-alias --uts --sysctl --storage-opt --cgroup-parent --cgroups --oom-score-adj --device-cgroup-rule
		--memory-reservation --memory-swappiness --kernel-memory --cpu-shares --cpu-period --cpu-quota --cpu-rt-period
		--cpu-rt-runtime --cpuset-cpus --cpuset-mems --blkio-weight --blkio-weight-device --device-read-bps --device-read-iops
		--device-write-bps --device-write-iops --health-interval --health-retries --health-start-interval --health-start-period
		--health-timeout --pod --tz --umask --timeout --uidmap --gidmap --log-level`
)

func longContainerOption(name string) string {
	const pairs = " -e --env -v --volume -p --publish -w --workdir -u --user -l --label -m --memory -h --hostname -a --attach " +
		"-i --interactive -t --tty -d --detach -P --publish-all -q --quiet -D --debug -c --cpu-shares -H --host --net --network "
	if _, rest, found := strings.Cut(pairs, " "+name+" "); found && (len(name) == 2 || name == "--net") {
		name, _, _ = strings.Cut(rest, " ")
	}
	return name
}

// containerOptions reads options up to the first operand. Every long option that is no known switch takes a value.
func containerOptions(args []Word) (options []Option, operands []Word) {
	short := Syntax{Values: "-e -v -p -w -u -l -m -h -a -c -H", Clusters: true}
	for len(args) > 0 && isOption(args[0].Text) {
		w := args[0]
		if args = args[1:]; w.Text == "--" {
			break
		}
		var takesNext bool
		options, takesNext = short.appendOption(options, w)
		last := &options[len(options)-1]
		if (takesNext || w.Text[1] == '-' && !last.HasValue && !containerSwitches.Has(last.Name)) && len(args) > 0 {
			last.Value, last.HasValue, args = args[0], true, args[1:]
		}
	}
	for i, o := range options {
		name := longContainerOption(o.Name)
		if options[i].Name = name; containerSwitches.Has(name) || harmlessContainerValues.Has(name) {
			options[i].Kind = OptionHarmless
		}
	}
	return options, args
}

// Container takes the call apart, if it starts a container from an image.
func (c *Call) Container() (*Container, bool) {
	if !containerEngines.Has(c.Program) {
		return nil, false
	}
	container := &Container{Engine: c.Program}
	var args []Word
	if container.Global, args = containerOptions(c.Args()); len(args) > 0 && args[0].Text == "container" {
		args = args[1:]
	}
	if len(args) == 0 || args[0].Text != "run" {
		return nil, false
	}
	if container.Options, args = containerOptions(args[1:]); len(args) > 0 {
		container.Image, container.Args = args[0], args[1:]
	}
	return container, true
}

// Env returns the variables that the command line gives a value.
func (c *Container) Env() (env []Assignment) {
	for _, o := range c.Options {
		if assigned, ok := asAssignment(o.Value); ok && o.Name == "--env" {
			env = append(env, assigned)
		}
	}
	return env
}

// A Mount is a path of the host, and where a container sees it.
type Mount struct{ Source, Target string }

var volumeSpec = text.LazyRegexp(`^(.+?):(/[^:]*)(?::[\w,]*)?$`)

// Mounts returns what --volume and --mount bind. A source may also be the name of a volume.
func (c *Container) Mounts() (mounts []Mount) {
	for _, o := range c.Options {
		var mount Mount
		switch o.Name {
		case "--volume":
			if m := volumeSpec().FindStringSubmatch(o.Value.Text); m != nil {
				mount = Mount{m[1], m[2]}
			}
		case "--mount":
			for field := range strings.SplitSeq(o.Value.Text, ",") {
				switch name, value, _ := strings.Cut(field, "="); name {
				case "source", "src":
					mount.Source = value
				case "target", "destination", "dst":
					mount.Target = value
				}
			}
		}
		if mount.Source != "" && mount.Target != "" {
			mounts = append(mounts, mount)
		}
	}
	return mounts
}

// command is what runs in the container, if the image has no entry point of its own.
func (c *Container) command() []Word {
	if entry, ok := Find(c.Options, "--entrypoint"); ok && entry.Value.Text != "" {
		return slices.Concat([]Word{entry.Value}, c.Args)
	}
	return c.Args
}
