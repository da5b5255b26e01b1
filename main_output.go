// The files that a scan writes.

package main

import (
	"context"
	"fmt"
	"io"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// deliver writes the report to standard output, or to -out with a summary on standard error.
func (cmd *scanCommand) deliver(result *model.ScanResult, con console) error {
	if err := cmd.checkOutputs(); err != nil {
		return err
	}
	options := cmd.report
	options.nextCommand = cmd.nextCommand(result)
	if cmd.sarifOut != "" && result.Status != model.StatusError {
		write := func(w io.Writer) error { return writeReport(w, result, formatSARIF, options) }
		if err := files.WriteAtomic(cmd.sarifOut, write); err != nil {
			return fmt.Errorf("cannot write the SARIF: %w", err)
		}
	}
	if cmd.out == "" {
		options.colour = con.wantsColour(con.stdout)
		return writeReport(con.stdout, result, cmd.format, options)
	}
	err := files.WriteAtomic(cmd.out, func(w io.Writer) error { return writeReport(w, result, cmd.format, options) })
	if err != nil {
		return fmt.Errorf("cannot write the report: %w", err)
	}
	options.colour = con.wantsColour(con.stderr)
	return writeReport(con.stderr, result, formatSummary, options)
}

// approve writes the baseline, or says why not. outcome is the scan's exit code so far.
func (cmd *scanCommand) approve(ctx context.Context, result *model.ScanResult, outcome exitCode, stderr io.Writer) error {
	path := cmd.baselineOut
	note := func(format string, args ...any) {
		fmt.Fprintln(stderr, "mcpvet: "+text.Visible(fmt.Sprintf(format, args...)))
	}
	if outcome != exitClean && isSameFile(path, cmd.diffPath) {
		note("%s is left as it was, since the scan did not pass; "+
			"to approve the changes, run with -baseline and without -diff", path)
		return nil
	}
	if result.HoldsUnapproved && isSameFile(path, cmd.diffPath) {
		note("%s is left as it was, since it never held some of what this scan saw; "+
			"to approve that, review it and run with -baseline and without -diff", path)
		return nil
	}
	unlock, err := files.Lock(ctx, path)
	if err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	defer unlock()
	previous, err := baselineToReplace(path, result) // only now, since another run may have written it
	if err != nil {
		return err
	}
	b, err := baselineOf(result, previous)
	if err != nil {
		note("%s is not written: %v", path, err)
		return nil
	}
	if err := files.WriteAtomic(path, b.write); err != nil {
		return fmt.Errorf("cannot write the baseline: %w", err)
	}
	note("wrote the baseline %s, of %s; later scans compare with it through -diff",
		path, b.contents())
	if dropped := b.dropped(previous); result.Several && len(dropped) > 0 {
		note("it no longer holds %s, which this scan did not find", text.FirstFew(dropped))
	}
	cmd.showGuardEntries(result, b, stderr)
	lasting := 0
	for _, f := range result.AllFindings() {
		if f.Severity >= cmd.failOn && !model.IsApprovable(f) && !model.IsDrift(f) {
			lasting++
		}
	}
	if lasting > 0 {
		note("%s will still fail those scans: "+
			"a baseline accepts no threat, data flow, advisory or confirmed finding", text.Plural(lasting, "finding"))
	}
	return nil
}
