package main

import (
	"slices"
	"strings"
)

// containerSwitches are the long options of docker run and its kin that take no value.
const containerSwitches = "--rm --interactive --tty --detach --init --privileged --read-only --publish-all --quiet --no-healthcheck " +
	"--oom-kill-disable --sig-proxy --disable-content-trust --use-api-socket --replace --rmi --no-hosts --env-host --debug --tls --tlsverify"

var (
	shortSwitches   = lazyRegexp(`^-[itdPqD]+$`)
	attachedValue   = lazyRegexp(`^(-[ve])([^=].*)$`)
	strongPrivilege = lazyRegexp(`(?i)\b(CAP_)?(ALL|SYS_ADMIN|SYS_PTRACE|SYS_MODULE|SYS_RAWIO|DAC_READ_SEARCH)\b`)
	versionTag      = lazyRegexp(`:[^/:]*\d[^/:]*$|@sha256:\w{64}$`)
	mountSource     = lazyRegexp(`(?:^|,)(?:source|src)=([^,]*)`)
	volumeSource    = lazyRegexp(`^((?:[A-Za-z]:[\\/])?(?:\$\{[^}]*\}|[^:])*):`)
	sensitiveFolder = lazyRegexp(`(?i)^/(etc|var|var/run|run|proc|sys|dev|boot|usr|var/lib/docker)$|(docker|podman|containerd)\.sock$|docker_engine$|/\.(ssh|aws|gnupg|kube|config|docker|azure)$`)
)

func (a *configAudit) checkContainer(words []configWord) {
	var args []configWord
	for _, w := range words[1:] {
		if m := attachedValue().FindStringSubmatch(w.text); m != nil { // -v/:/host
			w.text, w.written = m[1]+"="+m[2], m[1]+"="+strings.TrimPrefix(w.written, m[1])
		}
		if w.text != "container" || len(args) > 0 {
			args = append(args, w)
		}
	}
	options, isRun := leadingOptions(args, []string{"run"}, func(name string) bool {
		return !hasWord(containerSwitches, name) && !shortSwitches().MatchString(name)
	})
	if !isRun {
		return
	}
	isLocal := slices.ContainsFunc(options, func(o commandOption) bool { return o.name == "--pull" && o.value.text == "never" })
	for _, o := range options {
		value, shown := o.value.text, o.name+" "+shownWords(o.value)
		switch o.name {
		case "--privileged", "--use-api-socket":
			if value != "false" {
				a.observe(rulePrivilegedRun, o.value, o.name, "")
			}
		case "--cap-add":
			if strongPrivilege().MatchString(value) {
				a.observe(rulePrivilegedRun, o.value, shown, "")
			}
		case "--pid", "--ipc", "--userns", "--cgroupns", "--security-opt":
			if value == "host" || strings.HasSuffix(value, "unconfined") {
				a.observe(rulePrivilegedRun, o.value, shown, "")
			}
		case "--network", "--net":
			if value == "host" {
				a.observe(ruleHostNetwork, o.value, shown, "")
			}
		case "-v", "--volume", "--mount":
			if a.isWideMount(o) {
				a.observe(ruleWideMount, o.value, shown, "")
			}
		case "-e", "--env":
			a.checkAssignment(o.value)
		case "":
			if !isLocal && !versionTag().MatchString(value) {
				a.observe(ruleUnpinnedImage, o.value, shownWords(o.value), "")
			}
		}
	}
}

func (a *configAudit) isWideMount(o commandOption) bool {
	pattern := volumeSource
	if o.name == "--mount" {
		pattern = mountSource
	}
	m := pattern().FindStringSubmatch(o.value.text)
	return m != nil && (a.isWholeDisk(m[1]) || sensitiveFolder().MatchString(plainPath(m[1])))
}
