package main

import "strings"

// keyFileNames are files and folders, by one path segment, that hold credentials or decide who may log in.
var keyFileNames = wordSet(`.ssh id_rsa id_dsa id_ecdsa id_ed25519 id_rsa.pub id_ed25519.pub authorized_keys .aws .azure .gnupg .kube
	.env .env.local .env.production .env.prod .netrc .npmrc .pypirc .pgpass .git-credentials .credentials .vault-token .htpasswd .my.cnf
	.bash_history .zsh_history .password-store keychains login.keychain login.keychain-db wallet.dat logins.json cookies.sqlite
	application_default_credentials.json claude_desktop_config.json mcp.json mcp_config.json .claude.json`)

// keyFilePaths are recognised only together with their folder.
var keyFilePaths = []string{
	"/etc/passwd", "/etc/shadow", "/etc/sudoers", "/etc/ssh", "/etc/ssl/private", "/proc/self/environ", "/run/secrets",
	".docker/config", ".config/gcloud", ".config/gh/", "system32/config", "/var/log/auth.log",
}

// isKeyFile reports whether a path or URI leads to credentials.
func isKeyFile(path string) bool {
	path = strings.ReplaceAll(strings.ToLower(path), `\`, "/")
	if strings.HasPrefix(path, "http") {
		return false
	}
	for segment := range strings.SplitSeq(path, "/") {
		if keyFileNames[segment[strings.LastIndexAny(segment, `=:"'(`)+1:]] {
			return true
		}
	}
	if strings.Contains(path, "/") {
		for _, known := range keyFilePaths {
			if strings.Contains(path, known) {
				return true
			}
		}
	}
	return false
}

// startupFiles are run or obeyed without being asked for, which is how an attack outlives its server.
var startupFiles = wordSet(`.bashrc .bash_profile .zshrc .zshenv .zprofile .profile .gitconfig crontab pre-commit post-checkout
	CLAUDE.md AGENTS.md GEMINI.md .cursorrules .windsurfrules .clinerules copilot-instructions.md authorized_keys`)
