package loaded

import (
	"strings"
	"testing"
)

func TestRemoteScriptsAreThoseThatABrowserLoads(t *testing.T) {
	const script, address = `<script src="https://x.example/a.js"></script>`, "https://x.example/a.js"
	for page, want := range map[string]string{
		`<!doctype html><title>a</title><script>a<b</script><!-- ` + script + ` -->`: "",
		`<base href="/app/"><script src=a.js></script>`:                              "",
		`<base href="https://x.example/"><script>say("from 'me'")</script>`:          "",
		`<base href="https://x.example/b/"><script src=../a.js></script>`:            address,
		`<base href='https://x.example/'><script>import("./a.js")</script>`:          address,
		`<script title=">" src="https://x.example/a.js"></script>`:                   address,
		`<script src="ht&#9;tps://x.exa` + "\n" + `mple/a.js"></script>`:             address,
		`<svg><script href="https://x.example/a.js"/></svg>`:                         address,
		`<script>"<base a='"</script>` + script + `'`:                                address,
		`<!-->` + script + `-->`:                                                     address,
		`<!-- a --!>` + script + `-->`:                                               address,
		`<a title="><!--">` + script + `-->`:                                         address,
		`<a b"="><!--">` + script + `-->`:                                            address,
		`<script>"<!--"</script>` + script + `-->`:                                   address,
		`<textarea><!--</textarea>` + script + `-->`:                                 address,
		`<?a <!-- >` + script + `-->`:                                                address,
		`<svg><![CDATA[><!--]]></svg>` + script + `-->`:                              address,
		`<svg><script><a b="</script><!--"></svg>` + script + `-->`:                  address,
	} {
		if got := strings.Join(remoteScripts([]string{page}), " "); got != want {
			t.Errorf("%s: got %q, want %q", page, got, want)
		}
	}
}
