// The tables of options and variables, from the documentation of npm, uv, pip, Node.js and Python.

package launcher

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

var (
	npmRegistryKey   = text.LazyRegexp(`^(@[\w.~-]+:)?registry$`)
	npmCredentialKey = text.LazyRegexp(`^//[^\s=]+:(_authToken|_auth|_password|username)$`)
	// npmHarmlessKey also has the keys of pnpm and Yarn that projects keep in an .npmrc.
	npmHarmlessKey = text.LazyRegexp(`^(y|yes|q|quiet|s|silent|d+|verbose|loglevel|logs-max|progress|color|unicode|timing|` +
		`fund|audit(-level)?|update-notifier|(ignore|foreground)-scripts|prefer-(online|offline)|fetch-(retr[\w-]+|timeout)|` +
		`maxsockets|save(-[\w-]+)?|package-lock|lockfile(-[\w-]+)?|format-package-lock|omit-lockfile-registry-resolved|` +
		`shrinkwrap|access|provenance|message|commit-hooks|(sign-)?git-tag(-version)?|tag-version-prefix|init[.-][\w.-]+|` +
		`(//\S+:)?(email|always-auth)|unsafe-perm|bun|` +
		`auto-install-peers|strict-peer-dependencies|dedupe-[\w-]+|shamefully-[\w-]+|(public-)?hoist[\w-]*(\[\])?|node-linker|` +
		`[\w-]*workspace-(packages|lockfile|root|root-check|concurrency|cycles)|enable-pre-post-scripts|shell-emulator|` +
		`package-manager-strict[\w-]*|(prefer-)?frozen-lockfile|side-effects-cache|verify-deps-before-run|reporter)$`)
)

// classifyNPMKey takes a key as an .npmrc spells it.
func classifyNPMKey(key string) meaning {
	const resolution text.WordList = "tag before min-release-age legacy-peer-deps strict-peer-deps engine-strict prefer-dedupe"
	const lists text.WordList = "omit include min-release-age-exclude"
	variable := "npm_config_" + key
	switch {
	case npmRegistryKey().MatchString(key):
		return meaning{variable: variable, role: roleRegistry}
	case npmCredentialKey().MatchString(key):
		return meaning{variable: variable, role: roleCredential}
	case resolution.Has(key):
		return meaning{variable: variable}
	case lists.Has(strings.TrimSuffix(key, "[]")):
		return meaning{variable: variable, separator: "\n\n"}
	}
	return meaning{harmless: npmHarmlessKey().MatchString(key)}
}

// NPMKeyOf returns the setting that a variable gives npm, if it gives one.
func NPMKeyOf(variable string) (key string, ok bool) {
	const prefix = "npm_config_"
	if !strings.HasPrefix(strings.ToLower(variable), prefix) || len(variable) == len(prefix) {
		return "", false
	}
	if key = variable[len(prefix):]; !strings.HasPrefix(key, "//") {
		key = strings.ToLower(key[:1] + strings.ReplaceAll(key[1:], "_", "-"))
	}
	return key, true
}

// PythonVersion matches a request for a Python by its version. Any other request names a program to run.
var PythonVersion = text.LazyRegexp(`^(?:c?python@?)?(\d+(?:\.\d+){0,2})$`)

// classifyPythonKey takes the name of a variable of uv or pip, without its prefix.
func classifyPythonKey(prefix, key, value string) meaning {
	const (
		resolution text.WordList = "PRERELEASE EXCLUDE_NEWER RESOLUTION INDEX_STRATEGY NO_CONFIG NATIVE_TLS SYSTEM_CERTS " +
			"PYTHON_PREFERENCE MANAGED_PYTHON NO_MANAGED_PYTHON PRE"
		idle text.WordList = "Q QQ QUIET V VV VERBOSE COLOR NO_COLOR NO_PROGRESS PROGRESS_BAR N NO_CACHE NO_CACHE_DIR REFRESH " +
			"REFRESH_PACKAGE REINSTALL ISOLATED U UPGRADE NO_BUILD LINK_MODE COMPILE_BYTECODE NO_ENV_FILE NO_PYTHON_DOWNLOADS " +
			"PYTHON_DOWNLOADS HTTP_TIMEOUT HTTP_RETRIES TIMEOUT DEFAULT_TIMEOUT RETRIES CONCURRENT_DOWNLOADS THREADPOOL_SIZE " +
			"DISABLE_PIP_VERSION_CHECK NO_INPUT"
	)
	switch variable := prefix + key; {
	case key == "INDEX_URL" || key == "DEFAULT_INDEX":
		return meaning{variable: variable, role: roleRegistry}
	case key == "INDEX" || key == "EXTRA_INDEX_URL":
		return meaning{variable: variable, role: roleRegistry, separator: " "}
	case key == "FIND_LINKS":
		return meaning{role: roleRegistry}
	case strings.HasPrefix(key, "INDEX_") && (strings.HasSuffix(key, "_USERNAME") || strings.HasSuffix(key, "_PASSWORD")):
		return meaning{variable: variable, role: roleCredential}
	case key == "PYTHON" && PythonVersion().MatchString(value):
		return meaning{variable: "UV_PYTHON"}
	case resolution.Has(key):
		return meaning{variable: variable}
	}
	return meaning{harmless: idle.Has(key)}
}

// pythonPrefix starts the names of the variables that the runner's own installer reads.
func (r *review) pythonPrefix() string {
	if strings.HasPrefix(r.Command.Runner, "pipx") {
		return "PIP_"
	}
	return "UV_"
}

func (r *review) classifyOption(option model.RunnerOption) (m meaning, value string) {
	key, value := strings.TrimLeft(option.Name, "-"), cmp.Or(option.Value, "true")
	switch {
	case key == "cache" || key == "cache-dir": // which can hold a ready installation
		return meaning{harmless: !r.Untrusted}, value
	case r.Command.Runner == "deno run" && (key == "A" || strings.HasPrefix(key, "allow-") || strings.HasPrefix(key, "deny-")):
		return harmless, value
	case r.Command.Ecosystem == model.EcosystemNPM:
		if positive, negated := strings.CutPrefix(key, "no-"); negated && option.Value == "" {
			key, value = positive, "false"
		}
		return classifyNPMKey(key), value
	}
	key = cmp.Or(map[string]string{"i": "index-url", "p": "python", "f": "find-links"}[key], key)
	return classifyPythonKey(r.pythonPrefix(), strings.ToUpper(strings.ReplaceAll(key, "-", "_")), value), value
}

var (
	// These match the variables that a launcher, its runtime or the system's loader reads. The rest are the server's.
	systemVariable = text.LazyRegexp(`^((LD|DYLD|XDG|BASH_FUNC|VOLTA|ASDF|MISE|PYENV|NODENV)_.*|BASH_ENV|ENV|SHELLOPTS|GCONV_PATH|` +
		`OPENSSL_(CONF|MODULES|ENGINES)|HOME|USERPROFILE|(LOCAL)?APPDATA|PROGRAMDATA|COMSPEC|PATHEXT)$`)
	nodeVariable = text.LazyRegexp(`^((PNPM|YARN|BUN|DENO|COREPACK)_.*|NODE_(OPTIONS|PATH|PRESERVE_SYMLINKS|COMPILE_CACHE)|` +
		`PREFIX|DESTDIR)$`)
	pythonVariable = text.LazyRegexp(`^((UV|PIPX)_.*|PYTHON[A-Z]+|VIRTUAL_ENV|CONDA_PREFIX)$`)

	// harmlessRuntimeSetting matches those of them, as NAME=value, that load no code.
	harmlessRuntimeSetting = text.LazyRegexp(`^(NODE_OPTIONS=(\s*--(max[-_](old|semi)[-_]space[-_]size|max-http-header-size|no-warnings|` +
		`no-deprecation|disable-warning|trace-\w+|enable-source-maps|dns-result-order|use-(system|openssl)-ca|` +
		`(no-)?experimental-(vm-modules|fetch|sqlite))(=\w+)?)*\s*|ENV=\w*|` +
		`PYTHON(UNBUFFERED|IOENCODING|UTF8|DONTWRITEBYTECODE|HASHSEED|FAULTHANDLER|NOUSERSITE)=.*|PYTHONWARNINGS=[\w:,]*)$`)
)

func (r *review) classifyVariable(name, value string) meaning {
	upper, isNPM := strings.ToUpper(name), r.Command.Ecosystem == model.EcosystemNPM
	npmKey, isForNPM := NPMKeyOf(name)
	pythonKey, isForPython := strings.CutPrefix(upper, r.pythonPrefix())
	switch {
	case r.plan.Project.own.steering[name]: // the installer expands the operator's settings with the operator's value
		return meaning{}
	case upper == "PATH":
		return meaning{harmless: !r.Untrusted || r.addsNoFolder(value)}
	case upper == "NPM_CONFIG_CACHE" && isNPM || upper == r.pythonPrefix()+"CACHE_DIR" && !isNPM:
		return meaning{harmless: !r.Untrusted}
	case upper == "HTTP_PROXY" || upper == "HTTPS_PROXY" || upper == "ALL_PROXY":
		if r.Untrusted {
			return meaning{}
		}
		return meaning{variable: name}
	case isNPM && isForNPM && value == "": // npm ignores it
		return harmless
	case isNPM && isForNPM:
		return classifyNPMKey(npmKey)
	case !isNPM && isForPython && name == upper:
		return classifyPythonKey(r.pythonPrefix(), pythonKey, value)
	case !isNPM && isForPython:
		return meaning{} // only Windows reads it
	}
	steers := systemVariable().MatchString(upper) || isNPM && nodeVariable().MatchString(upper) || !isNPM && pythonVariable().MatchString(upper)
	return meaning{harmless: !steers || harmlessRuntimeSetting().MatchString(upper+"="+value)}
}

// addsNoFolder reports whether a search path has only the operator's folders and the system's.
func (r *review) addsNoFolder(path string) bool {
	const system text.WordList = "/bin /sbin /usr/bin /usr/sbin /usr/local/bin /usr/local/sbin /opt/homebrew/bin"
	own := filepath.SplitList(r.Operator.Get("PATH"))
	return !slices.ContainsFunc(filepath.SplitList(path), func(folder string) bool {
		return folder != Withhold("PATH") && !system.Has(folder) && !(filepath.IsAbs(folder) && slices.Contains(own, folder))
	})
}

// checkLauncherPath finds a program that is only named like a launcher, such as ./npx.
func (r *review) checkLauncherPath() {
	path := r.Command.Launcher
	switch {
	case !strings.ContainsAny(path, `/\`):
	case !filepath.IsAbs(path), r.Untrusted && (files.IsWithin(r.Dir, path) || !r.addsNoFolder(filepath.Dir(path))):
		r.plan.Gaps = append(r.plan.Gaps, model.Gap{
			Reason: GapNotInstalled, Location: "command",
			Detail: "the command starts " + withheld().ReplaceAllString(path, "$${$1}") + ", which was not read, and may be any program",
		})
	}
}
