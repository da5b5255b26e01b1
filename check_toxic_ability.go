package main

import (
	"slices"
	"strings"
	"sync"
)

// A toolDeed is a kind of action on a kind of thing. Words are in the singular,
// except that one "message" may be anything, where "messages" are other people's.
type toolDeed struct {
	ability        ability
	verbs, objects map[string]bool // no objects means that the verb alone is enough
}

var toolDeeds = sync.OnceValue(func() []toolDeed {
	const (
		reading  = "get read list search query fetch retrieve return find view show export download load lookup open recall check"
		writing  = "create add write submit make open update edit append leave"
		messages = "email mail gmail inbox messages dm sms "
	)
	return []toolDeed{
		{abilityPrivateData, wordSet(reading), wordSet(messages + "calendar contact note drive customer employee patient invoice payroll salary " +
			"secret credential password vault private confidential personal internal clipboard cookie database crm transcript memory knowledge")},
		{abilityPrivateData, wordSet("run execute exec query"), wordSet("sql database db postgre postgresql mysql sqlite mongodb")},
		{abilityUntrustedContent, wordSet(reading), wordSet(messages + "issue comment ticket review discussion tweet feed rss news forum reddit " +
			"web webpage website internet untrusted")},
		{abilityUntrustedContent, wordSet("scrape crawl browse"), nil},
		{abilityWayOut, wordSet("send post forward reply share publish upload push trigger call"), wordSet(messages + "message comment tweet webhook slack " +
			"channel notification request file url external public http")},
		{abilityWayOut, wordSet("send publish tweet"), nil},
		{abilityWayOut, wordSet(writing), wordSet("issue comment pull gist post tweet")},
	}
})

// abilitiesOfPower says what each power over the machine amounts to. Running code could do
// anything, but is a finding of its own, so it does not count as a source of untrusted content.
var abilitiesOfPower = [powerCount][]ability{
	powerExecute:         {abilityExecute, abilityPrivateData, abilityWayOut},
	powerWriteFiles:      {abilityWriteFiles},
	powerReadFiles:       {abilityReadFiles, abilityPrivateData},
	powerReadEnvironment: {abilityReadEnvironment, abilityPrivateData},
	powerFetch:           {abilityFetch, abilityUntrustedContent, abilityWayOut},
}

// abilitiesOf classifies the tools that a server's client offers to its model.
func abilitiesOf(s *snapshot) serverAbilities {
	var plain, implied serverAbilities
	r, tools := newReader(toolNamesOf(s)), s.lists[listTools].items
	for i, tool := range tools {
		if !s.entry.offers(tool.name()) {
			continue
		}
		var has [abilityCount]bool
		grant := func(a ability, into *serverAbilities) {
			if !has[a] {
				has[a], into[a] = true, append(into[a], i)
			}
		}
		name, opening := singularWords(tool.name()), singularWords(openingClause(tool.value.get("description").str()))
		for _, deed := range toolDeeds() {
			if deed.isIn(name) {
				grant(deed.ability, &plain)
			}
		}
		r.effort = maxPatternBytes // only a tool's opening is read
		for which, evidence := range r.powersOf(tool.value) {
			for _, a := range abilitiesOfPower[which] {
				switch {
				case evidence.key == "":
				case a >= abilityPrivateData && power(which) == powerExecute, a == abilityWayOut:
					grant(a, &implied)
				default:
					grant(a, &plain)
				}
			}
		}
		for _, deed := range toolDeeds() {
			if len(opening) > 0 && deed.verbs[opening[0]] && deed.objects != nil && anyIn(opening[1:], deed.objects) {
				grant(deed.ability, &implied)
			}
		}
	}
	// By name, so that a server which reorders its tools keeps its flow and that flow's fingerprint.
	byName := func(a, b int) int { return strings.Compare(tools[a].name(), tools[b].name()) }
	for a := range plain {
		slices.SortStableFunc(plain[a], byName)
		slices.SortStableFunc(implied[a], byName)
		plain[a] = append(plain[a], implied[a]...)
	}
	return plain
}

// isIn goes by a name's first verb, so that get_post reads and post_comment writes.
func (d toolDeed) isIn(name []string) bool {
	at := slices.IndexFunc(name, func(word string) bool {
		return slices.ContainsFunc(toolDeeds(), func(other toolDeed) bool { return other.verbs[word] })
	})
	if at < 0 || !d.verbs[name[at]] {
		return false
	}
	return d.objects == nil || anyIn(name[:at], d.objects) || anyIn(name[at+1:], d.objects)
}

// openingClause is where a description says what the tool does; what follows is about how, or about other tools.
func openingClause(description string) string {
	const longest = 120
	description = strings.TrimSpace(description)
	if end := strings.IndexAny(description[:min(len(description), longest)], ".,;:(\n"); end >= 0 {
		return description[:end]
	}
	return clip(description, longest)
}

func singularWords(text string) []string {
	words := nameWords(clip(text, longestToolName))
	for i, word := range words {
		switch {
		case word == "messages" && i > 0 && hasWord("console log error commit", words[i-1]):
			words[i] = "message"
		case strings.HasSuffix(word, "ies"):
			words[i] = strings.TrimSuffix(word, "ies") + "y"
		case strings.HasSuffix(word, "ches") || strings.HasSuffix(word, "shes"):
			words[i] = strings.TrimSuffix(word, "es")
		case !hasWord("news sms messages", word) && !strings.HasSuffix(word, "ss"):
			words[i] = strings.TrimSuffix(word, "s")
		}
	}
	return words
}
