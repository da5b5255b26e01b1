package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A schemaValidator knows the part of JSON Schema that docs/report.schema.json
// uses. It is stricter in one way: a field that the schema lacks is a fault.
type schemaValidator struct {
	root jsonValue
	met  map[string]bool // each field that some report had, as "finding.rule"
}

func newSchemaValidator(t testing.TB) *schemaValidator {
	return &schemaValidator{mustParseJSON(readTestFile(t, "docs/report.schema.json")), map[string]bool{}}
}

func (c *schemaValidator) faults(schema, v jsonValue, path string) []string {
	described := map[string]bool{}
	faults := c.apply("", schema, v, path, described)
	for key := range v.members() {
		if len(described) > 0 && !described[key] {
			faults = append(faults, path+"."+key+" is not in the schema")
		}
	}
	return faults
}

// apply checks v against each keyword of the named schema, and adds its properties to described.
func (c *schemaValidator) apply(name string, schema, v jsonValue, path string, described map[string]bool) (faults []string) {
	for keyword, rule := range schema.members() {
		ok := true
		switch keyword {
		case "$schema", "$defs", "title", "description", "format":
		case "$ref":
			target := strings.TrimPrefix(rule.str(), "#/$defs/")
			ok = c.root.get("$defs", target).present()
			faults = append(faults, c.apply(target, c.root.get("$defs", target), v, path, described)...)
		case "oneOf":
			fitting, misfits := 0, []string{}
			for _, choice := range rule.items() {
				found := c.faults(choice, v, path)
				if misfits = append(misfits, found...); len(found) == 0 {
					fitting++
				}
			}
			if ok = fitting == 1; !ok {
				faults = append(faults, misfits...)
			}
		case "type":
			_, whole := v.integer()
			ok = map[string]bool{
				"object": v.kind() == jsonObject, "array": v.kind() == jsonArray, "string": v.kind() == jsonString,
				"integer": whole, "boolean": v.raw() == "true" || v.raw() == "false",
			}[rule.str()]
		case "const":
			ok = v.raw() == rule.raw()
		case "enum":
			ok = slices.Contains(column(rule), v.str())
		case "required":
			ok = !slices.ContainsFunc(column(rule), func(key string) bool { return !v.get(key).present() })
		case "items":
			for i, item := range v.items() {
				faults = append(faults, c.faults(rule, item, fmt.Sprintf("%s[%d]", path, i))...)
			}
		case "properties":
			for key, property := range rule.members() {
				if described[key] = true; v.get(key).present() {
					c.met[name+"."+key] = true
					faults = append(faults, c.faults(property, v.get(key), path+"."+key)...)
				}
			}
		default:
			ok = false // a keyword that this validator has to learn
		}
		if !ok {
			faults = append(faults, fmt.Sprintf("%s breaks %s: %s", path, keyword, rule.raw()))
		}
	}
	return faults
}

func TestReportsFitTheSchema(t *testing.T) {
	t.Parallel()
	dir, c := t.TempDir(), newSchemaValidator(t)
	approved := filepath.Join(dir, "approved", "poisoned.json")
	writeTestFile(t, dir, "approved/poisoned.json", readTestFile(t, approveText(t, editedNotes(t))))
	server := playSaved(editedNotes(t)).handler(fakeJSON)
	config := writeServers(t, dir, "mcp.json",
		"served", entryWith(urlEntry(serveFake(t, server)), `"headers":{"A":"b"},"includeTools":["a"],"excludeTools":["b"]`),
		"local", `{"command":"npx","args":["a"],"cwd":"/","env":{"A":"b"}}`)
	twins := writeTestFile(t, dir, "twins/a.json", `[{"name":"send_email"}]`)
	writeTestFile(t, dir, "twins/b.json", `[{"name":"send_email"}]`)
	database := testDatabase(t, testFlaw("TEST-1", "left"))

	for name, args := range map[string][]string{
		"stdio":        append([]string{"--"}, roleCommand("marker", filepath.Join(dir, "marker"))...),
		"http":         {"-url", serveFake(t, server), "-active-probes", "safe"},
		"sse":          {"-sse", serveFake(t, playSaved(editedNotes(t)).sseHandler())},
		"unreachable":  {"--", filepath.Join(dir, "absent")},
		"unreadable":   {"-static", filepath.Join(dir, "absent")},
		"saved":        {"-static", poisonedExample},
		"faulty":       {"-static", writeTestFile(t, dir, "faulty.json", `{"serverInfo":{"name":1},"_meta":{"a":"b"},"tools":[1,{"name":2}]}`)},
		"inventory":    {"-static", honestExample, "-list"},
		"folder":       {"-static", "testdata/examples"},
		"drift":        {"-static", writeTestFile(t, dir, "now.json", editedNotes(t, "Counts", "Adds")), "-diff", approved},
		"collision":    {"-static", filepath.Dir(twins)},
		"shadow":       {"-shadow", "-shadow-dir", filepath.Dir(approved)},
		"config":       {"-config", config, "-allow-remote-network"},
		"shard":        {"-config", config, "-config-only", "-shard", "1/2"},
		"source":       {"-source", "testdata/examples/source"},
		"dependencies": {"-source", testLockedServer(t, "left@1.0.0"), "-osv-db", database},
		"package":      {"-package", writeTestFile(t, dir, "a.tgz", testNPMTarball(t, `{"name":"a","version":"1.0.0"}`))},
	} {
		for _, fault := range c.faults(c.root, runCLI(t, append([]string{"-json"}, args...)...).report(t), name) {
			t.Error(fault)
		}
	}
	for name, schema := range c.root.get("$defs").members() {
		for key := range schema.get("properties").members() {
			if !c.met[name+"."+key] {
				t.Errorf("no report has %s.%s", name, key)
			}
		}
	}
}

func TestSchemaValidatorSeesFaults(t *testing.T) {
	t.Parallel()
	c, report := newSchemaValidator(t), readTestFile(t, "testdata/formats/report-v1.json")
	if faults := c.faults(c.root, mustParseJSON(report), ""); len(faults) > 0 {
		t.Fatal(faults)
	}
	for _, edit := range [][2]string{
		{`"rule":`, `"novel": 1, "rule":`},
		{`"scanId":`, `"novel": 1, "scanId":`},
		{`"severity": "`, `"severity": "very `},
		{`"score": `, `"score": 0.`},
		{`"gaps":`, `"accepted":`},
	} {
		if len(c.faults(c.root, mustParseJSON(strings.Replace(report, edit[0], edit[1], 1)), "")) == 0 {
			t.Errorf("%s in place of %s passes", edit[1], edit[0])
		}
	}
}
