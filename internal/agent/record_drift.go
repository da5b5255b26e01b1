// The findings that a changed item gives.

package agent

import (
	"cmp"
	"fmt"
	"mcpvet/internal/diff"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"strings"
)

var (
	RuleChangedItem = model.DriftRule("changed-agent-item", model.SeverityHigh, "is not as it was approved",
		"A hook, a script or a skill acts with your rights, and clients do not ask again when it changes.")
	ruleAddedAgentItem = model.AdditionRule("added-agent-item", model.SeverityHigh, "was not approved",
		"This hook, setting, skill or instruction file is new, so it has not been reviewed.")
	ruleRemovedAgentItem = model.DriftRule("removed-agent-item", model.SeverityMedium, "was approved, and is gone",
		"Its approval would cover it if it came back unnoticed.")
	RuleRemovedGuard = model.DriftRule("removed-guard", model.SeverityHigh, "is gone, and may have held the agent back",
		"A hook or a file of rules can be what stops a harmful call.")
	ruleChangedSetting = model.DriftRule("changed-setting", model.SeverityHigh, "has a changed setting",
		"A setting can approve calls, switch off a guard or load other code, and this one is not known to be harmless.")
	ruleHarmlessSetting = model.DriftRule("harmless-setting", model.SeverityInfo, "has a changed setting that gives the agent nothing",
		"The key is known to be harmless, or the change only narrows what the agent may do.")
	RuleUnapprovedItem = model.DriftRule("not-yet-approved", model.SeverityInfo, "is not yet approved",
		"The baseline was made without looking for such things, or by a release that did not record them.")
)

// Observe completes an observation on an item that has changed, come or gone.
func (c *Change) Observe(rule *model.Rule, o model.Observation) model.Observation {
	o.Rule, o.Location = rule, c.Kind().Location()
	if c.Item != nil {
		o.Subject, o.Position, o.Found = c.Item.Name, cmp.Or(o.Position, c.Item.Position), cmp.Or(o.Found, c.Item.Digest)
	} else {
		o.Subject, o.Position = c.Record.Name, c.Record.Position
	}
	return o
}

// Describe returns an observation for each changed key of an item, and one for all else.
func (c *Change) Describe() (seen []model.Observation) {
	for _, k := range c.Keys {
		rule := ruleChangedSetting
		if k.Harmless {
			rule = ruleHarmlessSetting
		}
		seen = append(seen, c.Observe(rule, k.Describe()))
	}
	if !c.Differs() {
		return seen
	}
	var rule *model.Rule
	var o model.Observation
	switch {
	case c.Item == nil && c.RemovesGuard():
		rule, o.Detail, o.Change.Before = RuleRemovedGuard, c.Record.Summary, c.Record.Summary
	case c.Item == nil:
		rule = ruleRemovedAgentItem
	case c.Record == nil:
		rule, o.Detail, o.Change.After = ruleAddedAgentItem, c.Item.Summary, c.Item.Summary
	case c.Record.Summary == c.Item.Summary || c.Item.Schema != "" || c.Kind() == model.AgentScript:
		rule, o.Detail = RuleChangedItem, cmp.Or(c.Files(), "Its options or hidden values have changed.")
	default:
		rule, o.Change = RuleChangedItem, model.Change{Before: c.Record.Summary, After: c.Item.Summary}
		o.Detail = strings.TrimSpace(fmt.Sprintf("[-%s-]{+%s+} %s", c.Record.Summary, c.Item.Summary, c.Files()))
	}
	if c.Item != nil && c.Item.Inert || c.Item == nil && c.Record.Inert {
		rule = ruleHarmlessSetting
	}
	return append(seen, c.Observe(rule, o))
}

// Describe names the key and shows its values, as far as they may be shown.
func (k KeyChange) Describe() (o model.Observation) {
	found := []string{k.Key}
	spell := func(keys []model.AgentKey) string {
		var values []string
		for _, key := range keys {
			values, found = append(values, key.Value), append(found, key.Value, key.Digest)
			o.Position = cmp.Or(o.Position, key.Position)
		}
		return strings.Join(values, " ")
	}
	o.Change.After = spell(k.Come) // first, since its position is the one to show
	found = append(found, "")
	o.Change.Before = spell(k.Gone)
	o.Found, o.Detail = string(text.AppendFields(nil, found...)), k.Key+": "
	if o.Change.Before == o.Change.After {
		o.Detail += "the value has changed; it is not shown."
		return o
	}
	for _, side := range [][3]string{{"[-", o.Change.Before, "-]"}, {"{+", o.Change.After, "+}"}} {
		if side[1] != "" {
			o.Detail += side[0] + diff.Spell(side[1], false) + side[2]
		}
	}
	return o
}
