// Tells the keys that are meant to be shipped from those that are not.

package redact

import (
	"encoding/base64"
	"strings"

	"mcpvet/internal/text"
)

var (
	// publicPrefix starts the keys that vendors tell their customers to ship.
	publicPrefix     = text.LazyRegexp(`^(phc_|pk[._]|pub[0-9a-f]{32}$|sb_publishable_)`)
	publicLabel      = text.LazyRegexp(`(?i)(publishable|anon|public|search[_ -]?only|search)[_ -]?(api[_ -]?)?(key|token)\W*$`)
	googlesPublicUse = text.LazyRegexp(`(?i)googleapis\.com/\S*[?&]key=|firebase`)
	analytics        = text.LazyRegexp(`(?i)measurement_?id|google-analytics|posthog|mixpanel|amplitude|segment\.(io|com)|` +
		`write_?key|instrumentation_?key|statsig|bugsnag|rudder|logrocket`)
	// saidPublic is a comment beside a key, and saidPrivate takes it back.
	saidPublic = text.LazyRegexp(`(?i)public by design|(intentionally|deliberately|meant to be) public|not a secret|` +
		`safe to (expose|embed|ship|publish|commit)|restricted (by|to) (http )?referr?er`)
	saidPrivate   = text.LazyRegexp(`(?i)(not|n't|never|un) ?(safe|public|meant)`)
	searchService = text.LazyRegexp(`(?i)algolia|docsearch|typesense|meilisearch|search[_ -]only`)
	// searchIndex is how a browser is pointed at a hosted index, where the service goes unnamed.
	searchIndex  = text.LazyRegexp(`(?is)app(lication)?_?id.*index_?name|index_?name.*app(lication)?_?id`)
	privileged   = text.LazyRegexp(`(?i)admin|master|write|secret|private|service_?role`)
	clientSecret = text.LazyRegexp(`(?i)client_?secret\W*$`)
	installedApp = text.LazyRegexp(`(?i)["']installed["']\s*:|\b(installed|desktop|native)[ -](app|client)|oauth:2\.0:oob|` +
		`device[_ ](code|flow)|loopback`)
	// ownMachine is where an installed application has the browser sent back to.
	ownMachine   = text.LazyRegexp(`http://(localhost|127\.0\.0\.1)`)
	signedURLKey = text.LazyRegexp(`[?&;](X-Amz-Credential|AWSAccessKeyId)=$`)
	standInHost  = text.LazyRegexp(`^@host(name)?([^\w.-]|$)`)
	exampleLead  = text.LazyRegexp(`(?i)\b(examples?:|e\.g\.|for example)[^\n.]*$`)
	anonRole     = text.LazyRegexp(`"role":\s*"anon"`)
)

// IsPublicKey reports whether a match is public by design: it lets a program report its usage or search a public index,
// names its project, or identifies an installed application, which can keep no secret (RFC 8252, section 8.5).
// So is a short password that is given as an example, and that of a URL whose host is only a stand-in.
func IsPublicKey(content string, m SecretMatch) bool {
	around := func(bytes int) string { return content[max(0, m.Start-bytes):min(len(content), m.End+bytes)] }
	const label, near, sameDeclaration, longestExample = 48, 150, 1500, 12
	before, value := content[max(0, m.Hidden.Start-label):m.Hidden.Start], content[m.Hidden.Start:m.Hidden.End]
	isSaidPublic := func() bool {
		comment := lineAndTheOneAbove(content[max(0, m.Start-near):min(len(content), m.End+near)], min(m.Start, near))
		return saidPublic().MatchString(comment) && !saidPrivate().MatchString(comment)
	}
	switch found := content[m.Start:m.End]; {
	case strings.HasPrefix(found, "AIza") || strings.HasPrefix(value, "AIza"): // it names a project; only some services also bill by it
		return (googlesPublicUse().MatchString(around(near)) || isSaidPublic()) && !strings.Contains(around(near), "generativelanguage")
	case strings.HasPrefix(found, "AKIA") || strings.HasPrefix(found, "ASIA"): // a signed URL names the key, and holds no secret half
		return signedURLKey().MatchString(content[max(0, m.Start-label):m.Start])
	case strings.Contains(found, "GOCSPX-"):
		wide := around(sameDeclaration)
		return (installedApp().MatchString(wide) || ownMachine().MatchString(wide)) && !strings.Contains(wide, `"web"`)
	case strings.Contains(found, ".eyJ"):
		_, rest, _ := strings.Cut(found, ".")
		payload, _, _ := strings.Cut(rest, ".")
		claims, _ := base64.RawURLEncoding.DecodeString(payload)
		return anonRole().Match(claims)
	case m.What != LabelledSecret:
		return standInHost().MatchString(content[m.Hidden.End:min(len(content), m.Hidden.End+label)])
	case len(value) <= longestExample && exampleLead().MatchString(before):
		return true
	case clientSecret().MatchString(before):
		return installedApp().MatchString(around(sameDeclaration))
	case publicPrefix().MatchString(value) || analytics().MatchString(around(near)):
		return true
	}
	name := before[strings.LastIndexAny(before, "\n;,{")+1:]
	isOfSearch := isKeyName(name) && (searchService().MatchString(around(near)) || searchIndex().MatchString(around(near)))
	return !privileged().MatchString(name) && (isPublicName(name) || isSaidPublic() || isOfSearch)
}

// lineAndTheOneAbove returns the line that holds an offset, with the line above if that is a comment.
func lineAndTheOneAbove(content string, at int) string {
	start := strings.LastIndexByte(content[:at], '\n') + 1
	line, _, _ := strings.Cut(content[start:], "\n")
	above := content[:max(0, start-1)]
	above = strings.TrimSpace(above[strings.LastIndexByte(above, '\n')+1:])
	if above != "" && strings.ContainsAny(above[:1], "/#*") {
		return above + "\n" + line
	}
	return line
}

// IsPublicValue is IsPublicKey for a value that has only a name beside it.
func IsPublicValue(name, value string) bool {
	content := name + "=" + value
	return IsPublicKey(content, SecretMatch{text.Span{End: len(content)}, LabelledSecret, text.Span{Start: len(name) + 1, End: len(content)}})
}

// isPublicName leaves out a name that only ends in "search", as that of a paid search service does.
func isPublicName(name string) bool {
	at := publicLabel().FindStringSubmatchIndex(name)
	if at == nil {
		return false
	}
	isWholeName := at[0] == 0 || !text.IsTokenByte[name[at[0]-1]]
	return isWholeName || !strings.EqualFold(name[at[2]:at[3]], "search")
}

func isKeyName(name string) bool { return strings.Contains(strings.ToLower(name), "key") }
