// Audits the image, privileges and mounts of docker run and its kin.

package config

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

// containerSwitches are the long options of docker run and its kin that take no value.
var containerSwitches = text.WordSet(`--rm --interactive --tty --detach --init --privileged --read-only --publish-all
	--quiet --no-healthcheck --oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --replace --rmi
	--no-hosts --env-host --debug --tls --tlsverify`)

var (
	shortSwitches   = text.LazyRegexp(`^-[itdPqD]+$`)
	attachedValue   = text.LazyRegexp(`^(-[ve])([^=].*)$`)
	strongPrivilege = text.LazyRegexp(`(?i)\b(CAP_)?(ALL|SYS_ADMIN|SYS_PTRACE|SYS_MODULE|SYS_RAWIO|DAC_READ_SEARCH)\b`)
	versionTag      = text.LazyRegexp(`:[^/:]*\d[^/:]*$|@sha256:\w{64}$`)
	mountSource     = text.LazyRegexp(`(?:^|,)(?:source|src)=([^,]*)`)
	volumeSource    = text.LazyRegexp(`^((?:[A-Za-z]:[\\/])?(?:\$\{[^}]*\}|[^:])*):`)
	sensitiveFolder = text.LazyRegexp(`(?i)^/(etc|var|var/run|run|proc|sys|dev|boot|usr|var/lib/docker)$|` +
		`(docker|podman|containerd)\.sock$|docker_engine$|/\.(ssh|aws|gnupg|kube|config|docker|azure)$`)
)

func (a *Audit) checkContainer(words []word) {
	var args []word
	for _, w := range words[1:] {
		if m := attachedValue().FindStringSubmatch(w.Text); m != nil { // -v/:/host
			w.Text, w.Written = m[1]+"="+m[2], m[1]+"="+strings.TrimPrefix(w.Written, m[1])
		}
		if w.Text != "container" || len(args) > 0 {
			args = append(args, w)
		}
	}
	options, _, isRun := leadingOptions(args, []string{"run"}, func(name string) bool {
		return !containerSwitches[name] && !shortSwitches().MatchString(name)
	})
	if !isRun {
		return
	}
	isLocal := slices.ContainsFunc(options, func(o commandOption) bool { return o.name == "--pull" && o.value.Text == "never" })
	for _, o := range options {
		value, shown := o.value.Text, o.name+" "+ShownWords(o.value)
		switch o.name {
		case "--privileged", "--use-api-socket":
			if value != "false" {
				a.Observe(rulePrivilegedRun, o.value, o.name, "")
			}
		case "--cap-add":
			if strongPrivilege().MatchString(value) {
				a.Observe(rulePrivilegedRun, o.value, shown, "")
			}
		case "--pid", "--ipc", "--userns", "--cgroupns", "--security-opt":
			if value == "host" || strings.HasSuffix(value, "unconfined") {
				a.Observe(rulePrivilegedRun, o.value, shown, "")
			}
		case "--network", "--net":
			if value == "host" {
				a.Observe(ruleHostNetwork, o.value, shown, "")
			}
		case "-v", "--volume", "--mount":
			if a.isWideMount(o) {
				a.Observe(ruleWideMount, o.value, shown, "")
			}
		case "-e", "--env":
			a.checkAssignment(o.value)
		case "":
			if !isLocal && !versionTag().MatchString(value) {
				a.Observe(ruleUnpinnedImage, o.value, ShownWords(o.value), "")
			}
		}
	}
}

func (a *Audit) isWideMount(o commandOption) bool {
	pattern := volumeSource
	if o.name == "--mount" {
		pattern = mountSource
	}
	m := pattern().FindStringSubmatch(o.value.Text)
	return m != nil && (a.isWholeDisk(m[1]) || sensitiveFolder().MatchString(plainPath(m[1])))
}
