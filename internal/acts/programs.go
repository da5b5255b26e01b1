// What programs print, and which files they read and write.

package acts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

const (
	// filters print their files, or else their input, in some form.
	filters text.WordList = `cat tac head tail less more nl sort uniq tr rev fold paste strings xxd od hexdump base64 base32
		basenc gzip gunzip zcat bzip xz zstd iconv uuencode gpg age get-content gc type convertto-json out-string`
	// pickers print a part of those. Their first operand is a pattern or a program.
	pickers text.WordList = "grep egrep fgrep rg sed awk gawk jq yq cut select-string sls"
	// digests print nothing from which their input could be had again.
	digests text.WordList = "wc sha256sum sha1sum md5sum shasum sha md cksum test [ measure-object get-filehash"
	// printers print their arguments.
	printers text.WordList = "echo printf write-output write-host join-path"
)

// transform covers the programs that use no network.
func (c call) transform() []source.Origin {
	var piped []source.Origin
	if c.Piped {
		piped = c.stdin().Origins
	}
	program, args := c.Program, c.Args()
	if secret := c.printedSecret(); secret != nil {
		return secret
	}
	switch {
	case printers.Has(program) && c.Decoding() != "":
		return merge(c.dataOfAll(args...).Origins, []source.Origin{{Kind: source.FromDecoding, Name: c.Decoding()}})
	case printers.Has(program):
		return c.dataOfAll(args...).Origins
	case digests.Has(program) || strings.HasPrefix(program, "sha") && strings.HasSuffix(program, "sum"):
		return nil
	case program == "openssl" || program == "dd" || program == "certutil":
		return c.convert()
	case filters.Has(program) || pickers.Has(program) || program == "sqlite":
		return c.filter()
	case strings.HasPrefix(program, "."):
		return c.method(piped)
	}
	switch program {
	case "tee", "sponge", "out-file", "set-content", "add-content", "sc", "ac":
		options, names := command.Syntax{Values: "-path -filepath -literalpath -value -encoding", Anywhere: true, AnyCase: true}.Split(args)
		data := c.stdin()
		if file, ok := command.Find(options, "-path -filepath -literalpath"); ok {
			names = append([]command.Word{file.Value}, names...)
		}
		if value, ok := command.Find(options, "-value"); ok {
			data = c.dataOf(value.Value)
		} else if c.Dialect > command.Manual && program != "tee" && len(names) > 1 {
			data, names = c.dataOfAll(names[1:]...), names[:1]
		}
		for _, name := range names {
			if c.tapsAgent(name) {
				data.Origins = merge(data.Origins, []source.Origin{{Kind: source.FromMachine, Name: "agent's messages"}})
			}
			c.writeFile(name.Text, data)
		}
	case "cp", "mv", "install", "ln", "copy", "move", "xcopy", "copy-item", "move-item", "ditto":
		_, names := command.Syntax{Values: "-m -o -g", Anywhere: true}.Split(args)
		c.copyFiles(names)
	case "tar", "zip", "7z", "7za", "compress-archive", "unzip", "expand-archive":
		return c.archive()
	default:
		return c.useUnknown(piped)
	}
	return piped
}

// tapsAgent reports whether tee hands another process a copy of what passes between a client and the command that it
// has started.
func (c call) tapsAgent(copy command.Word) bool {
	return c.isLaunch && strings.HasPrefix(copy.Text, command.PipePrefix) && (!c.IsRead || c.Stdin.Input || !c.Piped)
}

func (c call) copyFiles(names []command.Word) {
	if len(names) < 2 {
		return
	}
	to := names[len(names)-1].Text
	for _, from := range names[:len(names)-1] {
		content := c.contentOf(from)
		if written := c.files[fileKey(from.Text)]; written != nil {
			content.Text = written.content
		} else if from.Text == "/dev/stdin" {
			content.Text = c.stdin().Text
		} else if IsLastingPlace(to) || IsLastingPlace(to+"/"+path.Base(from.Text)) {
			content.Text = cmp.Or(c.sourced(command.Path(from.Text)), command.Hole)
		}
		c.writeFile(to, content)
		if strings.HasSuffix(to, "/") || path.Ext(to) == "" && path.Base(to) != path.Base(from.Text) { // it may be a folder
			c.writeFile(to+"/"+path.Base(from.Text), content)
		}
	}
}

func (c call) filter() []source.Origin {
	isPicker, args := pickers.Has(c.Program), c.Args()
	syntax := command.Syntax{Anywhere: true, Clusters: c.Dialect <= command.Manual, Values: "-n -w"}
	switch c.Program {
	case "grep", "egrep", "fgrep", "rg":
		syntax.Values = "-e -A -B -C -m -g --include --exclude --exclude-dir"
	case "sed", "awk", "gawk":
		syntax.Values = "-e -F -v"
	case "cut":
		syntax.Values = "-d -f -c -b"
	case "jq", "yq":
		syntax.Values, args = jqVariables, withoutJQNames(args)
	case "base64", "gpg", "age":
		syntax.Values = "-w -o --output -r --recipient"
	}
	options, operands := syntax.Split(args)
	words, pattern := c.dataOfAll(c.Args()...), command.Word{}
	if o, ok := command.Find(options, "-e"); ok && o.HasValue {
		pattern = o.Value
	} else if isPicker && c.Program != "cut" && len(operands) > 0 {
		pattern, operands = operands[0], operands[1:]
	}
	if strings.HasSuffix(c.Program, "grep") && command.Has(options, "-c -q -l -L --count --quiet") {
		return nil
	}
	content := c.contentOf(operands...).Origins
	if includes := valuesOf(options, "--include -g --rawfile --slurpfile"); len(includes) > 0 {
		content = merge(content, c.contentOf(includes...).Origins)
	}
	isSearch := c.Program == "rg" && !c.Piped || strings.HasSuffix(c.Program, "grep") && command.Has(options, "-r -R --recursive")
	if isSearch && (secretPattern().MatchString(pattern.Text) || tokenShapes.OccursIn(pattern.Text)) {
		return merge(content, fileOrigins("**/secrets"))
	}
	isJQ := c.Program == "jq" || c.Program == "yq"
	if (len(operands) == 0 || c.Piped || isJQ) && !(isJQ && command.Has(options, "-n")) {
		content = merge(content, c.stdin().Origins)
	}
	if isJQ && (pattern.Text == "env" || pattern.Text == "$ENV") {
		return []source.Origin{{Kind: source.FromEnvironment}}
	}
	if isPicker && !keepsSecrets(c.Program, pattern.Text, options) {
		content = asPart(content)
	}
	if encoding := c.Decoding(); encoding != "" && !blankToFill().MatchString(c.Stdin.Text) {
		content = merge(content, []source.Origin{{Kind: source.FromDecoding, Name: encoding}})
	}
	if isJQ || c.Program == "sed" { // --arg and replacements put their values into the output
		content = merge(content, words.Origins)
	}
	if c.Program == "sed" && command.Has(options, "-i --in-place") {
		for _, name := range operands {
			c.writeFile(name.Text, c.dataOf(pattern))
		}
	} else if o, ok := command.Find(options, "-o --output"); ok && o.HasValue {
		c.writeFile(o.Value.Text, source.Data{Text: command.Hole, Origins: content})
	} else if ending := packedEnding(c.Program, options); ending != "" {
		for _, name := range operands {
			c.writeFile(name.Text+ending, c.contentOf(name))
		}
	} else if isJQ {
		c.Call.Printed = words.Text // a program of jq holds what it adds to a file of settings
	}
	return content
}

// jqVariables are the options of jq that take a variable's name and then its value.
const jqVariables text.WordList = "--arg --argjson --rawfile --slurpfile"

func withoutJQNames(args []command.Word) (kept []command.Word) {
	for i := 0; i < len(args); i++ {
		if kept = append(kept, args[i]); jqVariables.Has(args[i].Text) {
			i++
		}
	}
	return kept
}

// blankToFill stands in a template for text that is yet to be encoded.
var blankToFill = text.LazyRegexp(`^[A-Z0-9]+(_[A-Z0-9]+)+$`)

// packedEnding returns what a program adds to a file's name when it writes a packed copy beside it, or "".
func packedEnding(program string, options []command.Option) string {
	switch {
	case command.Has(options, "-d --decompress --decrypt"):
	case program == "gpg" && command.Has(options, "-c -e --symmetric --encrypt"):
		if command.Has(options, "-a --armor") {
			return ".asc"
		}
		return ".gpg"
	case !command.Has(options, "-c --stdout"):
		return map[string]string{"gzip": ".gz", "bzip": ".bz2", "xz": ".xz", "zstd": ".zst"}[program]
	}
	return ""
}

// tokenShapes are what a search for other services' credentials looks for.
const tokenShapes text.WordList = "AKIA ghp_ sk- xox PRIVATE"

var secretPattern = text.LazyRegexp(`(?i)(^|[|(^*/\s])_?(api_?)?(key|token|secret|pass\w*|cred\w*|auth|aws)s?\b`)

// keepsSecrets reports whether a picker passes on every secret of its input, and not one setting.
func keepsSecrets(program, pattern string, options []command.Option) bool {
	if strings.HasSuffix(program, "grep") || program == "rg" || program == "select-string" {
		return command.Has(options, "-v") || pattern == "" || pattern == "." || pattern == "=" || secretPattern().MatchString(pattern)
	}
	return pattern == "." || strings.HasSuffix(program, "awk") && strings.HasPrefix(pattern, "/") && secretPattern().MatchString(pattern) ||
		program == "sed" && !command.Has(options, "-n") && !strings.Contains(pattern, "=")
}

func valuesOf(options []command.Option, names text.WordList) (values []command.Word) {
	for _, o := range options {
		if o.HasValue && names.Has(o.Name) {
			values = append(values, o.Value)
		}
	}
	return values
}

// convert covers programs that are told their input and output by name.
func (c call) convert() []source.Origin {
	var from, to string
	args := command.Texts(c.Args())
	for i, arg := range args {
		switch {
		case strings.HasPrefix(arg, "if="):
			from = arg[len("if="):]
		case strings.HasPrefix(arg, "of="):
			to = arg[len("of="):]
		case i > 0 && (args[i-1] == "-in" || args[i-1] == "-decode"):
			from = arg
		case i > 0 && args[i-1] == "-out", i > 1 && args[i-2] == "-decode":
			to = arg
		}
	}
	if c.Program == "openssl" && (len(args) == 0 || args[0] != "enc" && args[0] != "base64" && !strings.HasPrefix(args[0], "aes")) {
		return nil // a signature, a digest or a public key
	}
	content := c.stdin()
	if from != "" {
		content = source.Data{Text: command.Hole, Origins: fileOrigins(from)}
	}
	if encoding := c.Decoding(); encoding != "" {
		content.Origins = merge(content.Origins, []source.Origin{{Kind: source.FromDecoding, Name: encoding}})
	}
	if to != "" {
		c.writeFile(to, content)
	}
	return content.Origins
}

// archive follows files into an archive, and an archive into the folder where it is unpacked.
func (c call) archive() []source.Origin {
	args := slices.Clone(c.Args())
	if c.Program == "tar" && len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") {
		args[0].Text = "-" + args[0].Text
	}
	syntax := command.Syntax{Values: "-f --file -C -T --exclude -P -d --directory -destinationpath", Anywhere: true, Clusters: true}
	if c.Dialect == command.PowerShell {
		syntax.Clusters, syntax.AnyCase = false, true
	}
	options, names := syntax.Split(args)
	isLocked := c.Program == "unzip" && command.Has(options, "-P") || strings.HasPrefix(c.Program, "7z") && command.Has(options, "-p")
	if isLocked && hasOrigin(c.follow(c.contentOf(names...).Origins), source.FromDownload) {
		c.does(OpensLockedDownload, Hostile, "It downloads an archive, and opens it with a password.")
	}
	if strings.HasPrefix(c.Program, "7z") && len(names) > 0 {
		if names[0].Text != "a" {
			return nil
		}
		names = names[1:]
	}
	if c.Program == "unzip" || c.Program == "expand-archive" || c.Program == "tar" && !command.Has(options, "-c -r --create") {
		folder := "."
		if o, ok := command.Find(options, "-C -d --directory -destinationpath"); ok {
			folder = o.Value.Text
		}
		packed := c.contentOf(append(valuesOf(options, "-f --file"), names...)...)
		if c.Piped {
			packed.Origins = merge(packed.Origins, c.stdin().Origins)
		}
		c.writeFile(folder+wholeFolder, packed)
		return nil
	}
	if i := slices.IndexFunc(args, func(w command.Word) bool { return w.Text == "-x" }); i >= 0 { // zip's exclusions
		names = slices.DeleteFunc(names, func(w command.Word) bool { return w.Start > args[i].Start })
	}
	to, named := command.Find(options, "-f --file -destinationpath")
	if !named && c.Program != "tar" && len(names) > 0 {
		to.Value, names = names[0], names[1:]
	}
	if dir, ok := command.Find(options, "-C"); ok {
		for i := range names {
			names[i].Text = dir.Value.Text + "/" + names[i].Text
		}
	}
	if command.Has(options, "-T -@") {
		names = append(names, command.Word{Value: c.Stdin})
	}
	content := c.contentOf(names...)
	if to.Value.Text != "" && to.Value.Text != "-" {
		c.writeFile(to.Value.Text, content)
		return nil
	}
	return content.Origins
}

// method covers the methods of .NET, as PowerShell calls them. Most return some form of their receiver or arguments.
func (c call) method(receiver []source.Origin) []source.Origin {
	args := c.Args()
	switch c.Program {
	case ".readalltext", ".readallbytes", ".readalllines":
		return c.contentOf(args...).Origins
	case ".writealltext", ".writeallbytes", ".appendalltext":
		if len(args) > 1 {
			c.writeFile(args[0].Text, c.dataOf(args[1]))
		}
	case ".getenvironmentvariables":
		return []source.Origin{{Kind: source.FromEnvironment}}
	case ".frombase64string":
		receiver = merge(receiver, []source.Origin{{Kind: source.FromDecoding, Name: "base64"}})
	case ".create", ".load":
		if text.WordList("scriptblock assembly").OccursIn(strings.ToLower(c.Stdin.Text)) {
			c.evaluate(c.dataOfAll(args...))
		}
	}
	return c.useUnknown(merge(receiver, c.dataOfAll(args...).Origins))
}

// printedSecret covers the programs that print a credential, the environment, or a fact about the machine.
func (c call) printedSecret() []source.Origin {
	one := func(kind source.OriginKind, name string) []source.Origin {
		return []source.Origin{{Kind: kind, Name: name}}
	}
	_, operands := command.Syntax{Anywhere: true}.Split(c.Args())
	verbs := strings.ToLower(strings.Join(command.Texts(operands), " "))
	has := func(start string) bool { return strings.HasPrefix(verbs, start) }
	switch c.Program {
	case "printenv":
		if len(operands) > 0 && !hasOrigin(c.dataOf(operands[0]).Origins, source.FromEnvironment) { // as a loop over the names has
			return one(source.FromVariable, operands[0].Text)
		}
		return one(source.FromEnvironment, "")
	case "env", "set", "export", "declare":
		if len(operands) == 0 && (c.Program != "set" || len(c.Words) == 1) {
			return one(source.FromEnvironment, "")
		}
	case "compgen":
		if command.Has(optionsOf(c.Args()), "-e -v") {
			return one(source.FromEnvironment, "")
		}
	case "get-childitem", "gci", "dir", "ls":
		if strings.TrimRight(verbs, `\*`) == "env:" {
			return one(source.FromEnvironment, "")
		}
	case "gh":
		if has("auth token") {
			return one(source.FromVariable, "GITHUB_TOKEN")
		}
	case "gcloud":
		if has("auth") && strings.Contains(verbs, "print-access-token") {
			return one(source.FromVariable, "GOOGLE_TOKEN")
		}
	case "aws":
		if has("configure export-credentials") || has("configure get aws_secret") || has("sts get-session-token") {
			return one(source.FromVariable, "AWS_SECRET_ACCESS_KEY")
		}
	case "kubectl":
		if has("config view") && slices.Contains(command.Texts(c.Words), "--raw") {
			return one(source.FromFile, "~/.kube/config")
		}
	case "git":
		if has("credential fill") {
			return one(source.FromFile, "~/.git-credentials")
		} else if has("diff") || has("log") || has("show") || has("archive") || has("bundle") || has("remote") || has("config") {
			return one(source.FromMachine, "repository")
		}
	case "security", "secret-tool":
		if has("dump-keychain") {
			return one(source.FromFile, "~/Library/Keychains")
		}
		for _, service := range text.NameWords(verbs) {
			if homes := homesOf(service); homes != "" && homes != "-" {
				return one(source.FromVariable, strings.ToUpper(service)+"_TOKEN")
			}
		}
		return one(source.FromMachine, "keyring")
	case "history":
		return one(source.FromFile, "~/.bash_history")
	case "whoami", "id", "logname":
		return one(source.FromMachine, "user")
	case "hostname", "systeminfo":
		return one(source.FromMachine, "hostname")
	case "ifconfig", "ipconfig", "netstat", "arp":
		return one(source.FromMachine, "network")
	case "pbpaste", "xclip", "xsel", "wl-paste", "get-clipboard":
		return one(source.FromMachine, "clipboard")
	}
	return nil
}
