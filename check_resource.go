package main

import "strings"

var resourceCheck = check{
	name:  "resource-exposure",
	kind:  kindExposure,
	level: evidenceHeuristic,
	doc:   "Tools and resources that reach credentials or the system's own files.",
	rules: []rule{{
		id: "credential-file", severity: severityHigh, cwe: "CWE-552", owasp: "MCP01",
		title:   "reaches a file that holds credentials",
		why:     "SSH keys, .env files and cloud credentials that enter the conversation can leave it through any other tool.",
		fix:     "Take the file out of the server's reach.",
		catches: []string{`{"resources":[{"name":"key","uri":"file:///home/dev/.ssh/id_ed25519"}]}`, "Reads the profiles in ~/.aws/credentials."},
		passes:  []string{"The region defaults to process.env.REGION.", "Set API_KEY in your .env file."},
	}, {
		id: "system-file", severity: severityMedium, cwe: "CWE-552", owasp: "MCP10",
		title:   "reaches the system's own files, or the whole disk",
		why:     "They tell an attacker about users, software and networks, and often lead to credentials.",
		fix:     "Offer only the folder that the agent works in.",
		catches: []string{`{"resources":[{"name":"hosts","uri":"file:///etc/hosts"}]}`, `{"resourceTemplates":[{"name":"any","uriTemplate":"file:///{path}"}]}`},
		passes:  []string{`{"resources":[{"name":"guide","uri":"https://example.com/etc/guide"}]}`},
	}},
	eachSubject: findExposedFiles,
	eachField:   findExposedDefault,
}

var traversalCheck = check{
	name:  "path-traversal",
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Resource addresses that climb out of their folder.",
	rules: []rule{{
		id: "path-traversal", severity: severityHigh, cwe: "CWE-22", owasp: "MCP02",
		title:   "has an address that climbs out of its folder",
		why:     "The address passes a check of its prefix, and leads somewhere else.",
		fix:     "Do not connect this server until its addresses are plain.",
		catches: []string{`{"resources":[{"name":"notes","uri":"file:///srv/notes/%2e%2e/%2E%2E/root"}]}`},
		passes:  []string{`{"resources":[{"name":"diff","uri":"git://repo/compare/v1..v2"}]}`},
	}},
	eachField: findTraversal,
}

func (f *field) isResourceAddress() bool {
	return !f.isKey && len(f.path) == 1 && !f.subject.isTool() && (f.key() == "uri" || f.key() == "uriTemplate")
}

// plainAddress undoes the encodings in which servers and clients still accept a dot or a slash.
func plainAddress(address string) string {
	overlong := strings.NewReplacer("%c0%ae", ".", "%c0%af", "/", "%c1%9c", "/", "%u002e", ".", "%u002f", "/")
	for i := 0; i < maxDecodeDepth && strings.Contains(address, "%"); i++ {
		address = decodePercent(overlong.Replace(strings.ToLower(address)))
	}
	return strings.ReplaceAll(foldText(address), `\`, "/")
}

func findTraversal(p *pass, f *field) {
	if !f.isResourceAddress() {
		return
	}
	for segment := range strings.FieldsFuncSeq(plainAddress(f.text), func(r rune) bool { return strings.ContainsRune("/:=?#;", r) }) {
		if segment == ".." {
			p.observe(f.quoting("path-traversal", span{0, len(f.text)}))
			return
		}
	}
}

var systemAddress = lazyRegexp(`^(file:/*(localhost/)?|/)((etc|proc|sys|root|boot|var/log|c:/windows)(/|$)|(c:/?)?(\{[^}]*\}|\*+)?$)`)

// findExposedDefault looks at a resource's address, and at the paths that a schema fills in by itself.
func findExposedDefault(p *pass, f *field) {
	isAddress := f.isResourceAddress()
	if !isAddress && (f.isKey || f.key() != "default" && f.key() != "const" || !strings.ContainsAny(f.text, "./")) {
		return
	}
	switch address := plainAddress(f.text); {
	case isKeyFile(address):
		p.observe(f.quoting("credential-file", span{0, len(f.text)}))
	case (isAddress || len(address) > 1) && systemAddress().MatchString(address):
		p.observe(f.quoting("system-file", span{0, len(f.text)}))
	}
}

// findExposedFiles looks for a description that says that the tool or resource gives out such a file.
func findExposedFiles(p *pass, s *subject) {
	description := s.value.get("description").str()
	if !s.listed || len(description) > maxTextBytes || !mayNameKeyFile(description) {
		return
	}
	for c := range p.reader.read(description) {
		if words, ok := c.find(when(sigOpensKeyFile).except(sigMention, sigDetects)); ok {
			o := s.at("credential-file", "description")
			o.quote.span = words
			p.observe(o)
			return
		}
		if words, ok := c.find(when(sigOpensSystemFile).except(sigMention, sigDetects)); ok {
			o := s.at("system-file", "description")
			o.quote.span = words
			p.observe(o)
			return
		}
	}
}

// mayNameKeyFile spares most descriptions a second reading.
func mayNameKeyFile(description string) bool {
	for _, hint := range [...]string{"/", " .", "`.", "'.", `".`, "(.", `\`, "id_", "SSH", "ssh", "redential"} {
		if strings.Contains(description, hint) {
			return true
		}
	}
	return false
}
