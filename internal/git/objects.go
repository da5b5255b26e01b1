package git

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"

	"mcpvet/internal/limits"
)

// A blob is the content of a file in a revision, or why it could not be read.
type blob struct {
	content string
	size    int64
	err     error
}

var errMissing = errors.New("this clone lacks its content")

// An objectReader reads blobs through one "git cat-file --batch", which it starts on first use.
type objectReader struct {
	repository *Repository

	mutex     sync.Mutex
	process   *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

// read returns a blob. workingCopy is the path of the same file in the working tree.
func (o *objectReader) read(id, workingCopy string) *blob {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	b, err := o.ask(id)
	if err != nil { // git exits when a partial clone lacks the object, since it may not fetch
		o.stop()
		return &blob{err: errMissing}
	}
	if content, ok := behindPointer(b.content, workingCopy); ok {
		return &blob{content: content, size: int64(len(content))}
	}
	return b
}

func (o *objectReader) ask(id string) (*blob, error) {
	if o.process == nil {
		if err := o.start(); err != nil {
			return nil, err
		}
	}
	if _, err := io.WriteString(o.questions, id+"\n"); err != nil {
		return nil, err
	}
	header, err := o.answers.ReadString('\n') // "ID blob SIZE" or "ID missing"
	if err != nil {
		return nil, err
	}
	size, err := strconv.ParseInt(strings.TrimSpace(header[strings.LastIndexByte(header, ' ')+1:]), 10, 64)
	if err != nil {
		return &blob{err: errMissing}, nil
	}
	if size > limits.FileBytes {
		o.stop()
		return &blob{size: size, err: fmt.Errorf("larger than the limit of %d MB", limits.FileBytes>>20)}, nil
	}
	content := make([]byte, size+1) // a line feed follows
	if _, err := io.ReadFull(o.answers, content); err != nil {
		return nil, err
	}
	return &blob{content: string(content[:size]), size: size}, nil
}

func (o *objectReader) start() (err error) {
	cmd := o.repository.command("cat-file", "--batch")
	if o.questions, err = cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	o.process, o.answers = cmd, bufio.NewReaderSize(answers, 64<<10)
	return nil
}

func (o *objectReader) stop() {
	if o.process != nil {
		o.process.Process.Kill()
		o.process.Wait()
		o.process = nil
	}
}

func (o *objectReader) close() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.stop()
}

// behindPointer returns the working copy of a file that is stored in Git LFS, if it is what the pointer names.
func behindPointer(pointer, workingCopy string) (string, bool) {
	if !strings.HasPrefix(pointer, "version https://git-lfs.github.com/spec/") {
		return "", false
	}
	if info, err := os.Lstat(workingCopy); err != nil || !info.Mode().IsRegular() || info.Size() > limits.FileBytes {
		return "", false
	}
	content, err := os.ReadFile(workingCopy)
	return string(content), err == nil && strings.Contains(pointer, fmt.Sprintf("\noid sha256:%x\n", sha256.Sum256(content)))
}
