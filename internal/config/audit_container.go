// Audits the image, privileges and mounts of docker run and its kin.

package config

import (
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/text"
)

var (
	strongPrivilege = text.LazyRegexp(`(?i)\b(CAP_)?(ALL|SYS_ADMIN|SYS_PTRACE|SYS_MODULE|SYS_RAWIO|DAC_READ_SEARCH)\b`)
	versionTag      = text.LazyRegexp(`:[^/:]*\d[^/:]*$|@sha256:\w{64}$`)
	mountSource     = text.LazyRegexp(`(?:^|,)(?:source|src)=([^,]*)`)
	volumeSource    = text.LazyRegexp(`^((?:[A-Za-z]:[\\/])?(?:\$\{[^}]*\}|[^:])*):`)
	sensitiveFolder = text.LazyRegexp(`(?i)^/(etc|var|var/run|run|proc|sys|dev|boot|usr|var/lib/docker)$|` +
		`(docker|podman|containerd)\.sock$|docker_engine$|/\.(ssh|aws|gnupg|kube|config|docker|azure)$`)
)

func (a *Audit) checkContainer(p parsedCommand, c *command.Container) {
	for _, variable := range c.Env() {
		a.checkVariable(variable.Name, variable.Value.Text, p.wordOf(variable.Value))
	}
	for _, o := range c.Options {
		at := p.wordOf(o.Value)
		value, shown := at.Text, o.Name+" "+ShownWords(at)
		switch o.Name {
		case "--privileged", "--use-api-socket":
			if value != "false" {
				a.Observe(rulePrivilegedRun, at, o.Name, "")
			}
		case "--cap-add":
			if strongPrivilege().MatchString(value) {
				a.Observe(rulePrivilegedRun, at, shown, "")
			}
		case "--pid", "--ipc", "--userns", "--cgroupns", "--security-opt":
			if value == "host" || strings.HasSuffix(value, "unconfined") {
				a.Observe(rulePrivilegedRun, at, shown, "")
			}
		case "--network":
			if value == "host" {
				a.Observe(ruleHostNetwork, at, shown, "")
			}
		case "--volume", "--mount":
			if a.isWideMount(o) {
				a.Observe(ruleWideMount, at, shown, "")
			}
		}
	}
	pull, _ := command.Find(c.Options, "--pull")
	if image := p.wordOf(c.Image); image.Text != "" && pull.Value.Text != "never" && !versionTag().MatchString(image.Text) {
		a.Observe(ruleUnpinnedImage, image, ShownWords(image), "")
	}
}

func (a *Audit) isWideMount(o command.Option) bool {
	pattern := volumeSource
	if o.Name == "--mount" {
		pattern = mountSource
	}
	m := pattern().FindStringSubmatch(o.Value.Text)
	return m != nil && (a.isWholeDisk(m[1]) || sensitiveFolder().MatchString(plainPath(m[1])))
}
