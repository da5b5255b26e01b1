// A container image is held to a baseline by its digest. baseline_code.go says what changed in its code.

package main

import (
	"mcpvet/internal/document"
	"mcpvet/internal/image"
	"mcpvet/internal/model"
)

func pinnedImage(s *model.Snapshot) document.Value {
	if s.Image == nil {
		return document.Value{}
	}
	return document.ToJSON(s.Image)
}

func restoreImage(s *model.Snapshot, part document.Value) {
	s.Image = decodePart[model.ImageRecord](part)
}

func (d *drift) compareImage(approved, found document.Value) {
	after := decodePart[model.ImageRecord](found)
	if detail := image.Compare(decodePart[model.ImageRecord](approved), after); detail != "" {
		d.seen = append(d.seen, model.Observation{
			Rule: ruleChangedImage, Subject: after.Reference, Location: model.At("image"), Detail: detail,
			Position: d.record.positionOf("image"), Found: after.Digest,
		})
	}
}
