package main

import "mcpvet/internal/text"

func (d *drift) compareLaunch() {
	d.compareIfBothKnow("launch", ruleChangedLaunch, d.record.Launch, text.CanonicalValue(d.server.Launch))
}
