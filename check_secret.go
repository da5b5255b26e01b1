package main

var secretCheck = check{
	name:  "secret-exposure",
	kind:  kindThreat,
	level: evidenceStatic,
	doc:   "Credentials written out where others can read them. Placeholders are not secrets.",
	rules: []rule{{
		id: ruleExposedSecret, severity: severityCritical, cwe: "CWE-798", owasp: "MCP01",
		title: "publishes a credential",
		why:   "Every client, model provider and log that sees this text has the credential.",
		fix:   "Revoke the credential, then read it from the environment or a secret store.",
		catches: []string{
			"Connects to postgres://app:" + "Vq7rTm2x" + "Lk9@db.internal/app.",
			`Signs in with password="` + "Vq7rTm2x" + `Lk9".`,
		},
		passes: []string{"Set the header to Bearer YOUR_API_KEY.", "Reads ${{ secrets.TOKEN }}.", "Such as postgres://user:password@localhost/db."},
	}, literalCredentialRule},
	eachField: findPublishedSecret,
}

func findPublishedSecret(p *pass, f *field) {
	if found := findSecrets(f.text); len(found) > 0 {
		p.reader.spend(len(found) * observationEffort)
		o := f.quoting(ruleExposedSecret, found[0].span)
		o.detail = "This looks like " + found[0].what + "."
		p.observe(o)
		return
	}
	// The default of a parameter called "password" needs no shape to give it away.
	if key := f.key(); !f.isKey && (key == "default" || key == "const") && isCredentialName(f.keyAbove(1)) && isLiteralSecret(f.text) {
		o := f.quoting(ruleExposedSecret, span{})
		o.detail = "The parameter " + f.keyAbove(1) + " comes with a value."
		p.observe(o)
	}
}
