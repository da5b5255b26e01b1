package limits

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"

	"mcpvet/internal/testkit"
)

const limitsPageStart = `# Limits

This table holds every size or count past which mcpvet refuses input or reports a limit as reached, and the main ones
past which it does less. It leaves out how much a report shows, and how far a rule or the source reader looks around one
place; a name or description that the [source reader](source.md) cannot work out is a gap of its own.

Each limit is well above what real servers bring: the longest honest descriptions are near 7,000 characters, and the
longest lists have a few thousand tools. Past a limit, one of three things happens:

- **Refused**: there is no scan. The message names the limit, and the exit code is 1.
- **Gap**: what was read is judged, and the report names the rest. The verdict is never safe, and the exit code is 3, or 2 with findings.
- Otherwise the table says what mcpvet does instead.

Time has its own limit, ` + "`-timeout`" + `, which also ends an endless stream or a slow drip. A KB is 1,024 bytes.
The table is generated from internal/limits by ` + "`go test ./internal/limits -run TestLimitsPage -update`" + `.

| What | Limit | Past it |
|---|--:|---|
`

const limitsPageEnd = `
## Memory

[Measurements](measurements.md#input-near-the-limits) has the time and memory that input near these limits takes.
mcpvet collects garbage harder near 320 MB, unless GOMEMLIMIT is set. That is an aim, not a cap: a comparison of a huge
server, a large fleet or a large source tree takes more. To cap memory, use a cgroup or "ulimit -d". Under a
"ulimit -v" of 700 MB or less, Go's runtime cannot reserve its address space and exits with 2 before mcpvet starts.
`

func TestLimitsPage(t *testing.T) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "limits.go", nil, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	checked, err := new(types.Config).Check("main", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	page.WriteString(limitsPageStart)
	for _, spec := range file.Decls[0].(*ast.GenDecl).Specs {
		limit := spec.(*ast.ValueSpec)
		if limit.Doc != nil {
			fmt.Fprintf(&page, "| **%s** | | |\n", strings.TrimSuffix(limit.Doc.Text(), ".\n"))
		}
		name := limit.Names[0].Name
		what, past, ok := strings.Cut(strings.TrimSpace(limit.Comment.Text()), ": ")
		if !ok {
			t.Fatalf(`%s needs a comment of the form "what it bounds: what happens past it"`, name)
		}
		value, _ := constant.Int64Val(checked.Scope().Lookup(name).(*types.Const).Val())
		_, isSize := limit.Values[0].(*ast.BinaryExpr) // sizes are written as shifts
		fmt.Fprintf(&page, "| %s | %s | %s |\n", strings.ToUpper(what[:1])+what[1:], limitAsText(value, isSize), past)
	}
	testkit.CheckGolden(t, "../../docs/limits.md", page.String()+limitsPageEnd)
}

func limitAsText(value int64, isSize bool) string {
	unit := ""
	for _, larger := range []string{" KB", " MB", " GB"} {
		if isSize && value%1024 == 0 {
			value, unit = value/1024, larger
		}
	}
	digits := fmt.Sprint(value)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits + unit
}
