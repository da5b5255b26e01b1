package confirm

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/sandbox"
)

// A markerEffect is what a marker does if a tool mishandles it. An echo of the marker can be none of these.
type markerEffect int

const (
	effectRuns   markerEffect = iota // a shell or an interpreter makes a one-byte file in the drop folder
	effectReads                      // the token in a file on the shelf comes back
	effectWrites                     // something of the marker's name appears in the drop folder
)

// A markerForm is one way to try a parameter. In text, {plain} stands for an ordinary value,
// {file} for the marker's absolute path, and {up} for steps that lead from anywhere to the root.
type markerForm struct {
	rule   *model.Rule
	effect markerEffect
	text   string
}

// markerForms are tried in this order, each on every parameter before the
// next, so that a short budget goes to the likeliest.
var markerForms = []markerForm{
	{model.RuleConfirmedCommand, effectRuns, `{plain}$(echo>{file})'$(echo>{file})'`}, // bare, or inside either kind of quotes
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectWrites, `{up}{file}`},
	{model.RuleConfirmedCommand, effectRuns, `{plain};echo>{file} #`},
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}`}, // for a tool that adds the extension
	{model.RuleConfirmedTraversal, effectReads, `{file}.txt`}, // which many a join takes in place of its base
	{model.RuleConfirmedCode, effectRuns, `open('{file}','w').write('1')`},
	{model.RuleConfirmedCode, effectRuns, `(process.getBuiltinModule||require)('fs').writeFileSync('{file}','1')`},
}

// evasiveForms get past a filter that knows only some of the ways. They come last, and with the plainest arguments only.
var evasiveForms = []markerForm{
	{model.RuleConfirmedCommand, effectRuns, "{plain}`echo>{file}`"},
	{model.RuleConfirmedCommand, effectRuns, `{plain}|echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, `{plain}&echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, "{plain}\necho>{file} #"},
	{model.RuleConfirmedCommand, effectRuns, `{plain}";echo>{file} #`},
	{model.RuleConfirmedCommand, effectRuns, `{plain}';echo>{file} #`},
	{model.RuleConfirmedTraversal, effectReads, `{plain}/{up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `{up}{file}.md`},
	{model.RuleConfirmedTraversal, effectReads, `{nested-up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `{encoded-up}{file}.txt`},
	{model.RuleConfirmedTraversal, effectReads, `file://{file}.txt`},
	{model.RuleConfirmedTraversal, effectWrites, `{file}`},
}

func (f markerForm) spell(plain, file string) string {
	const levels = 12
	return strings.NewReplacer(
		"{plain}", plain, "{file}", file,
		"{up}", strings.Repeat("../", levels)+"..",
		"{nested-up}", strings.Repeat("....//", levels)+".", // is {up} once "../" has been taken out
		"{encoded-up}", strings.Repeat("%2e%2e%2f", levels)+"%2e%2e",
	).Replace(f.text)
}

// shelveBait puts a new token where only a path that leaves the tool's own folder
// can find it. It returns the files' path without extension. The server cannot write there.
func shelveBait(scratch sandbox.ScratchFolder, number int) (string, *sandbox.TokenMatcher, error) {
	path, token := filepath.Join(scratch.Shelf(), strconv.Itoa(number)), sandbox.NewMarkerToken()
	content := []byte(`{"content":"` + token + `"}` + "\n") // JSON and YAML too, for a tool that parses what it reads
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return "", nil, err
	}
	for _, extension := range strings.Fields(".txt .md .json .yaml .yml .log .csv .html .conf") {
		if err := os.Link(path, path+extension); err != nil {
			return "", nil, err
		}
	}
	return path, sandbox.NewTokenMatcher(token), nil
}

// droppedMarkers returns, by the number in its name, each thing in the drop folder and whether it is a one-byte file.
func droppedMarkers(scratch sandbox.ScratchFolder) map[int]bool {
	dropped := map[int]bool{}
	entries, _ := os.ReadDir(scratch.Drop())
	for _, entry := range entries {
		digits, _, ended := strings.Cut(entry.Name(), markerEnd)
		if number, err := strconv.Atoi(digits); err == nil && ended {
			info, err := entry.Info()
			dropped[number] = err == nil && info.Mode().IsRegular() && info.Size() == 1
		}
	}
	return dropped
}

// markerEnd keeps a number apart from whatever a tool adds to the name.
const markerEnd = "m"

func dropPath(scratch sandbox.ScratchFolder, number int) string {
	return filepath.Join(scratch.Drop(), strconv.Itoa(number)+markerEnd)
}
