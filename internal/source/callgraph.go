// This file finds, from names alone, the functions that lead to a registration.

package source

import (
	"slices"

	"mcpvet/internal/source/syntax"
)

// distances builds a call graph by names, and returns each function's distance from a registration: 1 if it registers
// something, 2 for its callers, and so on up to a limit. It also returns the names of those functions.
func distances(files []*file, usesSDK [langCount]bool) (map[*syntax.Node]int, map[key]bool) {
	const maxDistance = 5
	type reach struct {
		key
		only *file // nil if the name counts in every file
	}
	sameNamed := map[key]int{} // the functions of each name that are not known to lead anywhere
	for _, file := range files {
		for _, f := range file.outline.functions {
			sameNamed[key{file.language, f.name}]++
		}
	}
	distance, wanted, names := map[*syntax.Node]int{}, map[reach]bool{}, map[key]bool{}
	for step := 1; step <= maxDistance && (step == 1 || len(wanted) > 0); step++ {
		var found []reach
		for _, file := range files {
			functions := file.outline.functions
			isWanted := func(name string) bool {
				return wanted[reach{key: key{file.language, name}}] || wanted[reach{key{file.language, name}, file}]
			}
			for i := 0; i < len(functions) && usesSDK[file.language]; i++ {
				if f := &functions[i]; distance[f.node] > 0 || !f.registers && !slices.ContainsFunc(f.calls, isWanted) {
					continue
				}
				further := step // the functions around it lead there too
				for j := i; j >= 0 && distance[functions[j].node] == 0; j = functions[j].parent {
					distance[functions[j].node] = further
					further++
					if name := (key{file.language, functions[j].name}); functions[j].name != "" && functions[j].isVisibleOutside() {
						found, names[name] = append(found, reach{name, file}), true
						sameNamed[name]--
					}
				}
			}
		}
		clear(wanted)
		for _, r := range found {
			if isDistinctive(r.name, sameNamed[r.key]) {
				r.only = nil
			}
			wanted[r] = true
		}
	}
	return distance, names
}

// isDistinctive reports whether a call of a name in another file is likely to mean the function in question.
// One that a minifier made, or that many other functions have, would draw whole libraries into discovery.
func isDistinctive(name string, sameNamed int) bool {
	const maxMinifiedLength, maxSameNamed = 2, 8
	return len(name) > maxMinifiedLength && sameNamed <= maxSameNamed
}
