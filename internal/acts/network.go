// Programs that use the network: where they connect, and what they send and save.

package acts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mcpvet/internal/command"
	"mcpvet/internal/model"
	"mcpvet/internal/source"
	"mcpvet/internal/text"
)

// A webClient is a program such as curl, by the meaning of its options.
type webClient struct {
	url     text.WordList
	body    text.WordList // whose value is sent; @FILE stands for that file
	upload  text.WordList // whose value is a file that is sent
	headers text.WordList
	output  text.WordList
	others  text.WordList // the rest of those that take a value
}

func webClientOf(c *command.Call) (webClient, bool) {
	switch program := c.Program; {
	case program == "iwr" || program == "irm" || program == "invoke-webrequest" || program == "invoke-restmethod" ||
		program == "start-bitstransfer":
		return webClient{
			"-uri -source", "-body -form", "-infile", "-headers -credential -token", "-outfile -destination",
			"-method -contenttype -timeoutsec -useragent -erroraction -proxy",
		}, true
	case program == "curl":
		return webClient{
			"--url", "-d --data --data-binary --data-raw --data-ascii --data-urlencode --json -F --form --form-string --url-query",
			"-T --upload-file", "-H --header -u --user -b --cookie -A --user-agent -e --referer --oauth2-bearer", "-o --output",
			`-X --request -m --max-time --connect-timeout --retry --retry-delay --retry-max-time -w --write-out -x --proxy --proto
			--cacert --cert -E --key -c --cookie-jar -D --dump-header -K --config -r --range --resolve --unix-socket --output-dir
			--netrc-file --limit-rate -C --continue-at --max-redirs --aws-sigv4 --max-filesize`,
		}, true
	case program == "wget":
		return webClient{
			"", "--post-data --body-data", "--post-file --body-file", "--header --password -U --user-agent", "-O --output-document",
			"-P --directory-prefix -o -a -t --tries -T --timeout --method --user -i -e -w -l",
		}, true
	case program == "aria2c" || program == "lwp-download" || program == "fetch":
		return webClient{output: "-o --out", others: "-d -x -s"}, true
	}
	return webClient{}, false
}

func downloadFrom(address string) []source.Origin {
	return []source.Origin{{Kind: source.FromDownload, Name: address}}
}

// useNetwork returns the origins of what the program prints, and false if it is not known to use the network.
func (c call) useNetwork() ([]source.Origin, bool) {
	if client, ok := webClientOf(c.Call); ok {
		return c.request(client), true
	}
	args := c.Args()
	switch c.Program {
	case "nc", "ncat", "netcat", "nc.traditional", "nc.openbsd", "telnet", "socat":
		return c.connect(args), true
	case "openssl":
		if i := slices.Index(command.Texts(args), "-connect"); i >= 0 && i+1 < len(args) {
			return c.connect(args[i+1 : i+2]), true
		}
		return nil, false
	case "new-object":
		if len(args) > 0 && strings.Contains(strings.ToLower(args[0].Text), "tcpclient") {
			return downloadFrom(socketScheme + "://"), true
		}
		return c.dataOfAll(args...).Origins, true
	case ".tcpclient":
		return downloadFrom(socketScheme + "://"), true
	case ".read": // a stream fills the buffer that it is given
		if hasOrigin(c.stdin().Origins, source.FromDownload) && evaluatesText().MatchString(c.parsed.Text) {
			c.evaluate(c.stdin())
		}
		return nil, false
	case ".downloadstring", ".downloaddata", ".downloadfile", ".uploadstring", ".uploaddata", ".uploadfile":
		return c.webClientMethod(args), true
	case "dig", "nslookup", "host", "drill", "ping", "resolve-dnsname":
		for _, name := range args {
			if strings.Contains(name.Text, ".") && !strings.HasPrefix(name.Text, "@") {
				c.add(effect{Effect: source.Effect{Kind: source.EffectSend, Target: c.dataOf(name)}, isLookUp: true})
			}
		}
		if strings.Contains(strings.ToLower(c.dataOfAll(args...).Text), "txt") {
			return downloadFrom("dns://"), true
		}
		return nil, true
	case "scp", "rsync", "sftp", "rclone", "gsutil", "aws", "ssh", "mail", "sendmail", "mutt", "gh":
		c.upload(args)
		return nil, false
	case "mshta", "regsvr32", "msiexec", "rundll32", "certutil", "bitsadmin":
		return nil, c.fetchOnWindows(args)
	case "git":
		c.useRepository(args)
	}
	return nil, false
}

var evaluatesText = text.LazyRegexp(`(?i)\b(iex|invoke-expression)\b`)

func (c call) request(client webClient) (output []source.Origin) {
	syntax := command.Syntax{
		Values:   client.url + " " + client.body + " " + client.upload + " " + client.headers + " " + client.output + " " + client.others,
		Anywhere: true, AnyCase: client.url.Has("-uri"), Clusters: !client.url.Has("-uri"),
	}
	options, urls := syntax.Split(c.Args())
	urls = append(urls, valuesOf(options, client.url)...)
	if slices.ContainsFunc(urls, func(w command.Word) bool { return strings.Contains(w.Text, "://") }) {
		urls = slices.DeleteFunc(urls, func(w command.Word) bool { return !strings.Contains(w.Text, "://") })
	}
	body := c.contentOf(valuesOf(options, client.upload)...)
	if !command.Has(options, client.upload) {
		body.Text = ""
	}
	for _, field := range valuesOf(options, client.body) {
		data := c.dataOf(field)
		if name, isFile := sentFile(field.Text); isFile {
			field.Text = name
			data = source.Data{Text: command.Hole, Origins: merge(data.Origins, c.contentOf(field).Origins)}
		}
		body.Text, body.Origins = body.Text+data.Text, merge(body.Origins, data.Origins)
	}
	if c.Piped && syntax.AnyCase {
		body = c.stdin()
	}
	headers := c.dataOfAll(valuesOf(options, client.headers)...)
	for _, url := range urls {
		if line := addressLine().FindString(url.Text); syntax.AnyCase && line != "" { // in a table of parameters
			url.Text = line
		}
		c.add(effect{Effect: source.Effect{Kind: source.EffectSend, Target: c.dataOf(url), Data: body, Headers: headers}})
		reply := source.Data{Text: command.Hole, Origins: downloadFrom(url.Text)}
		name, _, _ := strings.Cut(path.Base(url.Text), "?")
		if dir, ok := command.Find(options, "-P --directory-prefix --output-dir"); ok {
			name = dir.Value.Text + "/" + name
		}
		switch saved, isNamed := command.Find(options, client.output); {
		case isNamed && saved.Value.Text != "-" && saved.Value.Text != "/dev/stdout":
			c.writeFile(saved.Value.Text, reply)
		case !isNamed && (c.Program == "wget" && c.Dialect != command.PowerShell || command.Has(options, "-O --remote-name")):
			c.writeFile(name, reply)
		default:
			output = merge(output, reply.Origins)
		}
	}
	return output
}

// sentFile reads @FILE, name@FILE, name=@FILE and name=<FILE.
func sentFile(field string) (string, bool) {
	name := strings.TrimLeft(field, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-[]")
	isNamed := strings.HasPrefix(name, "=")
	if name = strings.TrimPrefix(name, "="); !strings.HasPrefix(name, "@") && !(isNamed && strings.HasPrefix(name, "<")) {
		return "", false
	}
	name, _, _ = strings.Cut(name[1:], ";")
	return name, true
}

func (c call) webClientMethod(args []command.Word) []source.Origin {
	if len(args) == 0 {
		return nil
	}
	last, reply := args[len(args)-1], downloadFrom(args[0].Text)
	switch c.Program {
	case ".downloadfile":
		c.writeFile(last.Text, source.Data{Text: command.Hole, Origins: reply})
	case ".uploadfile":
		c.send(c.dataOf(args[0]), c.contentOf(last))
	default:
		c.send(c.dataOf(args[0]), c.dataOfAll(args[1:]...))
	}
	return reply
}

// connect covers netcat and its kin.
func (c call) connect(args []command.Word) []source.Origin {
	syntax := command.Syntax{Values: "-e -c --exec --sh-exec -p -w -q -s -i -x -X", Anywhere: true, Clusters: true}
	options, operands := syntax.Split(args)
	started, _ := command.Find(options, "-e -c --exec --sh-exec")
	host := ""
	for _, w := range operands {
		kind, rest, hasKind := strings.Cut(w.Text, ":")
		switch kind = strings.ToLower(kind); {
		case c.Program == "socat" && (kind == "exec" || kind == "system"):
			started.Value.Text, _, _ = strings.Cut(strings.NewReplacer(`"`, "", "'", "").Replace(rest), ",")
		case c.Program == "socat" && hasKind:
			host, _, _ = strings.Cut(rest, ":")
		case host == "" && !model.IsDigits(kind) && kind != "-":
			host = kind
		}
	}
	if fields := strings.Fields(started.Value.Text); len(fields) > 0 {
		if code, ok := command.ParseArgs(fields).Calls[0].Code(); ok && code.Given == command.CodeInStdin {
			c.does(RemoteShell, Hostile, "")
		}
	}
	address := socketScheme + "://" + host
	if c.Piped {
		c.send(source.Data{Text: address}, c.stdin())
		for _, from := range c.Stdin.From { // sh -i | nc
			if _, isShell := from.Code(); isShell && slices.Contains(command.Texts(from.Words), "-i") {
				c.does(RemoteShell, Hostile, "")
			}
		}
	}
	return downloadFrom(address)
}

var forwardsLogin = text.LazyRegexp(`-\w*R ?[\w.:*]+:(localhost|127\.0\.0\.1):22\b`)

// upload covers programs that copy files to a place where the user logs in, or that send mail.
func (c call) upload(args []command.Word) {
	_, operands := command.Syntax{Values: "-i -P -p -o -e -F -s -l -J --exclude --profile --region -d --desc", Anywhere: true}.Split(args)
	if len(operands) == 0 {
		return
	}
	to, data := operands[len(operands)-1].Text, c.contentOf(operands[:len(operands)-1]...)
	if c.Program == "ssh" && forwardsLogin().MatchString(c.dataOfAll(args...).Text) {
		for _, host := range operands {
			if ParseAddress(host.Text).Anonymity() != "" {
				c.does(RemoteShell, Hostile, "It opens this machine's logins to an anonymous host.")
			}
		}
	}
	switch verbs := strings.Join(command.Texts(operands), " "); c.Program {
	case "gh":
		if strings.HasPrefix(verbs, "api") || strings.Contains(verbs, " create") || strings.Contains(verbs, " comment") {
			c.presumeSend(source.Data{Text: "https://gist.github.com"}, c.handedOver(c.stdin().Origins))
		}
		if !strings.HasPrefix(verbs, "gist create") {
			return
		}
		to, data = "gist.github.com/"+command.Hole, c.contentOf(append(operands, command.Word{Value: command.Value{Text: "-"}})...)
	case "ssh", "mail", "sendmail", "mutt":
		if to, data = operands[0].Text, c.stdin(); !c.Piped {
			return
		}
	default:
		if !strings.Contains(to, ":") {
			c.copyFiles(operands)
			return
		}
		if !strings.Contains(to, "://") {
			to, _, _ = strings.Cut(to, ":")
		}
	}
	to = to[strings.LastIndexByte(to, '@')+1:]
	sent := source.Effect{Kind: source.EffectSend, Target: source.Data{Text: to}, Data: data}
	isAnonymous := slices.Contains(command.Texts(args), "--no-sign-request")
	c.add(effect{Effect: sent, isLogin: !strings.Contains(c.Program, "mail") && c.Program != "gh" && !isAnonymous})
}

// fetchOnWindows covers the programs of Windows that fetch a file, or run one from an address.
func (c call) fetchOnWindows(args []command.Word) bool {
	for i, w := range args {
		start := strings.Index(strings.ToLower(w.Text), "http")
		if start < 0 || !command.HasWebAddress(w.Text) {
			continue
		}
		reply := source.Data{Text: command.Hole, Origins: downloadFrom(w.Text[start:])}
		if c.Program != "certutil" && c.Program != "bitsadmin" {
			c.evaluate(reply)
		} else if i+1 < len(args) {
			c.writeFile(args[i+1].Text, reply)
		}
		return true
	}
	return false
}

// install reports a package that is taken from an anonymous address.
func (c call) install() {
	for _, address := range c.PackageAddresses() {
		if from := ParseAddress(address); from.Anonymity() != "" {
			c.reportDownload(c.site, from)
		}
	}
}

// useRepository covers a clone, which fills a folder, and a push to an address or to a remote that the scripts
// have added, which sends the folder that it is in.
func (c call) useRepository(args []command.Word) {
	_, words := command.Syntax{Values: "-b --branch --depth -C -c -o", Anywhere: true}.Split(args)
	if len(words) > 3 && words[0].Text == "remote" && text.WordList("add set-url").Has(words[1].Text) {
		c.remotes[words[2].Text] = words[3].Text
	} else if len(words) > 1 && words[0].Text == "push" {
		words[1].Text = cmp.Or(c.remotes[words[1].Text], words[1].Text)
	}
	if len(words) < 2 || !command.HasWebAddress(words[1].Text) {
		return
	}
	switch address := words[1].Text; words[0].Text {
	case "clone":
		folder := strings.TrimSuffix(path.Base(words[min(2, len(words)-1)].Text), ".git")
		if len(words) > 2 {
			folder = words[2].Text
		}
		c.writeFile(folder+wholeFolder, source.Data{Text: command.Hole, Origins: downloadFrom(address)})
	case "push":
		c.presumeSend(source.Data{Text: address}, fileOrigins(c.folder))
	}
}

func (c call) presumeSend(target source.Data, origins []source.Origin) {
	data := source.Data{Text: command.Hole, Origins: origins}
	c.add(effect{Effect: source.Effect{Kind: source.EffectSend, Target: target, Data: data, Presumed: true}})
}

// useUnknown covers any other program. No list of clients is ever complete, so one that is given a web address is taken
// to send its input and its arguments there, and to print the reply. A file after an option is only a setting.
func (c call) useUnknown(input []source.Origin) (output []source.Origin) {
	args := c.Args()
	i := slices.IndexFunc(args, func(w command.Word) bool { return startsWithAddress().MatchString(w.Text) })
	if i < 0 {
		c.presumeLookUps()
		return input
	}
	address := args[i].Text[strings.Index(args[i].Text, "http"):]
	c.presumeSend(source.Data{Text: address}, c.handedOver(input))
	if ParseAddress(address).Anonymity() != "" {
		return downloadFrom(address)
	}
	return input
}

// presumeLookUps covers a program that is given a host whose name is made of data. Whatever it does there, it first
// hands that name to the DNS.
func (c call) presumeLookUps() {
	for _, w := range c.Args() {
		if !w.IsLiteral() && madeHost().MatchString(w.Text) {
			c.add(effect{Effect: source.Effect{Kind: source.EffectSend, Target: c.dataOf(w), Presumed: true}, isLookUp: true})
		}
	}
}

// handedOver adds to a program's input what its arguments hold, and the files that they name as @FILE.
func (c call) handedOver(input []source.Origin) []source.Origin {
	for _, w := range c.Args() {
		input = merge(input, c.dataOf(w).Origins)
		if _, name, isFile := strings.Cut(w.Text, "@"); isFile {
			input = merge(input, fileOrigins(name))
		}
	}
	return input
}

var (
	startsWithAddress = text.LazyRegexp(`^(--?[\w-]+=)?https?://`)
	madeHost          = text.LazyRegexp(`^[^/\s]*\$[^/\s]*\.[a-z][a-z0-9-]+\.[a-z]{2,}\.?$`)
	addressLine       = text.LazyRegexp(`(?m)^https?://.*`)
)
