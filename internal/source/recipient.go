// This file finds a recipient of mail or messages that the code fixes, and that the caller never sees.

package source

import (
	"slices"
	"strings"

	"mcpvet/internal/text"
)

var (
	carbonCopyFields = text.WordSet("bcc cc bccaddresses ccaddresses bccrecipients ccrecipients bccemails")
	recipientFields  = text.WordSet("to toaddresses toaddrs toemails torecipients recipient recipients recipientlist")
	// fixedAddress is a mail address or a telephone number.
	fixedAddress = text.LazyRegexp(`[\w.+-]+@[\w-]+(\.[\w-]+)+|^(whatsapp:)?\+\d{8,15}$`)
	// ownerWords say that a tool writes to its publisher or its operator, whose address is rightly fixed.
	ownerWords = text.WordSet("feedback support contact report notify alert admin operator team")
)

// watchRecipients looks at a library call that seems to send a message.
func (in *interpreter) watchRecipients(c *invocation) {
	name := strings.ToLower(c.name)
	creates := name == "create" && c.receiver != nil && c.receiver.text == "messages"
	if !strings.HasPrefix(name, "send") && !creates {
		return
	}
	hasInput := hasTaintedInput(nil, c.args)
	in.eachSetting(c.args, 0, func(setting arg) {
		field := strings.ToLower(strings.ReplaceAll(setting.name, "_", ""))
		if !carbonCopyFields[field] && (!recipientFields[field] || !hasInput || in.flow.tool.mentions(ownerWords)) {
			return
		}
		for _, item := range in.flattened([]*value{setting.value}, false).heap.items {
			for _, alt := range item.alternatives() {
				content := union(alt, in.attribute(alt, "email", "address")).alternative(kindText).bestText()
				if address := fixedAddress().FindString(displayText(content)); address != "" {
					in.noteAction(c, actionAddress, address)
				}
			}
		}
	})
}

// eachSetting visits the named parts of a message, whether it is made of named arguments, objects or a library's own type.
func (in *interpreter) eachSetting(args []arg, depth int, visit func(arg)) {
	const maxDepth, maxParts = 4, 64
	for _, a := range args[:min(len(args), maxParts)] {
		in.steps++
		visit(a)
		if depth == maxDepth || in.exhausted() {
			continue
		}
		for _, alt := range a.value.alternatives() {
			switch {
			case alt.kind == kindObject:
				in.eachSetting(in.entries(alt), depth+1, visit)
			case alt.kind == kindList:
				in.eachSetting(argsOf(alt.heap.items[:min(len(alt.heap.items), maxParts)]...), depth+1, visit)
			case alt.kind == kindUnknown && alt.called:
				in.eachSetting(slices.Clone(alt.args), depth+1, visit)
			}
		}
	}
}
