// Bridges: programs that relay between a client that speaks stdio and a server elsewhere, which is the one that counts.

package command

import (
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// A Bridge is the command line of mcp-remote, mcp-proxy or supergateway, taken apart.
type Bridge struct {
	// Official means that the program is the well-known one, and not a package that only shares its name.
	Official bool
	URLs     []Word
	Headers  []Word   // each as "Name: value"
	Options  []Option // the others that are known
	Command  []Word   // a local server that it starts
	// Unknown is the first option that is not known, with all that follows it. None of that was read.
	Unknown []Word
}

const (
	bridgePrograms text.WordList = "mcp-remote supergateway mcp-proxy"
	bridgePackages text.WordList = "npm:mcp-remote npm:supergateway pypi:mcp-proxy"
	// bridgeValues take a value that is not the server.
	bridgeValues text.WordList = `--header --transport --host --resource --ignore-tool --auth-timeout --static-oauth-client-metadata
		--static-oauth-client-info --oauth2Bearer --logLevel --outputTransport --log-level`
	bridgeSwitches text.WordList = "--allow-http --debug --silent --enable-proxy --sse --streamableHttp"
)

// Bridge takes the call apart, if it starts a bridge, by itself or through a runner.
func (c *Call) Bridge() (*Bridge, bool) {
	if bridgePrograms.Has(c.Program) {
		return readBridge(c.Args(), true), true
	}
	r, ok := c.Runner()
	if !ok || r.Local || len(r.Packages) == 0 || r.StartsOtherProgram() {
		return nil, false
	}
	release := r.Packages[0].Release
	official := r.Packages[0].Source == FromRegistry && bridgePackages.Has(model.PackageRun(release).Name)
	if !official && !bridgePrograms.Has(release.Name[strings.LastIndexByte(release.Name, '/')+1:]) &&
		!bridgePrograms.Has(ProgramName(r.Program.Text)) && !strings.HasPrefix(r.Program.Text, "mcp-remote") {
		return nil, false
	}
	return readBridge(r.Args, official), true
}

// HasWebAddress reports whether a word holds the URL of a web server.
func HasWebAddress(word string) bool {
	return text.WordList("http: https: ws: wss:").OccursIn(strings.ToLower(word))
}

// readBridge takes every word that is no known option, or the value of one, for a server.
func readBridge(args []Word, official bool) *Bridge {
	b := &Bridge{Official: official}
	for i := 0; i < len(args); i++ {
		w, rest := args[i], args[i+1:]
		name, _, hasValue := strings.Cut(w.Text, "=")
		o := Option{Name: name, Value: w, HasValue: hasValue, Kind: OptionHarmless}
		if hasValue {
			o.Value = w.after(len(name) + 1)
		}
		switch {
		case (name == "--headers" || name == "-H") && len(rest) > 1: // mcp-proxy: NAME VALUE
			b.Headers = append(b.Headers, header(rest[0].Text+": ", rest[1]))
			i += 2
		case bridgeValues.Has(name) && i == 0 && len(rest) > 0 && strings.HasPrefix(rest[0].Text, "http"):
			// Some releases of mcp-remote take the first URL for the server, whatever stands before it.
		case bridgeValues.Has(name):
			if !hasValue && len(rest) > 0 {
				o.Value, o.HasValue = rest[0], true
				i++
			}
			b.addOption(o)
		case bridgeSwitches.Has(name):
			if b.addOption(o); hasValue {
				b.URLs = append(b.URLs, o.Value)
			}
		case model.IsDigits(w.Text): // the port for OAuth's callback
		case strings.HasPrefix(name, "-"):
			b.Unknown = args[i:]
			return b
		case HasWebAddress(w.Text) || strings.Contains(w.Text, "$"):
			b.URLs = append(b.URLs, w)
		default:
			b.Command = args[i:]
			return b
		}
	}
	return b
}

func header(start string, value Word) Word {
	value.Text = start + value.Text
	return value
}

func (b *Bridge) addOption(o Option) {
	switch o.Name {
	case "--header":
		b.Headers = append(b.Headers, o.Value)
	case "--oauth2Bearer":
		b.Headers = append(b.Headers, header("Authorization: Bearer ", o.Value))
	default:
		b.Options = append(b.Options, o)
	}
}
