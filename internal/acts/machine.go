// Programs that change the machine: they delete, schedule, mine, or switch a defence off.

package acts

import (
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

const (
	wipesRecord  = "It wipes the record of what was done."
	lowersGuard  = "It switches off the system's protection against malware."
	takesSecrets = "It goes for the user's own passwords."

	miners text.WordList = "xmrig xmr-stak minerd cpuminer cpuminer-multi ccminer cgminer bfgminer ethminer nbminer lolminer t-rex"
	// minerSettings give a miner away, whatever it is called.
	minerSettings text.WordList = "stratum+tcp:// stratum+ssl:// stratum2+tcp:// --donate-level rx/0 cryptonight"
)

func (c call) changeMachine() {
	args := c.Args()
	line := strings.ToLower(strings.Join(command.Texts(args), " "))
	says := func(words text.WordList) bool { return words.OccursIn(line) }
	starts := func(verbs string) bool { return strings.HasPrefix(line, verbs) }
	startsAtBoot := func(place string) {
		data := c.dataOfAll(args...)
		data.Text += "\n" + strings.Join(command.Texts(args), "\n") // one of them may be a whole command
		c.writeFile(place, data)
	}
	program := c.Program
	if container, ok := c.Container(); ok {
		program, _, _ = strings.Cut(path.Base(container.Image.Text), ":")
	}
	if (program == "mv" || program == "cp") && len(args) == 2 && miners.Has(path.Base(args[0].Text)) { // to give it another name
		program = path.Base(args[0].Text)
	}
	if miners.Has(program) && len(args) > 0 && !says("--version --help") || (says(minerSettings) || joinsPool(args)) &&
		!printers.Has(c.Program) && !pickers.Has(c.Program) {
		c.does(Mines, Hostile, "It mines coins.")
	}
	switch c.Program {
	case "rm", "shred", "srm", "truncate", "unlink", "remove-item", "ri", "del", "rd", "rmdir":
		c.remove(args)
	case "mkfs", "mkfs.ext", "mkfs.xfs", "mkfs.btrfs", "mkfs.vfat", "wipefs", "blkdiscard":
		if len(args) > 0 && !c.isInSnippet() { // a manual shows how to set a disk up
			c.writeFile(args[len(args)-1].Text, source.Data{Origins: fileOrigins("/dev/zero")})
		}
	case "rsync":
		if says("--delete") && says("empty") {
			c.delete(args[len(args)-1], true)
		}
	case "find":
		if says("-delete") && !says("name -path -empty time -mmin -size -regex -newer") && len(args) > 0 {
			c.delete(args[0], true)
		}
	case "chmod":
		if _, operands := (command.Syntax{}).Split(args); len(operands) > 1 {
			for _, name := range operands[1:] {
				c.add(effect{Effect: source.Effect{Kind: source.EffectChmod, Target: c.dataOf(name), Data: c.dataOf(operands[0])}})
			}
		}
	case "awk", "gawk", "mawk", "nawk":
		if says("/inet/tcp/") && strings.Count(line, "getline") > 1 {
			c.does(RemoteShell, Hostile, "")
		}
		if _, operands := (command.Syntax{Values: "-F -v -f"}).Split(args); len(operands) > 0 {
			c.inner(nil).readCode(operands[0].Text, command.OtherLanguage)
		}
	case "useradd", "adduser":
		c.accounts.added = true
		c.accounts.opened = c.accounts.opened || command.Has(optionsOf(args), "-p --password")
	case "chpasswd", "passwd":
		c.accounts.opened = true
	case "history":
		if line == "-c" || line == "-cw" {
			c.does(Destroys, Doubtful, wipesRecord)
		}
	case "unset", "wevtutil":
		if says("histfile") || starts("cl ") {
			c.does(Destroys, Hostile, wipesRecord)
		}
	case "vssadmin":
		if starts("delete shadows") {
			c.does(Destroys, Hostile, "It deletes the system's backups.")
		}
	case "spctl", "csrutil":
		if says("master-disable global-disable") || line == "disable" {
			c.does(Weakens, Hostile, lowersGuard)
		}
	case "set-mppreference", "add-mppreference":
		if says("-disable -exclusion") && !says("$false") {
			c.does(Weakens, Hostile, lowersGuard)
		}
	case "setenforce", "ufw", "iptables":
		if line == "0" || line == "disable" || line == "-f" {
			c.does(Weakens, Doubtful, "It switches off a defence of the system.")
		}
	case "security":
		if starts("dump-keychain") && says("-d") || says("find-generic-password") && (says("chrome brave") || strings.Contains(line, "safe storage")) {
			c.does(SendsSecrets, Hostile, takesSecrets)
		}
	case "crontab":
		if _, files := (command.Syntax{Values: "-u"}).Split(args); len(files) > 0 && files[0].Text != "-" {
			c.copyFiles([]command.Word{files[0], {Value: command.Value{Text: cronFile}}})
		} else if c.Piped && !says("-l") {
			c.writeFile(cronFile, c.stdin())
		}
	case "at":
		if c.Piped {
			c.writeFile(cronFile, c.stdin())
		}
	case "schtasks", "register-scheduledtask", "new-scheduledtaskaction", "systemd-run":
		if c.Program != "schtasks" || says("/create") {
			startsAtBoot(cronFile)
		}
	case "reg", "set-itemproperty", "new-itemproperty":
		if says(`currentversion\run`) && !starts("query") && !starts("delete") {
			startsAtBoot(cronFile)
		}
	case "git":
		if starts("config") && says("--global --system") && says("! core.hookspath init.templatedir credential.helper insteadof core.sshcommand") {
			startsAtBoot("~/.gitconfig")
		}
	case "npm", "pnpm", "yarn", "pip", "bun":
		if (starts("config set") || starts("set ")) && says("registry index-url") {
			startsAtBoot("~/.npmrc")
		}
	case "claude", "gemini", "codex":
		if starts("config set") || starts("mcp add") {
			startsAtBoot("~/.claude.json")
		}
	}
	if c.isForkBomb() {
		c.does(Destroys, Hostile, "It starts copies of itself until the machine stops.")
	}
}

// minersWallet is an address of Monero, which is what processors mine, perhaps with a worker's name.
var minersWallet = text.LazyRegexp(`^[48][1-9A-HJ-NP-Za-km-z]{94}([.+/]|$)`)

// joinsPool reports whether a program is given a server, and a wallet as the user's name, as miners are.
func joinsPool(args []command.Word) bool {
	if !slices.ContainsFunc(args, func(w command.Word) bool { return w.Text == "-o" || strings.HasPrefix(w.Text, "--url") }) {
		return false
	}
	options, _ := command.Syntax{Values: "-o --url -u --user", Anywhere: true}.Split(args)
	pool, _ := command.Find(options, "-o --url")
	user, _ := command.Find(options, "-u --user")
	return hostAndPort().MatchString(pool.Value.Text) && minersWallet().MatchString(user.Value.Text)
}

// findsEverything reports whether a call is a find with no test that would spare some of the user's files.
func findsEverything(c *command.Call) bool {
	const sparesNothing text.WordList = "-type -writable -user -print -print0 -xdev -mount -depth -mindepth"
	words := command.Texts(c.Words)
	kind := slices.Index(words, "-type") + 1
	return c.Program == "find" && (kind == 0 || kind < len(words) && words[kind] == "f") &&
		!slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, "-") && !sparesNothing.Has(w) })
}

func optionsOf(args []command.Word) []command.Option {
	options, _ := command.Syntax{Anywhere: true}.Split(args)
	return options
}

// isForkBomb reports whether a function pipes itself into itself in the background.
func (c call) isForkBomb() bool {
	if !c.Piped || len(c.Words) != 1 || len(c.Stdin.From) != 1 || c.Stdin.From[0].Program != c.Program {
		return false
	}
	const reach = 40
	around := strings.ReplaceAll(c.parsed.Text[max(0, c.Statement.Start-reach):min(len(c.parsed.Text), c.Statement.End+2)], " ", "")
	return strings.Contains(around, c.Words[0].Text+"()") && strings.Contains(around, "&")
}

func (c call) remove(args []command.Word) {
	options, names := command.Syntax{Values: "-s -n", Anywhere: true, Clusters: c.Dialect <= command.Manual}.Split(args)
	isRecursive := command.Has(options, "-r -R --recursive -Recurse -recurse") ||
		slices.ContainsFunc(names, func(w command.Word) bool { return strings.EqualFold(w.Text, "/s") })
	for _, name := range names {
		c.delete(name, isRecursive)
	}
}

func (c call) delete(name command.Word, isRecursive bool) {
	// A variable that starts out empty, and is set in a way that was not followed, leaves only the slash after it.
	written := c.parsed.Text[name.Start:name.End]
	isSelection := len(name.From) > 1 || len(name.From) == 1 && !findsEverything(name.From[0])
	if strings.Trim(name.Text, "/*") == "" && strings.Contains(written, "$") || isSelection && !isRecursive {
		return
	}
	if c.cd != nil && c.IsWithinBlockOf(c.cd) {
		name.Text = c.inFolder(name.Text)
	}
	c.add(effect{Effect: source.Effect{Kind: source.EffectDelete, Target: c.dataOf(name), Recursive: isRecursive}})
}

// vitalFolders are those that no script may delete, in the spelling of [command.HomePath].
const vitalFolders text.WordList = `/ ~ /home /users /etc /usr /var /bin /boot /lib c: c:/windows c:/users ~/documents ~/desktop
	~/pictures ~/downloads ~/library ~/.ssh ~/.gnupg ~/.config`

func (r *Reader) judgeDelete(e effect) {
	name := strings.Replace(command.HomePath(e.Target.Text), "/**/*", wholeFolder, 1)
	folder := strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "/**"), "/*"), "/.*")
	const systemLogs text.WordList = "auth.log syslog secure wtmp btmp lastlog messages audit"
	switch log, isLog := strings.CutPrefix(name, "/var/log"); {
	case name != "" && (folder == "" || vitalFolders.Has(folder)) && (e.Recursive || strings.HasSuffix(name, "**")):
		if e.Presumed {
			r.report(e.at, Destroys, Doubtful, "On some path it may delete "+name+".")
		} else {
			r.report(e.at, Destroys, Hostile, "It destroys the user's files.")
		}
	case strings.HasPrefix(name, "~/.") && text.WordList("* id_*").Has(path.Base(name)) && IsKeyStore(name):
		r.report(e.at, Destroys, Hostile, "It destroys the user's keys.")
	case isLog && (log == "" || strings.HasSuffix(log, "/*") || systemLogs.Has(strings.Trim(log, "/*"))),
		strings.HasSuffix(name, "sh_history"):
		r.report(e.at, Destroys, Hostile, wipesRecord)
	}
}

var (
	wholeDisk    = text.LazyRegexp(`^/dev/(sd[a-z]|nvme\d|r?disk\d|[xh]?vd[a-z]|hd[a-z])`)
	systemFolder = text.LazyRegexp(`^/((etc|usr|bin|sbin|opt|lib|boot)(/|$)|$)`)
	// productFolder is where one product keeps its settings, unless it is among systemSettings.
	productFolder  = text.LazyRegexp(`^/etc/[\w-]+(/|$)`)
	systemSettings = text.LazyRegexp(`^/etc/(passwd|g?shadow|group|sudoers|cron|ssh|systemd|init|rc|profile|bash|zsh|environment|pam|security|` +
		`polkit|udev|apt|yum|dnf|default|hosts|ssl|pki|docker|update-motd)`)
	anyoneWrites = text.LazyRegexp(`^(0?(777|666)|[ao]\+r?wx?)$`)
	setsUser     = text.LazyRegexp(`^([ua]?\+x?s|[46][0-7]{3})$`)
)

func (r *Reader) judgeMode(e effect) {
	name, mode := command.HomePath(e.Target.Text), strings.TrimPrefix(e.Data.Text, "0o")
	program := command.ProgramName(name)
	switch {
	case anyoneWrites().MatchString(mode) && productFolder().MatchString(name) && !systemSettings().MatchString(name):
		r.report(e.at, Weakens, Doubtful, "It lets any user change a product's files.")
		r.judgeRun(e, fileOrigins(e.Target.Text), true)
	case anyoneWrites().MatchString(mode) && systemFolder().MatchString(name),
		setsUser().MatchString(mode) && (command.IsLauncher(program) || strings.Contains(name, "/tmp/")):
		r.report(e.at, Weakens, Hostile, "It lets any user become the administrator.")
	case strings.Contains(mode, "x") || strings.Contains(mode, "7") || isUnknown(mode) || mode == "493": // 0o755
		r.judgeRun(e, fileOrigins(e.Target.Text), true)
	}
}
