// A command line becomes a scanCommand here: the request for the scan, and what to do with its result.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"mcpvet/internal/external"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/policy"
)

// failNever is above every severity.
const failNever = model.SeverityCritical + 1

// A scanCommand is a parsed command line: the scan, and what to do with its result.
type scanCommand struct {
	request  scanRequest
	format   reportFormat
	report   reportOptions
	out      string
	sarifOut string
	failOn   model.Severity
	login    oauth.Options

	baselineOut, diffPath, policyPath, sinceRef string

	// confinedByDefault means that no flag asked for the sandbox, so the user may waive it where there is none.
	confinedByDefault bool

	argument    string // the bare one, if that is the target
	takesTarget bool   // false for a subcommand, which has no bare argument
	targetFlag  string
	given       map[string]bool // by flag name
}

func newScanCommand(con console) *scanCommand {
	return &scanCommand{
		request: scanRequest{env: con.env, input: con.stdin, timeout: defaultTimeout},
		format:  formatText,
		failOn:  model.SeverityHigh,
		given:   map[string]bool{},
	}
}

func parseCommand(args []string, con console) (*scanCommand, error) {
	cmd := newScanCommand(con)
	cmd.takesTarget = true
	if err := cmd.parseFlags(args, flagGroups); err != nil {
		return nil, err
	}
	if cmd.request.kind == "" && cmd.sinceRef != "" {
		cmd.request.kind, cmd.request.config.paths = targetConfig, []string{"."}
	}
	if cmd.request.kind == "" {
		return nil, errors.New("nothing to scan: give a folder, a file, a URL or npm:NAME, a command after --, or -discover")
	}
	if err := cmd.settleTarget(); err != nil {
		return nil, err
	}
	cmd.confine()
	if err := cmd.checkOutputs(); err != nil {
		return nil, err
	}
	if err := cmd.settle(flagGroups); err != nil {
		return nil, err
	}
	if err := cmd.settleConfinement(con); err != nil {
		return nil, err
	}
	return cmd, cmd.settleLogin(con)
}

// clientSecretVariable keeps the secret out of the process list.
const clientSecretVariable = "MCPVET_OAUTH_CLIENT_SECRET"

func (cmd *scanCommand) settleLogin(con console) error {
	options := cmd.login
	if options.ClientID != "" {
		options.ClientSecret = strings.TrimSpace(con.env.Get(clientSecretVariable))
	}
	if options.Grant == oauth.GrantClientCredentials && options.ClientSecret == "" {
		return errors.New("-oauth-grant client-credentials needs -oauth-client-id, and its secret in " + clientSecretVariable)
	}
	if options.Grant != "" {
		person := &oauth.Person{Env: con.env, Input: con.stdin, Output: con.stderr}
		cmd.request.login = &oauth.Login{Options: options, Timeout: cmd.request.timeout, Person: person}
	}
	return nil
}

// settle finishes the request once every flag is known. It reads the policy and the
// baseline now, so that a fault in them shows before the scan, which may be slow.
func (cmd *scanCommand) settle(groups []flagGroup) error {
	if err := cmd.openRevision(); err != nil {
		return err
	}
	if err := cmd.loadPolicy(); err != nil {
		return err
	}
	if err := cmd.checkConflicts(groups); err != nil {
		return err
	}
	// The shards of one list run on several hosts, yet describe one.
	if req := &cmd.request; req.config.discover && req.machine == "" && !cmd.given["shard"] {
		req.machine, _ = os.Hostname() // without one, the capture has no label
	}
	cmd.request.external.Timeout = external.DefaultTimeout
	if cmd.given["timeout"] {
		cmd.request.external.Timeout = cmd.request.timeout
	}
	switch {
	case cmd.baselineOut != "":
		cmd.request.digests = everyDigest
	case cmd.diffPath != "" || cmd.sinceRef != "" || cmd.format == formatJSON:
		cmd.request.digests = jointDigests
	}
	if err := cmd.loadBaseline(); err != nil {
		return err
	}
	cmd.request.approved.packIfLarge()
	return nil
}

// checkConflicts refuses flags that would silently do nothing. It asks only those that
// were given, so that a policy's defaults can serve for every kind of target.
func (cmd *scanCommand) checkConflicts(groups []flagGroup) error {
	for f := range eachFlag(groups) {
		if !cmd.given[f.name] {
			continue
		}
		for _, c := range f.conflicts {
			if err := c(cmd, f.name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (cmd *scanCommand) loadPolicy() (err error) {
	if cmd.policyPath == "" {
		return nil
	}
	if review := cmd.request.since; review != nil && review.Holds(cmd.policyPath) {
		cmd.request.policy, err = cmd.earlierPolicy()
	} else {
		cmd.request.policy, err = policy.ReadFile(cmd.policyPath, findRule)
	}
	if err != nil {
		return err
	}
	return cmd.applyDefaults(cmd.request.policy.Defaults)
}

// applyDefaults sets the flags that were not given. The others are tried on a
// spare command, so that a fault in the policy does not depend on who reads it.
func (cmd *scanCommand) applyDefaults(defaults []policy.Default) error {
	for _, d := range defaults {
		f, err := findFlag(d.Flag)
		if err != nil {
			return err
		}
		target := cmd
		unfit := cmd.given["json"] || cmd.request.listOnly && d.Value == string(formatSARIF)
		if cmd.given[d.Flag] || d.Flag == "format" && unfit {
			target = &scanCommand{given: map[string]bool{}}
		}
		given := target.given[d.Flag]
		if err := target.apply(f, d.Value, true); err != nil {
			return fmt.Errorf("%s: the default for -%s: %w", d.At, d.Flag, err)
		}
		target.given[d.Flag] = given // a default that does not apply to this target is no usage error
	}
	return nil
}

func (cmd *scanCommand) loadBaseline() (err error) {
	if cmd.diffPath == "" {
		return nil
	}
	cmd.request.approved, err = readEarlier(cmd.diffPath)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w; to approve the server, first run with -baseline in place of -diff", err)
	}
	return err
}
