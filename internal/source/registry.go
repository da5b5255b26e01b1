// This file collects what discovery sees.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/model"
	"mcpvet/internal/source/syntax"
)

// A kindHandler is a low-level handler for a whole kind of definition, such as that of tools/list or prompts/get.
type kindHandler struct {
	kind     model.ListKind
	function *value
}

// A registry collects what discovery sees.
type registry struct {
	definitions           []*definition
	listHandlers          []kindHandler
	dispatchers           []*value
	readHandlers          []kindHandler // the handlers of prompts/get and resources/read
	mounts                map[*value]mount
	info                  map[string]string // the first server's name and version
	instructions          []string
	instructionsTruncated bool // they have more alternatives than are kept
	seenInstructions      map[string]bool
	truncatedAt           []place // where a limit ended a run that could have registered something
	outOfSteps            bool    // the last of truncatedAt is where the whole tree's budget ran out

	listed     listedNames
	holders    map[string][]holder // by listed name
	nameHeldBy map[*heapCell]string

	usesSDK      [langCount]bool
	inTests      bool
	distance     map[*syntax.Node]int  // of a function from a registration, in calls
	leadingNames map[key]bool          // of those functions
	entered      map[*syntax.Node]int  // how often each of those has been run
	unreached    map[*syntax.Node]bool // calls that may register something, and that no run has come to
	speculating  *syntax.Node          // the function that is being run without a caller
	pending      []*value              // functions that lead to a registration
	classes      []*classInfo
	repeats      map[registration]int
	spent        map[*syntax.Node]int // steps spent in each function without registering anything
}

type mount struct {
	parent *value
	prefix string
}

func (r *registry) count() int {
	return len(r.definitions) + len(r.listHandlers) + len(r.dispatchers) + len(r.readHandlers)
}

func (r *registry) leadsToRegistration(function *syntax.Node) bool { return r.distance[function] > 0 }

func (r *registry) noteFunction(f *value) {
	if r.leadsToRegistration(f.function.node) && r.entered[f.function.node] == 0 {
		r.pending = append(r.pending, f)
	}
}

func (r *registry) noteReached(call *syntax.Node) { delete(r.unreached, call) }

func (r *registry) noteClass(class *classInfo, part place) {
	if part.node == class.node {
		r.classes = append(r.classes, class)
	}
}

// noteSetting sees a field being set on a library's object, as in tool.Description = "…".
func (r *registry) noteSetting(object *value, key string, v *value) {
	const maxSettings = 64
	if object.called && len(object.taints) == 0 && len(v.allTaints()) == 0 && len(object.args) < maxSettings {
		object.args = append(slices.Clip(object.args), arg{key, v})
	}
}

// noteExhaustion records a run that ran out of steps, so that it becomes a gap.
func (r *registry) noteExhaustion(in *interpreter, at place) {
	if in.exhausted() && at.node != nil && at.file.role != roleTest && !r.outOfSteps {
		r.truncatedAt, r.outOfSteps = append(r.truncatedAt, at), in.steps >= in.program.stepLimit
	}
}

// A registration is one call that registers one plain Python function under the same texts.
type registration struct {
	call, function *syntax.Node
	texts          string
}

// isRepeated spares the work when code sets up a server again and again, as a harness does for each of its cases.
func (r *registry) isRepeated(c *invocation) bool {
	const maxServers = 8 // each may be mounted under another prefix
	f := c.arg(0)
	if c.language() != langPython || f.kind != kindFunction || f.from != nil || f.function.scope.frame != nil ||
		len(f.function.attributes.slots) > 0 {
		return false
	}
	key := registration{call: c.at.node, function: f.function.node}
	for _, a := range c.args {
		key.texts += a.value.bestText() + hole
	}
	r.repeats[key]++
	return r.repeats[key] > maxServers
}

// addDefinition records a definition under each name that it may have.
func (in *interpreter) addDefinition(registered *definition) {
	r := in.registry
	for _, d := range registered.splitByKey() {
		in.chargeForReading(append(d.descriptions.possibleTexts(), d.name, d.uri, d.description))
		d.role, d.speculatedFrom = d.at.file.role, r.speculating
		if r.inTests {
			d.role = roleTest
		}
		if d.kind == model.ListResources && strings.Contains(d.uri, "{") {
			d.kind = model.ListTemplates
		}
		r.definitions = append(r.definitions, d)
	}
}
