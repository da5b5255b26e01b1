package external

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
	"mcpvet/internal/text"
)

var errNoYARA = errors.New("the yara program was not found in PATH; install it (apt install yara, brew install yara)")

// FindYARAFiles returns path, or the rule files below it if it is a folder.
func FindYARAFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, files.Error(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var found []string
	walker := files.Walker{List: os.ReadDir, Enter: files.UnlessHidden}
	for folder := range walker.Walk(path) {
		if folder.Err != nil {
			return nil, files.Error(folder.Path, folder.Err)
		}
		for _, entry := range folder.Entries {
			extension := strings.ToLower(filepath.Ext(entry.Name()))
			if !entry.IsDir() && !files.IsHidden(entry) && (extension == ".yar" || extension == ".yara") {
				found = append(found, filepath.Join(folder.Path, entry.Name()))
			}
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s: there is no .yar or .yara file in this folder", path)
	}
	slices.SortFunc(found, files.ComparePaths)
	return found, nil
}

// A yaraOutcome is what one run of yara found.
type yaraOutcome struct {
	Matches map[int][]yaraMatch // by the index of the text
	Doubts  []string            // why some text may not have been matched in full
}

func findYARA(env model.Environment) (sandbox.ProcessSpec, error) {
	spec := sandbox.ProcessSpec{Command: []string{"yara"}, Env: sandbox.ChildEnvironment(env, nil)}
	if _, err := spec.FindProgram(); err != nil {
		return sandbox.ProcessSpec{}, errNoYARA
	}
	return spec, nil
}

// runYARA starts yara once. Each text is a file of its own, so that a condition
// such as "all of them" or "$a at 0" cannot join the words of two texts.
func runYARA(ctx context.Context, ruleFiles, texts []string, env model.Environment) (yaraOutcome, error) {
	spec, err := findYARA(env)
	if err != nil {
		return yaraOutcome{}, err
	}
	work, err := os.MkdirTemp("", "mcpvet-yara-")
	if err != nil {
		return yaraOutcome{}, err
	}
	defer os.RemoveAll(work)

	spec.Command = append(spec.Command, "--print-namespace", "--print-meta", "--print-string-length", "--print-stats")
	var copies []string // pairs of a copy and its original
	for i, file := range ruleFiles {
		usable, err := usableYARAFile(file, filepath.Join(work, strconv.Itoa(i)+".yar"))
		if err != nil {
			return yaraOutcome{}, err
		}
		copies = append(copies, usable, file)
		// A namespace for each file lets two files name a rule alike, and keeps a global rule to its own file.
		spec.Command = append(spec.Command, yaraNamespace+strconv.Itoa(i)+":"+usable)
	}
	textDir := filepath.Join(work, "texts")
	if err := writeYARATexts(ctx, textDir, texts); err != nil {
		return yaraOutcome{}, err
	}
	spec.Command = append(spec.Command, textDir)
	tidy := strings.NewReplacer(append(copies, textDir+string(filepath.Separator), "text ")...)
	return awaitYARA(ctx, spec, texts, tidy)
}

func writeYARATexts(ctx context.Context, dir string, texts []string) error {
	err := os.Mkdir(dir, 0o700)
	for i := 0; i < len(texts) && err == nil; i++ {
		err = context.Cause(ctx)
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, strconv.Itoa(i)), []byte(texts[i]), 0o600)
		}
	}
	return err
}

var yaraInclude = text.LazyRegexp(`(?m)^([ \t]*include[ \t]+")([^"]+)`)

// usableYARAFile returns file or, since yara refuses a byte order mark, a copy that lacks it.
func usableYARAFile(file, copyPath string) (string, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return "", files.Error(file, err)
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
func awaitYARA(ctx context.Context, spec sandbox.ProcessSpec, texts []string, tidy *strings.Replacer) (yaraOutcome, error) {
	p, err := sandbox.StartProcess(spec)
	if err != nil {
		return yaraOutcome{}, err
	}
	defer p.Stop()
	defer context.AfterFunc(ctx, p.Stop)()

	matches, readErr := readYARAOutput(p.Stdout, texts)
	if readErr != nil {
		p.KillTree()
	}
	<-p.Exited
	outcome := yaraOutcome{Matches: matches}
	var faults []string
	for line := range strings.Lines(tidy.Replace(p.LastWords())) {
		// yara exits with 0 after these two, though the text was not matched in full.
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "error scanning") || strings.Contains(line, "too many matches") {
			outcome.Doubts = append(outcome.Doubts, line)
		} else if line != "" && !strings.HasPrefix(line, "warning") && !strings.Contains(line, ": warning:") {
			faults = append(faults, line)
		}
	}
	switch {
	case ctx.Err() != nil:
		return yaraOutcome{}, context.Cause(ctx)
	case p.ExitErr != nil && len(faults) > 0:
		return outcome, fmt.Errorf("yara failed: %s", strings.Join(faults[:min(len(faults), 5)], "; "))
	case readErr != nil:
		return outcome, readErr
	case p.ExitErr != nil:
		return outcome, fmt.Errorf("yara failed: %w", p.ExitErr)
	}
	return outcome, nil
}
