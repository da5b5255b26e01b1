// A container image is held to a baseline by its digest. baseline_code.go says what changed in its code.

package main

import (
	"cmp"
	"encoding/json"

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

func restoreImage(s *model.Snapshot, part document.Value) { s.Image = decodeImage(part) }

// decodeImage gives an empty record for a damaged one, so that any image then differs.
func decodeImage(part document.Value) *model.ImageRecord {
	var record model.ImageRecord
	if json.Unmarshal([]byte(part.Raw()), &record) != nil {
		return &model.ImageRecord{}
	}
	return &record
}

func (d *drift) compareImage(approved, found document.Value) {
	after := decodeImage(found)
	if detail := image.Compare(decodeImage(approved), after); detail != "" {
		d.seen = append(d.seen, model.Observation{
			Rule: ruleChangedImage, Subject: after.Reference, Location: model.At("image"), Detail: detail,
			Position: cmp.Or(d.record.source.Get("image").Position(), d.record.position()), Found: after.Digest,
		})
	}
}
