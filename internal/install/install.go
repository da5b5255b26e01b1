// Package install puts a package and its dependencies in a scratch folder, and runs none of their code.
//
// The work is done by the operator's own npm, uv or pip, so that their registries, credentials and proxies apply
// and versions are chosen as they will be for real. No option of npm or pip keeps every release of them from running
// a dependency that comes from git, a URL or a folder. So each runs with a guard loaded into it (guard.cjs,
// guard.py), which leaves such dependencies out and takes away its means of starting a program. uv needs none.
// Whatever is left out is a gap. The launcher package decides which settings of the command reach the installer.
package install

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/files"
	"mcpvet/internal/launcher"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

// A Request says what to install, and from where.
type Request struct {
	launcher.Launch
	Registry string // comes before every setting
	CACert   string // a PEM file
	Secrets  *redact.Redactor
	Progress func(doing string)
}

// A Tree is an installation. The caller must call Remove.
type Tree struct {
	packages.Installation
	Scratch    string // holds all of it
	Installer  string // "npm", "uv" or "pip"
	Gaps       []model.Gap
	Registries []launcher.Registry // that the command or its project chooses

	// Start is the command that starts the server, and Programs the folder that it expects first in its PATH.
	Start    []string
	Programs string
	// StartError says why there is no such command.
	StartError error
	// StandIns is the value of NODE_OPTIONS with which a server gets an empty stand-in for each native module that an
	// install script would have built. It is empty for Python, whose wheels come built.
	StandIns string

	removals sync.WaitGroup // of the installer's cache, which need not hold up the listing
}

// An installer is one run of [Install].
type installer struct {
	Request
	plan *launcher.Plan
	tree *Tree
	env  model.Environment
}

// Install returns an error if the server's own package cannot be had. It then leaves nothing behind.
func Install(ctx context.Context, req Request) (*Tree, error) {
	scratch, err := os.MkdirTemp("", "mcpvet-fetch-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder: %w", err)
	}
	plan := launcher.Review(req.Launch)
	in := &installer{Request: req, plan: plan, tree: &Tree{Scratch: scratch, Gaps: plan.Gaps, Registries: plan.Registries}}
	if err := in.install(ctx); err != nil {
		in.tree.Remove()
		return nil, errors.New(in.tree.Unplaced(in.explain(err)) + in.withheldAdvice())
	}
	return in.tree, nil
}

func (in *installer) install(ctx context.Context) (err error) {
	in.tree.Scratch, err = filepath.EvalSymlinks(in.tree.Scratch)
	if err != nil {
		return err
	}
	// The installer's cache and settings lie apart from the tree, which the server may read.
	work := in.path("work")
	if err := errors.Join(os.Mkdir(work, 0o700), os.Mkdir(in.path("tree"), 0o700)); err != nil {
		return err
	}
	defer in.tree.removals.Go(func() { os.RemoveAll(work) })
	in.env = slices.Concat(in.Operator, model.Environment{"TMPDIR=" + work, "TMP=" + work, "TEMP=" + work, "NO_COLOR=1"})

	ctx, cancel := context.WithCancelCause(ctx)
	doing := "installing " + in.Secrets.HideAll(in.Command.Specs[0]) // now, since the installation learns more secrets
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		in.watchSize(ctx, doing, cancel)
	}()
	defer func() {
		cancel(nil)
		<-watched
	}()
	if in.Command.Ecosystem == model.EcosystemPyPI {
		return in.installPython(ctx)
	}
	return in.installNPM(ctx)
}

// withheldAdvice names what a failed installation was not given, since that may be the cause.
func (in *installer) withheldAdvice() (advice string) {
	for _, gap := range in.plan.Gaps {
		advice += "\n" + gap.Detail
	}
	if in.plan.Project.WithheldLogin {
		advice += "\nthe project's .npmrc may not use your variables; put the registry's credential in your own ~/.npmrc"
	}
	return advice
}

// Remove returns when nothing is left. One by one, the removals would take a third as long as the installation.
func (t *Tree) Remove() {
	const workers = 8 // they mostly wait for the disk
	model.InParallel(len(t.Dependencies), workers, func(i int) {
		if folder := t.Dependencies[i].Dir; files.IsWithin(t.Scratch, folder) {
			os.RemoveAll(folder)
		}
	})
	t.removals.Wait()
	os.RemoveAll(t.Scratch)
}

// Unplaced replaces the scratch folder's random name in a message with "(fetched)", so that reports are repeatable.
func (t *Tree) Unplaced(message string) string {
	return strings.NewReplacer(filepath.Join(t.Scratch, "tree"), "(fetched)", t.Scratch, "(fetched)").Replace(message)
}

func (in *installer) path(names ...string) string {
	return filepath.Join(append([]string{in.tree.Scratch}, names...)...)
}

// watchSize reports how far the download is, and stops one that would fill the disk.
func (in *installer) watchSize(ctx context.Context, doing string, stop context.CancelCauseFunc) {
	in.Progress(doing)
	for !sandbox.ClosedWithin(ctx.Done(), 2*time.Second) {
		var count, size int64
		for folder := range (files.Walker{List: os.ReadDir}).Walk(in.tree.Scratch) {
			if ctx.Err() != nil {
				return
			}
			for _, entry := range folder.Entries {
				if info, err := entry.Info(); err == nil { // an error means that the installer has moved the file
					count, size = count+1, size+info.Size()
				}
			}
		}
		if size > limits.InstalledBytes || count > limits.InstalledFiles {
			stop(fmt.Errorf("the installation passed the limit of %d MB or %d files",
				limits.InstalledBytes>>20, limits.InstalledFiles))
		}
		in.Progress(fmt.Sprintf("%s, %d MB", doing, size>>20))
	}
}

// has reports whether the operator has a program.
func (in *installer) has(program string) bool {
	_, err := sandbox.ProcessSpec{Command: []string{program}, Env: in.Operator}.FindProgram()
	return err == nil
}

// A failure is the error for a program that exited with a non-zero status.
type failure struct {
	program string
	stderr  string // the end of it, on one line
}

func (f *failure) Error() string { return f.program + " failed: " + f.stderr }

// run runs one of the operator's programs, and returns its standard output.
func (in *installer) run(ctx context.Context, command ...string) (string, error) {
	p, err := sandbox.StartProcess(sandbox.ProcessSpec{Command: command, Env: in.env, Dir: in.workingFolder()})
	if err != nil {
		return "", err
	}
	defer p.Stop()
	defer context.AfterFunc(ctx, p.Stop)()
	p.Stdin.Close() // nobody is there to answer a question
	output, err := io.ReadAll(io.LimitReader(p.Stdout, limits.InstallerBytes+1))
	if len(output) > limits.InstallerBytes {
		return "", fmt.Errorf("%s printed more than the limit of %d MB", command[0], limits.InstallerBytes>>20)
	}
	select {
	case <-p.Exited:
	case <-ctx.Done():
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case p.ExitErr != nil:
		return "", &failure{filepath.Base(command[0]), in.summarizeStderr(p.LastWords())}
	}
	return string(output), err
}

// summarizeStderr makes one line of an installer's stderr, without secrets.
func (in *installer) summarizeStderr(stderr string) string {
	stderr = strings.TrimSpace(in.Secrets.HideAll(stderr))
	if strings.Contains(stderr, "Traceback (most recent call last)") { // which ends with the cause
		stderr = stderr[strings.LastIndexByte(stderr, '\n')+1:]
	}
	var words []string
	for line := range strings.Lines(stderr) {
		if !strings.Contains(line, "A complete log") && !strings.Contains(line, "Log files were not written") {
			words = append(words, strings.Fields(strings.TrimPrefix(line, "npm error"))...)
		}
	}
	return text.Clip(strings.Join(words, " "), 1500)
}

// guardMark starts a line on which a guard names a dependency that it left out, or reports that it was loaded.
const guardMark = "mcpvet-guard "

// recordRefusals makes gaps of what a guard printed.
func (in *installer) recordRefusals(output string) {
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(output))) {
		message, fromGuard := strings.CutPrefix(line, guardMark)
		refusal, err := document.ParseJSON(message)
		if fromGuard && err == nil && refusal.Get("name").Present() {
			in.refuse(refusal.Get("name").Str(), fmt.Sprintf("%s wants it from %s, %s", refusal.Get("by").Str(),
				new(redact.Redactor).HideInURL(refusal.Get("from").Str()), notFromRegistry))
		}
	}
}

const notFromRegistry = "which is no registry, and installing from there can run code"

func (in *installer) refuse(name, why string) {
	in.tree.Gaps = append(in.tree.Gaps, model.Gap{
		Reason: launcher.GapNotInstalled, Location: name, Detail: name + " was not installed or read: " + why,
	})
}

// reportOwnCopy records that the launcher may prefer a copy that is installed on this machine.
func (in *installer) reportOwnCopy(path string) {
	in.tree.Gaps = append(in.tree.Gaps, model.Gap{
		Reason: launcher.GapNotInstalled, Location: files.DisplayPath(path),
		Detail: "on this machine the command may run this installed copy, which was not read; a fresh installation was",
	})
}

// set gives the installer a setting through its environment, which keeps a password out of the process list.
// It replaces every spelling of the setting.
func (in *installer) set(variable, value string) {
	key, isForNPM := launcher.NPMKeyOf(variable)
	in.env = slices.DeleteFunc(in.env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		other, _ := launcher.NPMKeyOf(name)
		return name == variable || isForNPM && other == key
	})
	in.env = append(in.env, variable+"="+value)
	for _, address := range strings.Fields(value) {
		if strings.Contains(address, "://") {
			in.Secrets.HideInURL(launcher.WithoutIndexName(address))
		}
	}
}

// useGivenRegistry applies the request's registry. One that the command chooses is then not asked.
func (in *installer) useGivenRegistry(variables ...string) {
	if in.Registry == "" {
		return
	}
	for _, name := range variables {
		in.set(name, in.Registry)
	}
	for _, chosen := range in.plan.Registries {
		if strings.TrimRight(chosen.Address, "/") != strings.TrimRight(in.Registry, "/") {
			in.tree.Gaps = append(in.tree.Gaps, model.Gap{
				Reason: launcher.GapNotInstalled, Location: "registry",
				Detail: "-registry came before " + chosen.From + ", so the command may run other code than was read",
			})
		}
	}
}

// workingFolder is where installers run: the root, which has no parent whose files could configure them.
// The scratch folder will not do, since anyone can write to the one above it.
func (in *installer) workingFolder() string {
	return filepath.VolumeName(in.tree.Scratch) + string(filepath.Separator)
}

// trustCertificate points variables at the request's PEM file, if it has one.
func (in *installer) trustCertificate(variables ...string) {
	if path, err := filepath.Abs(in.CACert); err == nil && in.CACert != "" {
		for _, name := range variables {
			in.env = append(in.env, name+"="+path)
		}
	}
}

// notInRegistry is the error for a server that is not a registry's package.
func notInRegistry(spec string) error {
	if launcher.RefersToVariable(spec) {
		return fmt.Errorf("the package %s is named by a variable, and yours are not put into a download for an entry that is "+
			"not your own; give the value with -server NAME -env VARIABLE=value", launcher.Shown(spec))
	}
	return fmt.Errorf("%s is not a package of a registry, and installing anything else can run its code; "+
		"to read its code, give mcpvet its repository, folder or archive as the target (as -source or -package do)", new(redact.Redactor).HideInURL(spec))
}

// filesBelow lists the regular files in a folder, by their paths within it. Links are not followed.
func filesBelow(folder string, skips func(subfolder string) bool) (names []string, err error) {
	walker := files.Walker{
		List:  files.ListerOf(os.DirFS(folder)),
		Enter: func(name string, _ fs.DirEntry, byDefault bool) bool { return byDefault && !skips(name) },
	}
	for dir := range walker.Walk(".") {
		if dir.Err != nil {
			return names, dir.Err
		}
		for _, entry := range dir.Entries {
			if entry.Type().IsRegular() {
				names = append(names, dir.PathOf(entry))
			}
		}
	}
	slices.SortFunc(names, files.ComparePaths)
	return names, nil
}
