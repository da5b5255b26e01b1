// Package git reads a repository through the installed git, in a way that runs nothing from the repository.
//
// A repository's configuration can name programs: hooks, filters, a file monitor, a pager, and the transport that
// fetches missing objects. This package uses only commands that read stored objects and the index, which apply no
// filter, and [Command] switches the rest off.
package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// Command prepares git to run in dir. It starts no hook, file monitor, pager or prompt, follows no replacement
// object, and may use no transport. To allow some, append GIT_ALLOW_PROTOCOL to the command's Env.
func Command(ctx context.Context, env model.Environment, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", slices.Concat([]string{
		"--no-pager", "--no-replace-objects", "--no-optional-locks",
		"-c", "core.fsmonitor=false", "-c", "core.hooksPath=" + os.DevNull,
		"-c", "safe.bareRepository=explicit", // a checkout can hold a folder that looks like a repository
	}, args)...)
	// Inside a git hook, these variables would point git away from dir.
	locators := text.WordSet("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX GIT_NAMESPACE GIT_LITERAL_PATHSPECS")
	cmd.Dir, cmd.Env = dir, slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return locators[name]
	})
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
	return cmd
}

// Output runs a command. Its error has the first line of what git said.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout strings.Builder
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("git is not installed, or not on the PATH")
	} else if err != nil {
		said, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return stdout.String(), fmt.Errorf("git: %s", cmp.Or(strings.TrimPrefix(said, "fatal: "), err.Error()))
	}
	return stdout.String(), nil
}

// A Repository is a working tree and its history.
type Repository struct {
	Root    string // absolute, without links, with slashes
	shallow bool
	ctx     context.Context
	env     model.Environment
}

// Open finds the repository that a folder is in.
func Open(ctx context.Context, env model.Environment, folder string) (*Repository, error) {
	out, err := Output(Command(ctx, env, folder, "rev-parse", "--is-shallow-repository", "--show-toplevel"))
	if err != nil {
		return nil, err
	}
	shallow, root, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	return &Repository{Root: filepath.ToSlash(root), shallow: shallow == "true", ctx: ctx, env: env}, nil
}

func (r *Repository) command(args ...string) *exec.Cmd { return Command(r.ctx, r.env, r.Root, args...) }

// Commit returns the id of the commit that ref names. Its error says what to fetch.
func (r *Repository) Commit(ref string) (string, error) {
	id, err := Output(r.command("rev-parse", "--verify", "--quiet", "--end-of-options", ref+"^{commit}"))
	if err == nil && !strings.HasPrefix(ref, "^") {
		return strings.TrimSpace(id), nil
	}
	const inActions = "; in GitHub Actions, give actions/checkout fetch-depth: 0"
	name, isRelative := ref, strings.ContainsAny(ref, "~^")
	branch := strings.TrimPrefix(name, "origin/")
	fetch := fmt.Sprintf("origin %s:refs/remotes/origin/%s", branch, branch)
	if len(ref) >= 40 && strings.Trim(ref, "0123456789abcdef") == "" {
		fetch = "origin " + ref
	} else {
		name = "origin/" + branch
	}
	switch {
	case r.shallow && isRelative:
		return "", fmt.Errorf("this shallow clone lacks %s; fetch more history with: git fetch --unshallow"+inActions, ref)
	case r.shallow:
		return "", fmt.Errorf("this shallow clone lacks %s; fetch it with: git fetch --depth=1 %s, and compare with %s"+inActions,
			ref, fetch, name)
	case isRelative || ref == "HEAD":
		return "", fmt.Errorf("%s names no commit of this repository", ref)
	}
	return "", fmt.Errorf("%s names no commit of this repository; if the remote has it, run: git fetch %s, and compare with %s",
		ref, fetch, name)
}

// Submodules returns the commit that the index has for each submodule, by its path from the root.
func (r *Repository) Submodules() (map[string]string, error) {
	out, err := Output(r.command("ls-files", "--stage", "-z"))
	commits := map[string]string{}
	for line := range strings.SplitSeq(out, "\x00") {
		if rest, ok := strings.CutPrefix(line, submoduleMode+" "); ok {
			_, name, _ := strings.Cut(rest, "\t")
			commits[name], _, _ = strings.Cut(rest, " ")
		}
	}
	return commits, err
}
