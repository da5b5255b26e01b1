// Puts an installer's failure in plain words, with the ways out.

package install

import (
	"errors"

	"mcpvet/internal/text"
)

var (
	unreachable = text.LazyRegexp(`(?i)EAI_AGAIN|ENOTFOUND|ENETUNREACH|ECONNREFUSED|ETIMEDOUT|dns error|name resolution|` +
		`connection refused|NewConnectionError|error sending request`)
	refusesLogin  = text.LazyRegexp(`\bE40[13]\b|\b40[13] (?:Unauthorized|Forbidden)`)
	absentFromNPM = text.LazyRegexp(`'(\S+)' is not in this registry|No matching version found for (\S+)\.(?: |$)`)
)

// explain puts the cause before the installer's own words, which name the registry.
func (in *installer) explain(err error) string {
	var failed *failure
	if !errors.As(err, &failed) {
		return err.Error()
	}
	var why, remedy string
	switch absent := absentFromNPM().FindStringSubmatch(failed.stderr); {
	case unreachable().MatchString(failed.stderr):
		why = "the registry cannot be reached"
		remedy = "-registry URL for a mirror; or carry the archive here (npm pack, pip download), and give mcpvet the file"
	case refusesLogin().MatchString(failed.stderr):
		why, remedy = "the registry refuses you", "putting its credential in your own ~/.npmrc, uv.toml or .netrc"
	case absent == nil:
		return err.Error()
	case packageNameIn(absent[1]+absent[2]) == packageNameIn(in.Command.Specs[0]):
		why, remedy = "the registry has no such package or version", "another spelling, or -registry URL if it is private"
	default:
		why = "the registry lacks its dependency " + absent[1] + absent[2] + ", so the command would fail too"
		remedy = "-registry URL; or -package npm:" + in.Secrets.HideAll(in.Command.Specs[0]) + ", which reads the package alone"
	}
	return why + "; " + err.Error() + "\ntry: " + remedy
}

// packageNameIn drops the version or range from an npm spec.
func packageNameIn(spec string) string {
	if m := npmSpec().FindStringSubmatch(spec); m != nil {
		return m[1]
	}
	return spec
}
