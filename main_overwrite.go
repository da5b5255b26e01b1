// No output destroys a file: each replaces only what an earlier run wrote in its place.

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/text"
)

// An output is a file that a flag names for writing.
type output struct {
	flag, path string
	others     []string // the other outputs, and the inputs that only it must spare
	// isEarlier reports whether a file that is there already is of the output's own kind, by its two ends.
	isEarlier func(head, tail string) bool
	kind      string
}

// checkOutputs runs before the scan, which may be slow, and again before anything is written.
// Only -baseline may replace -diff, and baselineToReplace decides what else it may.
func (cmd *scanCommand) checkOutputs() error {
	req := &cmd.request
	inputs := slices.Concat([]string{req.path, cmd.policyPath}, req.config.paths, req.external.YARAFiles)
	if cmd.report.anchor != nil {
		inputs = append(inputs, cmd.report.anchor.Name)
	}
	for _, o := range []output{
		{flag: "-baseline", path: cmd.baselineOut},
		{"-out", cmd.out, []string{cmd.diffPath, cmd.baselineOut}, isOwnReport, "a report of mcpvet's"},
		{"-sarif-out", cmd.sarifOut, []string{cmd.diffPath, cmd.baselineOut, cmd.out}, isOwnReport, "a report of mcpvet's"},
		{"-save-token", req.tokenFile, []string{cmd.diffPath, cmd.baselineOut, cmd.out, cmd.sarifOut}, isSavedToken, "a saved token"},
	} {
		if o.path == "" {
			continue
		}
		if err := o.check(inputs); err != nil {
			return err
		}
		if folder := cmd.folderOfCaptures(o.path); folder != "" {
			return fmt.Errorf("%s would overwrite %s, which this scan reads as a part of %s", o.flag, o.path, folder)
		}
	}
	return nil
}

func (o output) check(inputs []string) error {
	for _, other := range slices.Concat(inputs, o.others) {
		if other != "" && other != "-" && isSameFile(other, o.path) {
			return fmt.Errorf("%s would overwrite %s, which this scan also uses", o.flag, other)
		}
	}
	if err := files.CheckOutput(o.path, inputs...); err != nil {
		return fmt.Errorf("%s: %w", o.flag, err)
	}
	head, tail, err := files.Ends(o.path)
	if err == nil && head != "" && o.isEarlier != nil && !o.isEarlier(head, tail) {
		return fmt.Errorf("%s would overwrite %s, which is not %s; name another file, or remove that one first", o.flag, o.path, o.kind)
	}
	return err
}

// folderOfCaptures returns the folder of saved reports through which the scan would read a file, or "".
func (cmd *scanCommand) folderOfCaptures(path string) string {
	folders := []string{cmd.diffPath}
	if kind := cmd.request.kind; kind == targetStatic || kind == targetShadow {
		folders = append(folders, cmd.request.path)
	}
	for _, folder := range folders {
		if folder != "" && strings.EqualFold(filepath.Ext(path), ".json") && files.IsRegular(path) &&
			!files.IsRegular(folder) && files.IsWithin(files.RealPath(folder), files.RealPath(path)) {
			return folder
		}
	}
	return ""
}

// isSameFile also knows two spellings of a file that does not exist yet.
func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil && errB != nil {
		return filepath.Base(a) == filepath.Base(b) && files.RealPath(filepath.Dir(a)) == files.RealPath(filepath.Dir(b))
	}
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

var savedToken = text.LazyRegexp(`^Authorization: Bearer \S*\s*$`)

func isSavedToken(head, _ string) bool { return savedToken().MatchString(head) }
