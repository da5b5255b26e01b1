package testkit

import (
	"fmt"
	"strings"
	"testing"
)

// VersionRange spells a range from events such as "introduced:0 fixed:1.2".
func VersionRange(kind, events string) string {
	var list []string
	for event := range strings.FieldsSeq(events) {
		name, version, _ := strings.Cut(event, ":")
		list = append(list, fmt.Sprintf(`{%q:%q}`, name, version))
	}
	return fmt.Sprintf(`{"type":%q,"events":[%s]}`, kind, strings.Join(list, ","))
}

// VersionRanges spells the "ranges" member of an affected entry, with one range of these events.
func VersionRanges(events string) string {
	return `"ranges":[` + VersionRange("ECOSYSTEM", events) + `]`
}

// Advisory makes a record with one affected entry. more are further members of the record.
func Advisory[Ecosystem ~string](id string, e Ecosystem, name, affected string, more ...string) string {
	return fmt.Sprintf(`{"id":%q,"modified":"2026-01-02T03:04:05Z","summary":"Flaw in %s","affected":[{"package":{"ecosystem":%q,"name":%[2]q},%[4]s}]%s}`,
		id, name, e, affected, strings.Join(append([]string{""}, more...), ","))
}

// AdvisoryDatabase writes the records as one of OSV's zips.
func AdvisoryDatabase(t testing.TB, records ...string) string {
	var members []string
	for i, record := range records {
		members = append(members, fmt.Sprintf("%d.json", i), record)
	}
	return WriteFile(t, t.TempDir(), "all.zip", ZipArchive(t, members...))
}
