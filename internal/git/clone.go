package git

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"mcpvet/internal/files"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
)

// A Clone is one commit of a remote repository, checked out in a temporary folder.
type Clone struct {
	Root   string // absolute, without links
	Path   string // the part of it that was asked for; also absolute
	Commit string
	Gaps   []model.Gap // submodules, and links that lead out of the clone

	ctx     context.Context
	env     model.Environment
	scratch string
}

// A RemoteError is a failure to get an answer from the remote repository. git does not tell an outage from a
// repository that is missing or private.
type RemoteError struct{ error }

// ShallowClone fetches one commit and checks it out as it is stored: no hook, filter or submodule runs.
// refAndPath is a branch, tag or commit, and then a path in it; if it is empty, all of the default branch is taken.
// The operator's own credential helpers and proxies apply. The caller must call Remove.
func ShallowClone(ctx context.Context, env model.Environment, address, name, refAndPath string) (*Clone, error) {
	scratch, err := os.MkdirTemp("", "mcpvet-")
	if err != nil {
		return nil, err
	}
	if !filepath.IsLocal(name) || strings.HasPrefix(name, ".") {
		name = "repository"
	}
	c := &Clone{ctx: ctx, env: env, scratch: scratch, Root: filepath.Join(files.RealPath(scratch), name)}
	if err := c.fill(address, refAndPath); err != nil {
		c.Remove()
		return nil, cmp.Or(context.Cause(ctx), err) // git that was stopped says only that it was killed
	}
	return c, nil
}

// Remove deletes the clone.
func (c *Clone) Remove() { os.RemoveAll(c.scratch) }

func (c *Clone) run(args ...string) (string, error) {
	cmd := Command(c.ctx, c.env, c.Root, append([]string{"-c", "gc.auto=0", "-c", "maintenance.auto=false"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_ALLOW_PROTOCOL=https:http:ssh:git:file")
	cmd.WaitDelay = time.Second // a transport's helper may outlive git, and hold its pipes
	return Output(cmd)
}

func (c *Clone) fill(address, refAndPath string) error {
	if err := os.Mkdir(c.Root, 0o700); err != nil {
		return err
	}
	if _, err := c.run("init", "--quiet", "--template="); err != nil {
		return err
	}
	// This file overrules the repository's .gitattributes, which could name a filter of the operator's configuration.
	info := filepath.Join(c.Root, ".git", "info")
	const asStored = "* -filter -text -eol -ident -working-tree-encoding\n"
	if err := errors.Join(os.MkdirAll(info, 0o700), os.WriteFile(filepath.Join(info, "attributes"), []byte(asStored), 0o600)); err != nil {
		return err
	}
	ref, inner, err := c.splitRef(address, refAndPath)
	if err != nil {
		return err
	}
	if _, err := c.run("fetch", "--quiet", "--depth=1", "--no-tags", "--no-recurse-submodules", "--", address, ref); err != nil {
		return RemoteError{err}
	}
	commit, err := c.run("rev-parse", "--verify", "FETCH_HEAD^{commit}")
	if err != nil {
		return err
	}
	c.Commit, c.Path = strings.TrimSpace(commit), filepath.Join(c.Root, inner)
	links, err := c.survey()
	if err != nil {
		return err
	}
	if _, err := c.run("checkout", "--quiet", "--detach", "--no-recurse-submodules", c.Commit); err != nil {
		return err
	}
	c.removeOuterLinks(links)
	if _, err := os.Stat(c.Path); err != nil || !files.IsWithin(c.Root, files.RealPath(c.Path)) {
		return fmt.Errorf("the repository has no %s", inner)
	}
	return nil
}

// splitRef finds the branch or tag that refAndPath starts with. Failing that, its first part must be a commit.
func (c *Clone) splitRef(address, refAndPath string) (ref, inner string, err error) {
	first, rest, _ := strings.Cut(refAndPath, "/")
	switch {
	case first == "" || first == "HEAD":
		return "HEAD", rest, nil
	case len(first) >= 40 && strings.Trim(first, "0123456789abcdef") == "":
		return first, rest, nil
	}
	listed, err := c.run("ls-remote", "--heads", "--tags", "--refs", "--", address)
	if err != nil {
		return "", "", RemoteError{err}
	}
	for line := range strings.Lines(listed) {
		_, full, _ := strings.Cut(strings.TrimSpace(line), "\t")
		name := strings.TrimPrefix(strings.TrimPrefix(full, "refs/heads/"), "refs/tags/")
		if after, ok := strings.CutPrefix(refAndPath+"/", name+"/"); ok && strings.HasPrefix(full, "refs/") {
			return full, strings.TrimSuffix(after, "/"), nil
		}
	}
	return "", "", fmt.Errorf("the repository has no branch or tag %s; a commit needs its full id", first)
}

// survey returns the commit's links, and notes its submodules. It refuses a tree past the limits before anything is
// written, since a few small objects can stand for billions of files.
func (c *Clone) survey() (links []string, err error) {
	cmd := Command(c.ctx, c.env, c.Root, "ls-tree", "-r", "-t", "-l", "-z", c.Commit)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var bytes int64
	entries := bufio.NewReader(out)
	for count := 0; count <= limits.InstalledFiles && bytes <= limits.InstalledBytes; count++ {
		entry, err := entries.ReadString(0) // "MODE TYPE ID SIZE\tPATH"
		if err != nil {
			return links, cmd.Wait()
		}
		facts, name, _ := strings.Cut(strings.TrimSuffix(entry, "\x00"), "\t")
		size, _ := strconv.ParseInt(facts[strings.LastIndexByte(facts, ' ')+1:], 10, 64)
		bytes += size
		if strings.HasPrefix(facts, "120000") {
			links = append(links, name)
		} else if strings.HasPrefix(facts, submoduleMode) {
			c.addGap(name, "a submodule, which is not cloned; scan its own repository")
		}
	}
	cmd.Process.Kill()
	cmd.Wait()
	return nil, fmt.Errorf("the repository passes the limit of %d files or %d MB", limits.InstalledFiles, limits.InstalledBytes>>20)
}

// removeOuterLinks keeps a repository from having the operator's files read, and quoted, as its own.
func (c *Clone) removeOuterLinks(links []string) {
	var outer []string
	for _, name := range links {
		if target, err := filepath.EvalSymlinks(filepath.Join(c.Root, name)); err == nil && !files.IsWithin(c.Root, target) {
			outer = append(outer, name)
		}
	}
	root, err := os.OpenRoot(c.Root) // so that no removal passes through a link
	if err != nil {
		return
	}
	defer root.Close()
	for _, name := range outer {
		root.Remove(name)
		c.addGap(name, "a link that leads out of the repository, and was not followed")
	}
}

func (c *Clone) addGap(name, detail string) {
	if files.IsWithin(c.Path, filepath.Join(c.Root, name)) {
		c.Gaps = append(c.Gaps, model.Gap{Reason: model.GapUnreadable, Location: name, Detail: detail})
	}
}
