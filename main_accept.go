package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"mcpvet/internal/policy"
	"mcpvet/internal/text"
)

const acceptUsage = `Usage: mcpvet accept FINGERPRINT -policy FILE -reason TEXT [-expires DATE]

Adds an entry to the policy's "accept", and leaves the rest of the file as it is. A missing file is created.
A text report shows each finding's fingerprint after a #. DATE is the last day, such as 2031-03-25.
`

// runAccept is the subcommand "mcpvet accept".
func runAccept(ctx context.Context, args []string, con console) exitCode {
	var a policy.Entry
	var path string
	flags := flag.NewFlagSet("accept", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&path, "policy", "", "")
	flags.StringVar(&a.Reason, "reason", "", "")
	flags.StringVar(&a.Expires, "expires", "", "")
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		a.Fingerprint = strings.ToLower(strings.TrimPrefix(flags.Arg(0), "#"))
		err = flags.Parse(flags.Args()[1:])
	}
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Fprint(con.stdout, acceptUsage)
		return exitClean
	case err != nil:
	case a.Fingerprint == "" || path == "" || strings.TrimSpace(a.Reason) == "" || flags.NArg() > 0:
		err = errors.New("accept takes one fingerprint, without the #, and needs -policy FILE and -reason TEXT")
	default:
		err = a.Validate(time.Now())
	}
	if err != nil {
		return con.fail(fmt.Errorf("%w\nsee mcpvet accept -help", err))
	}
	if err := policy.Add(ctx, path, a, findRule); err != nil {
		return con.fail(err)
	}
	fmt.Fprintln(con.stderr, text.Visible(fmt.Sprintf("mcpvet: %s now accepts %s", path, a.Fingerprint)))
	return exitClean
}
