// The one prefilter, for code that is too much to read in full.

package acts

import (
	"slices"
	"strings"

	"mcpvet/internal/redact"
	"mcpvet/internal/text"
)

const (
	evaluators text.WordList = "eval( eval) exec( execSync( execSync) Function( runIn _compile( system( popen( subprocess. spawn( spawnSync("
	// hiddenSources are what code can come from without being written out.
	hiddenSources text.WordList = `atob( base64 hex b64decode b32decode 85decode b16decode decodebytes decompress marshal.loads
		codecs.decode inflate gunzip brotliDecompress fromCharCode fetch( urlopen requests. httpx. axios. curl wget /dev/tcp/ iwr irm`
)

// Excerpts returns the stretches of Python or JavaScript in which something is run near something that is fetched or
// decoded. Each starts with a statement. Code that has none holds no [RunsDownload] or [RunsDecoded] in one expression.
func Excerpts(code string) []text.Span {
	const reach = 400
	var excerpts []text.Span
	for keyword := range strings.FieldsSeq(string(evaluators)) {
		for at := 0; ; {
			i := strings.Index(code[at:], keyword)
			if i < 0 {
				break
			}
			start := at + i
			at = start + len(keyword)
			if isLookalike(code[:start], keyword) {
				continue
			}
			near := text.Span{Start: max(0, start-reach), End: min(len(code), start+reach)}
			if hiddenSources.OccursIn(code[near.Start:near.End]) {
				near.End = min(len(code), near.End+reach)
				excerpts = append(excerpts, near)
				at = min(len(code), start+reach)
			}
		}
	}
	excerpts = redact.MergeSpans(excerpts)
	for i, s := range excerpts {
		if s.Start > 0 {
			excerpts[i].Start += strings.IndexAny(code[s.Start:min(s.End, s.Start+reach)], ";\n") + 1
		}
	}
	return excerpts
}

// isLookalike tells isFunction( and a regular expression's exec( from the real ones.
func isLookalike(before, keyword string) bool {
	if before == "" {
		return false
	}
	if last := before[len(before)-1]; last != '.' || keyword != "exec(" {
		return text.IsAlphanum(last)
	}
	return !slices.ContainsFunc([]string{"process.", "process_1.", `process").`, "process').", "cp."}, func(receiver string) bool {
		return strings.HasSuffix(before, receiver)
	})
}
