package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// approvalOptions are the files that -baseline, -diff and -policy name.
type approvalOptions struct {
	baselineOut, diffPath, policyPath string
}

var approvalFlags = []cliFlag{
	{name: "baseline", value: "FILE", help: "approve: record what the target offers in FILE", set: func(c *scanCommand, path string) error {
		if path == "-" {
			return errors.New("needs the name of a file; standard output carries the report")
		}
		c.baselineOut = path
		return checkWritable(path)
	}},
	{name: "diff", value: "FILE", help: "report drift from this baseline, and set aside what it approved", set: stringSetter(func(c *scanCommand) *string { return &c.diffPath })},
	{name: "policy", value: "FILE", help: "accepted findings, severities, custom rules and defaults", set: stringSetter(func(c *scanCommand) *string { return &c.policyPath })},
	{name: "shadow", help: "report only what lies between the servers of -shadow-dir", set: func(*scanCommand, string) error { return nil }},
	{name: "shadow-dir", value: "DIR", help: "the target of -shadow: a folder of baselines or other saved JSON", set: pathSetter("-shadow-dir", targetShadow)},
}

// loadApprovals reads the policy and the baseline before the scan, which may be slow.
func (cmd *scanCommand) loadApprovals() (err error) {
	if err := cmd.validateApprovals(); err != nil {
		return err
	}
	if cmd.policyPath != "" {
		if cmd.request.policy, err = readPolicyFile(cmd.policyPath, findRule); err != nil {
			return err
		}
		if err := cmd.applyDefaults(cmd.request.policy.defaults); err != nil {
			return err
		}
	}
	if cmd.diffPath != "" {
		cmd.request.approved, err = readBaselineFile(cmd.diffPath)
		if errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("%w; to approve the server, first run with -baseline in place of -diff", err)
		}
	}
	return err
}

func (cmd *scanCommand) validateApprovals() error {
	req := &cmd.request
	switch {
	case cmd.given["shadow"] && req.kind != targetShadow:
		return errors.New("-shadow needs -shadow-dir DIR as its target; any other scan of several servers compares them anyway")
	case req.kind == targetShadow && (cmd.baselineOut != "" || cmd.diffPath != "" || req.listOnly):
		return errors.New("-shadow-dir only compares servers; for -baseline, -diff or -list, give the folder to -static")
	case req.listOnly && cmd.diffPath != "":
		return errors.New("-list checks nothing, so it cannot report drift; leave out -list or -diff")
	case req.listOnly && cmd.sarifOut != "":
		return errors.New("-list checks nothing, so its SARIF would look like a clean scan")
	}
	return nil
}

// applyDefaults sets the flags that were not given. The others are tried on a
// spare command, so that a fault in the policy does not depend on who reads it.
func (cmd *scanCommand) applyDefaults(defaults []policyDefault) error {
	for _, d := range defaults {
		f, err := findFlag(d.flag)
		if err != nil {
			return err
		}
		target := cmd
		if cmd.given[d.flag] || d.flag == "format" && (cmd.given["json"] || cmd.request.listOnly && d.value == string(formatSARIF)) {
			target = &scanCommand{given: map[string]bool{}}
		}
		given := target.given[d.flag]
		if err := target.apply(f, d.value, true); err != nil {
			return fmt.Errorf("%s: the default for -%s: %w", d.at, d.flag, err)
		}
		target.given[d.flag] = given // a default that does not apply to this target is no usage error
	}
	return nil
}

// approve writes the baseline, or says why not. outcome is the scan's exit code so far.
func (cmd *scanCommand) approve(result *scanResult, outcome exitCode, stderr io.Writer) error {
	path := cmd.baselineOut
	note := func(format string, args ...any) {
		fmt.Fprintln(stderr, "mcpvet: "+visible(fmt.Sprintf(format, args...)))
	}
	if outcome != exitClean && isSameFile(path, cmd.diffPath) {
		note("%s is left as it was, since the scan did not pass; to approve the changes, run with -baseline and without -diff", path)
		return nil
	}
	// A file that cannot be read is replaced, which is how a damaged baseline is mended.
	var previous *baseline
	var err error
	if isSameFile(path, cmd.diffPath) {
		previous = cmd.request.approved
	} else if isRegularFile(path) {
		if previous, err = readBaselineFile(path); errors.Is(err, errNewerBaseline) {
			return err
		}
	}
	b, err := baselineOf(result, previous)
	if err != nil {
		note("%s is not written: %v", path, err)
		return nil
	}
	if err := writeFileAtomic(path, b.write); err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	note("wrote the baseline %s, of %s; later scans compare with it through -diff", path, plural(len(b.servers), "server"))
	lasting := 0
	for _, f := range result.allFindings() {
		if f.Severity >= cmd.failOn && !isApprovable(f) && !isDrift(f) {
			lasting++
		}
	}
	if lasting > 0 {
		note("%s will still fail those scans: a baseline accepts no threat, data flow, advisory or confirmed finding", plural(lasting, "finding"))
	}
	return nil
}
