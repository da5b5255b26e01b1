package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

var errNoYARA = errors.New("the yara program was not found in PATH; install it (apt install yara, brew install yara)")

// findYARAFiles returns path, or the rule files below it if it is a folder.
func findYARAFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch extension := strings.ToLower(filepath.Ext(name)); {
		case err != nil:
			return fileError(filepath.Join(path, name), err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && (extension == ".yar" || extension == ".yara"):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: there is no .yar or .yara file in this folder", path)
	}
	return files, err
}

// A yaraOutcome is what one run of yara found.
type yaraOutcome struct {
	matches map[int][]yaraMatch // by the index of the text
	doubts  []string            // why some text may not have been matched in full
}

func findYARA(env environment) (processSpec, error) {
	spec := processSpec{command: []string{"yara"}, env: childEnvironment(env, nil)}
	if _, err := spec.findProgram(); err != nil {
		return processSpec{}, errNoYARA
	}
	return spec, nil
}

// runYARA starts yara once. Each text is a file of its own, so that a condition
// such as "all of them" or "$a at 0" cannot join the words of two texts.
func runYARA(ctx context.Context, ruleFiles, texts []string, env environment) (yaraOutcome, error) {
	spec, err := findYARA(env)
	if err != nil {
		return yaraOutcome{}, err
	}
	work, err := os.MkdirTemp("", "mcpvet-yara-")
	if err != nil {
		return yaraOutcome{}, err
	}
	defer os.RemoveAll(work)

	spec.command = append(spec.command, "--print-namespace", "--print-meta", "--print-string-length", "--print-stats")
	var copies []string // pairs of a copy and its original
	for i, file := range ruleFiles {
		usable, err := usableYARAFile(file, filepath.Join(work, strconv.Itoa(i)+".yar"))
		if err != nil {
			return yaraOutcome{}, err
		}
		copies = append(copies, usable, file)
		// A namespace for each file lets two files name a rule alike, and keeps a global rule to its own file.
		spec.command = append(spec.command, yaraNamespace+strconv.Itoa(i)+":"+usable)
	}
	textDir := filepath.Join(work, "texts")
	if err := writeYARATexts(ctx, textDir, texts); err != nil {
		return yaraOutcome{}, err
	}
	spec.command = append(spec.command, textDir)
	tidy := strings.NewReplacer(append(copies, textDir+string(filepath.Separator), "text ")...)
	return awaitYARA(ctx, spec, texts, tidy)
}

func writeYARATexts(ctx context.Context, dir string, texts []string) error {
	err := os.Mkdir(dir, 0o700)
	for i := 0; i < len(texts) && err == nil; i++ {
		if err = context.Cause(ctx); err == nil {
			err = os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(texts[i]), 0o600)
		}
	}
	return err
}

var yaraInclude = lazyRegexp(`(?m)^([ \t]*include[ \t]+")([^"]+)`)

// usableYARAFile returns file or, since yara refuses a byte order mark, a copy that lacks it.
func usableYARAFile(file, copyPath string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", fileError(file, err)
	}
	if strings.HasPrefix(string(content), "YARA") {
		return "", fmt.Errorf("%s holds compiled rules, which yara cannot check before it runs them; give their source", file)
	}
	rules, marked := strings.CutPrefix(string(content), "\ufeff")
	if !marked {
		return file, nil
	}
	home, err := filepath.Abs(filepath.Dir(file))
	if err != nil {
		return "", err
	}
	rules = yaraInclude().ReplaceAllStringFunc(rules, func(line string) string {
		parts := yaraInclude().FindStringSubmatch(line)
		if filepath.IsAbs(parts[2]) {
			return line
		}
		return parts[1] + filepath.ToSlash(filepath.Join(home, parts[2]))
	})
	return copyPath, os.WriteFile(copyPath, []byte(rules), 0o600)
}

// awaitYARA runs the program to its end. tidy takes temporary paths out of its messages.
func awaitYARA(ctx context.Context, spec processSpec, texts []string, tidy *strings.Replacer) (yaraOutcome, error) {
	p, err := startProcess(spec)
	if err != nil {
		return yaraOutcome{}, err
	}
	defer p.stop()
	defer context.AfterFunc(ctx, p.stop)()

	matches, readErr := readYARAOutput(p.stdout, texts)
	if readErr != nil {
		p.killTree()
	}
	<-p.exited
	outcome := yaraOutcome{matches: matches}
	var faults []string
	for line := range strings.Lines(tidy.Replace(p.lastWords())) {
		// yara exits with 0 after these two, though the text was not matched in full.
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "error scanning") || strings.Contains(line, "too many matches") {
			outcome.doubts = append(outcome.doubts, line)
		} else if line != "" && !strings.HasPrefix(line, "warning") && !strings.Contains(line, ": warning:") {
			faults = append(faults, line)
		}
	}
	switch {
	case ctx.Err() != nil:
		return yaraOutcome{}, context.Cause(ctx)
	case p.exitErr != nil && len(faults) > 0:
		return outcome, fmt.Errorf("yara failed: %s", strings.Join(faults[:min(len(faults), 5)], "; "))
	case readErr != nil:
		return outcome, readErr
	case p.exitErr != nil:
		return outcome, fmt.Errorf("yara failed: %w", p.exitErr)
	}
	return outcome, nil
}
