package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// WriteAtomic replaces path with what write produces, or leaves it as it
// was. The file has mode 0600, since definitions may hold secrets. It refuses what [CheckOutput] does.
func WriteAtomic(path string, write func(io.Writer) error) error {
	if err := CheckOutput(path); err != nil {
		return err
	}
	target := path
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return writeSpecialFile(path, write)
	} else if real, err := filepath.EvalSymlinks(path); err == nil {
		target = real
	}
	tmp, err := os.CreateTemp(filepath.Dir(target), ".mcpvet-*")
	if err != nil {
		return Error(path, err)
	}
	defer os.Remove(tmp.Name())
	err = errors.Join(write(tmp), tmp.Sync(), tmp.Close())
	if err == nil {
		err = os.Rename(tmp.Name(), target)
	}
	if err != nil {
		return Error(path, err)
	}
	return nil
}

// writeSpecialFile writes to a device or pipe, which a rename would destroy.
func writeSpecialFile(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = errors.Join(write(f), f.Close())
	}
	if err != nil {
		return Error(path, err)
	}
	return nil
}
