// The credentials that are written out in a script.

package command

import (
	"strings"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

// passwordOptions are the options of a program that take a password under a name that does not say so.
func passwordOptions(program string) text.WordList {
	switch program {
	case "redis-cli", "valkey-cli", "keydb-cli":
		return "-a"
	case "sshpass", "mysql", "mysqldump", "mysqladmin", "mariadb", "mongo", "mongosh", "7z", "7za", "unrar":
		return "-p"
	case "sqlcmd", "bcp", "zip", "unzip", "mosquitto_pub", "mosquitto_sub", "ipmitool":
		return "-P"
	case "ldapsearch", "ldapmodify", "security":
		return "-w"
	case "openssl":
		return "-k -K -passin -passout"
	case "ssh-keygen":
		return "-N -P"
	}
	return ""
}

// SecretsIn returns the credentials in a few lines of any text: shell, other code, or prose that quotes commands.
func SecretsIn(lines string) []string {
	return append(Texts(Parse(lines, Manual).Secrets()), redact.MarkScript(lines).Credentials()...)
}

// Secrets returns the words, and parts of words, that are written out and are or may be credentials. Each has the
// span of the word that holds it, which after a variable is not where it is written: mask them by their text.
func (s *Script) Secrets() (secrets []Word) {
	add := func(w Word, values ...string) {
		for _, value := range values {
			if w.Text = value; value != "" && !strings.Contains(value, Hole) && !redact.IsPlaceholder(value) {
				secrets = append(secrets, w)
			}
		}
	}
	for _, a := range s.Assignments {
		add(a.Value, redact.MarkValue(a.Name, a.Value.Text).Credentials()...)
	}
	for _, c := range s.Calls {
		for i, marked := range redact.MarkCommand(Texts(c.Words)) {
			add(c.Words[i], marked.Credentials()...)
		}
		if names := passwordOptions(c.Program); names != "" {
			options, _ := Syntax{Values: names, Clusters: true, Anywhere: true}.Split(c.Args())
			for _, o := range options {
				if o.HasValue && names.Has(o.Name) && !isOption(o.Value.Text) {
					add(o.Value, o.Value.Text)
				}
			}
		}
	}
	return secrets
}
