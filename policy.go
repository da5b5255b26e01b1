package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A policy is a team's standing decisions: findings that it accepts, severities
// that it sees differently, rules of its own, and defaults for a few options.
// A pull request can edit the file, so nothing in it starts a program or names an address.
type policy struct {
	accept     []acceptance
	severities map[ruleID]severity
	custom     []customRule
	defaults   []policyDefault
}

const policyVersion = 1

// A policyDefault is a value for a flag, which the command line checks as it checks its own.
type policyDefault struct {
	flag, value string
	at          position
}

// policyFlags gives the flag for each key of "defaults".
var policyFlags = [][2]string{
	{"failOn", "fail-on"}, {"format", "format"}, {"timeout", "timeout"},
	{"activeProbes", "active-probes"}, {"readResources", "read-resources"}, {"getPrompts", "get-prompts"},
}

// A ruleFinder returns nil if no built-in rule has the id.
type ruleFinder func(ruleID) *rule

func readPolicyFile(path string, builtin ruleFinder) (*policy, error) {
	file, err := readTextFile(path)
	if err != nil {
		return nil, err
	}
	if len(file.text) > maxPolicyBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d MB", path, maxPolicyBytes>>20)
	}
	return readPolicy(file, builtin)
}

// readPolicy is strict, since a misspelt key that was skipped would accept more than its author meant.
func readPolicy(file *textFile, builtin ruleFinder) (*policy, error) {
	root, err := parseJSONFile(file, parseJSON)
	if err != nil {
		return nil, err
	}
	r := &policyReader{policy: &policy{severities: map[ruleID]severity{}}, builtin: builtin}
	if version, _ := root.get("version").integer(); version > policyVersion {
		r.fail(root.get("version"), "a policy of version %d, but this mcpvet reads up to version %d; upgrade mcpvet", version, policyVersion)
	} else if version < 1 && root.get("version").present() {
		r.fail(root.get("version"), `"version" must be the number %d`, policyVersion)
	}
	r.checkKeys(root, "a policy", "version", "defaults", "accept", "severity", "rules")
	for _, entry := range r.array(root, "rules") {
		r.readCustomRule(entry)
	}
	for _, entry := range r.array(root, "accept") {
		r.readAcceptance(entry)
	}
	r.readSeverities(root.get("severity"))
	r.readDefaults(root.get("defaults"))
	if len(r.faults) > 0 {
		return nil, errors.Join(r.faults...)
	}
	return r.policy, nil
}

// A policyReader gathers faults, so that one run shows several.
type policyReader struct {
	*policy
	builtin ruleFinder
	byRule  int // acceptances without a fingerprint
	faults  []error
}

func (r *policyReader) fail(at jsonValue, format string, args ...any) {
	const mostFaults = 10
	if len(r.faults) < mostFaults {
		r.faults = append(r.faults, fmt.Errorf("%s: %s", at.position(), fmt.Sprintf(format, args...)))
	}
}

// checkKeys refuses anything but an object with each of the known keys at most once. With none given, any key is known.
func (r *policyReader) checkKeys(object jsonValue, what string, known ...string) bool {
	if object.kind() != jsonObject {
		r.fail(object, "%s must be an object", what)
		return false
	}
	before, seen := len(r.faults), map[string]bool{}
	for key, value := range object.members() {
		if len(known) > 0 && !slices.Contains(known, key) {
			r.fail(value, "unknown key %q; %s has %s", quotable(key), what, strings.Join(known, ", "))
		} else if seen[key] {
			r.fail(value, "the key %q is given twice", quotable(key))
		}
		seen[key] = true
	}
	return len(r.faults) == before
}

func (r *policyReader) array(object jsonValue, key string) []jsonValue {
	array := object.get(key)
	if array.present() && array.kind() != jsonArray {
		r.fail(array, "%q must be an array", key)
	}
	var items []jsonValue
	for _, item := range array.items() {
		items = append(items, item)
	}
	return items
}

// text returns "" for a member that is absent. One that is there must say something.
func (r *policyReader) text(object jsonValue, key string) string {
	v := object.get(key)
	if v.kind() != jsonAbsent && strings.TrimSpace(v.str()) == "" {
		r.fail(v, "%q must be a string that is not empty", key)
	}
	return v.str()
}

func (r *policyReader) severity(v jsonValue) (level severity) {
	if level.UnmarshalText([]byte(v.str())) != nil {
		r.fail(v, "unknown severity %s: use critical, high, medium, low or info", quotable(v.raw()))
	}
	return level
}

// checkRule takes on trust the ids of advisories, signatures and a model's findings, which only their sources know.
func (r *policyReader) checkRule(id ruleID, at jsonValue) {
	source, name, _ := strings.Cut(string(id), "/")
	outside := name != "" && slices.Contains([]string{"osv", "yara", "llm"}, source)
	if !outside && r.builtin(id) == nil && !r.defines(id) {
		r.fail(at, "unknown rule %q; mcpvet rules lists them, and one of this policy's is written custom/ID", quotable(string(id)))
	}
}

func (r *policyReader) readSeverities(object jsonValue) {
	if !object.present() || !r.checkKeys(object, `"severity"`) {
		return
	}
	for id, value := range object.members() {
		r.checkRule(ruleID(id), value)
		r.severities[ruleID(id)] = r.severity(value)
	}
}

func (r *policyReader) readDefaults(object jsonValue) {
	var keys []string
	for _, pair := range policyFlags {
		keys = append(keys, pair[0])
	}
	if !object.present() || !r.checkKeys(object, `"defaults", which never grants execution or network access,`, keys...) {
		return
	}
	for key, value := range object.members() {
		text := value.raw()
		if value.kind() == jsonString {
			text = value.str()
		}
		r.defaults = append(r.defaults, policyDefault{policyFlags[slices.Index(keys, key)][1], text, value.position()})
	}
}
