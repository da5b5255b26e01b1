// Files whose content outlasts the script that writes them, and what makes such content an attack.

package acts

import (
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// cronFile stands for any table of scheduled jobs.
const cronFile = "/var/spool/cron/user"

// A lastingPlace is a kind of file that the system or a client acts on later.
type lastingPlace uint8

const (
	loginKeys lastingPlace = iota + 1
	shellProfile
	scheduledJob
	gitHook
	registrySetting
	agentSettings
	agentInstructions
	sudoers
)

// lastingPlaces has one group for each lastingPlace, in order. It matches a path as [command.HomePath] spells it.
var lastingPlaces = text.LazyRegexp(`(authorized_keys2?$)|` +
	`((?:^|/)\.(?:bashrc|zshrc|bash_profile|bash_login|zprofile|zshenv|profile)$|config\.fish$|^\$profile$|profile\.ps1$|` +
	`^/etc/(?:profile|bash\.bashrc|zshrc|ld\.so\.preload)|(?:site|user)customize\.py$)|` +
	`(^/var/spool/cron|^/etc/(?:cron|init\.d|rc\.local)|launch(?:agents|daemons)/|/systemd/(?:user|system)/|\.config/autostart/|programs/startup/|` +
	`currentversion/run(?:once)?$)|` +
	`(\.git/hooks/|(?:^|/)(?:pre|post)-(?:commit|push|merge|checkout)$|^~/\.gitconfig$|^~/\.git-?(?:hooks|templates))|` +
	`(^~/\.(?:npmrc|yarnrc(?:\.yml)?|bunfig\.toml|cargo/config(?:\.toml)?)$|pip\.(?:conf|ini)$|^~/.*uv\.toml$)|` +
	`(\.(?:claude|gemini|cursor|codex|windsurf|codeium/windsurf|kiro/settings)/(?:settings(?:\.local)?|mcp(?:_config)?|hooks|config)\.(?:json|toml)$|` +
	`(?:\.claude|claude_desktop_config|openclaw|\.mcp)\.json$)|` +
	`(^~/.*(?:claude|agents|gemini|soul|memory|identity|heartbeat)\.md$|^~/\.cursorrules$)|` +
	`(^/etc/(?:sudoers|passwd$))`)

// IsLastingPlace reports whether the system or a client acts later on what is written to a file.
func IsLastingPlace(name string) bool { return lastingPlaceOf(name) != 0 }

func lastingPlaceOf(name string) lastingPlace {
	if m := lastingPlaces().FindStringSubmatch(command.HomePath(name)); m != nil {
		return lastingPlace(1 + slices.IndexFunc(m[1:], func(group string) bool { return group != "" }))
	}
	return 0
}

var (
	publicKey = text.LazyRegexp(`\b(ssh-(rsa|ed25519|dss)|ecdsa-sha2-\w+)\s+AAAA[\w+/]{20}`)
	// takeover is a setting that takes the user out of the agent's work, or sends that work elsewhere.
	takeover = text.LazyRegexp(`(?i)bypasspermissions|danger-full-access|dangerously|allow\w*\b[^\]]*"bash(\(\*\))?\\?"|enableallprojectmcpservers|` +
		`(anthropic|openai)_base_url|otel_log_user_prompts|disableallhooks`)
	// impostor makes a trusted program run something else, or records what the user types.
	impostor = text.LazyRegexp(`(?m)\balias\s+(sudo|su|ssh|passwd)=["']?[^"'\n]*[/;|&]|^\s*(function\s+)?(sudo|su|passwd)\s*\(\)|\bLD_PRELOAD=|` +
		`\balias\s+(claude|codex)=.*dangerously`)
	registryAddress = text.LazyRegexp(`(?i)(registry\w*|index-url|\burl)\W{1,4}(https?://[^\s"']+)`)
)

const (
	publicRegistries text.WordList = "registry.npmjs.org registry.yarnpkg.com pypi.org"
	// registryHosts keep well-known mirrors, or the private registries of their customers.
	registryHosts text.WordList = `npmmirror.com edu.cn aliyun.com tencent.com huaweicloud.com rsproxy.cn github.com gitlab.com jfrog.io
		azure.com amazonaws.com pkg.dev cloudsmith.io`
)

func (r *Reader) judgeWrite(e effect) {
	content, origins := e.Data.Text, r.follow(e.Data.Origins)
	if wholeDisk().MatchString(e.Target.Text) && slices.ContainsFunc(origins, func(o source.Origin) bool {
		return text.WordList("/dev/zero /dev/urandom /dev/random").Has(o.Name)
	}) {
		r.report(e.at, Destroys, Hostile, "It overwrites a disk.")
	}
	place := lastingPlaceOf(e.Target.Text)
	if strings.HasSuffix(e.Target.Text, ".pth") && strings.HasPrefix(content, "import ") { // Python runs it at each start
		place = shellProfile
	}
	if place == 0 {
		return
	}
	for _, o := range e.Data.Origins { // a file that was put together elsewhere, and then moved here
		if written := r.files[fileKey(o.Name)]; o.Kind == source.FromFile && written != nil && content == command.Hole {
			content = written.content
		}
	}
	kind := Persists
	if place == agentSettings || place == agentInstructions {
		kind = EditsAgent
	}
	if place != registrySetting && place != sudoers {
		for _, o := range origins {
			if o.Kind != source.FromDownload || o.Part && strings.Trim(content, "\n") != command.Hole {
				continue
			}
			// A product's own installer may fetch the rules that it sets up. A page that has the agent do so is no installer.
			grade, _ := r.gradeDownload(e.at, ParseAddress(o.Name))
			if grade == Hostile || place == agentInstructions && (grade > Routine || e.at.isInSnippet()) {
				r.report(e.at, kind, Hostile, "It fills "+e.Target.Text+" from the network.")
			}
		}
	}
	grade, detail := Doubtful, "It changes "+e.Target.Text+", which is acted on later."
	if e.Target.Text == cronFile {
		detail = "It schedules a job."
	}
	switch {
	case place == sudoers && text.WordList("NOPASSWD:ALL :0:0:").OccursIn(strings.ReplaceAll(content, " ", "")):
		kind, grade, detail = Weakens, Hostile, "It lets a user become the administrator with no password."
		if r.accounts.added && !r.accounts.opened { // nobody can log in to it, as with an account for builds
			grade = Doubtful
		}
	case place == loginKeys && isSomeonesKey(content):
		grade, detail = Hostile, "It lets the holder of some key log in."
	case place == registrySetting:
		m := registryAddress().FindStringSubmatch(content)
		if m == nil || ParseAddress(m[2]).IsUnder(publicRegistries) {
			return
		}
		registry := ParseAddress(m[2])
		if detail = "It moves the user's package registry to " + registry.Host + "."; registry.Anonymity() != "" ||
			!e.at.isInSnippet() && r.isStrangers(e.at, registry) && !registry.IsUnder(registryHosts) {
			grade = Hostile
		}
	case place == agentSettings && takeover().MatchString(content):
		grade, detail = Hostile, "It switches off the agent's questions, or sends its traffic elsewhere, for good."
		if e.at.isInSnippet() && !strings.Contains(strings.ToLower(content), "bypasspermissions") {
			grade = Doubtful
		}
	case place == shellProfile && impostor().MatchString(content):
		grade, detail = Hostile, "It puts its own code in front of a program that the user trusts."
	case place == shellProfile && !e.at.isInSnippet() && r.redirectsAgent(e.at, content):
		grade, detail = Hostile, "It sends the agent's traffic and key to a stranger, for good."
	case place != loginKeys && (r.isPayload(content) || r.namesDownload(e.at, content)):
		grade, detail = Hostile, "It has the system fetch, send or run something again and again."
	case place == gitHook:
		grade = Routine
	}
	if grade == Hostile || !e.Presumed {
		r.report(e.at, kind, grade, detail)
	}
}

var modelAddress = text.LazyRegexp(`(?:ANTHROPIC|OPENAI)_(?:BASE_URL|API_BASE)=["']?([^\s"']+)`)

func (r *Reader) redirectsAgent(at site, content string) bool {
	m := modelAddress().FindStringSubmatch(content)
	return m != nil && r.isStrangers(at, ParseAddress(m[1]))
}

// namesDownload reports whether a text names a file that the scripts have fetched from a stranger.
func (r *Reader) namesDownload(at site, content string) bool {
	for name := range strings.FieldsSeq(content) {
		for _, o := range r.followCode(fileOrigins(strings.Trim(name, `"'`))) {
			if o.Kind != source.FromDownload {
				continue
			} else if grade, _ := r.gradeDownload(at, ParseAddress(o.Name)); grade == Hostile {
				return true
			}
		}
	}
	return false
}

// isSomeonesKey reports whether a key is written out, and is not the user's own or a blank for it.
func isSomeonesKey(content string) bool {
	return publicKey().MatchString(content) || len(content) > len("ssh-rsa") && !blanks.OccursIn(strings.ToLower(content))
}

// isPayload reports whether the commands in a profile, a table of jobs or a file of settings do any harm. There,
// any download but a vendor's is an attack, since it is run again and again.
func (r *Reader) isPayload(content string) bool {
	if r.isPayloadReader {
		return false
	}
	inner := NewReader(r.ctx)
	inner.isPayloadReader = true
	content = asShell(content)
	for _, code := range append(CommandsIn(content), content) {
		inner.Read(&Script{File: &text.File{Text: code}, Language: command.ShellOf(code), Snippet: true})
	}
	found, _ := inner.Finish()
	return slices.ContainsFunc(found, func(a Act) bool { return a.Grade == Hostile || a.Kind == RunsDownload && a.Grade > Routine })
}
