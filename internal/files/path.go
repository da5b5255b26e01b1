package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Error puts the path in front of err, once.
func Error(path string, err error) error { return fmt.Errorf("%s: %w", path, Cause(err)) }

// Cause is err without the path that package os puts in it.
func Cause(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

// temporaryRoots are the folders that ShowFrom was given.
var temporaryRoots sync.Map

// ShowFrom makes DisplayPath name the files in a temporary folder from that folder, until undo is called.
// Its own path would mean nothing to a reader, and would differ in each run.
func ShowFrom(folder string) (undo func()) {
	temporaryRoots.Store(folder, true)
	return func() { temporaryRoots.Delete(folder) }
}

// DisplayPath gives path with forward slashes, relative to the working folder if it lies inside.
func DisplayPath(path string) string {
	for root := range temporaryRoots.Range {
		if rel, err := filepath.Rel(root.(string), path); err == nil && filepath.IsLocal(rel) {
			return filepath.ToSlash(rel)
		}
	}
	if filepath.IsAbs(path) {
		if rel, err := filepath.Rel(workDir(), path); err == nil && filepath.IsLocal(rel) {
			path = rel
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}

// workDirs holds the working folder for each value of $PWD, which changes with it. os.Getwd takes two system calls.
var workDirs sync.Map

// workDir returns "" if the working folder is unknown.
func workDir() string {
	pwd := os.Getenv("PWD")
	if known, ok := workDirs.Load(pwd); ok {
		return known.(string)
	}
	dir, _ := os.Getwd()
	if dir == pwd {
		workDirs.Store(pwd, dir)
	}
	return dir
}

func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// IsWithin reports whether path is dir or lies below it.
func IsWithin(dir, path string) bool {
	rel, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rel)
}

// RealPath is absolute and free of links, as far as the file exists.
func RealPath(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		path = real
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	dir := workDir()
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	return filepath.Join(dir, path)
}

// RepositoryRoot is the nearest folder from start upwards that has a .git, or "" if there is none.
func RepositoryRoot(start string) string {
	for dir := RealPath(start); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}
