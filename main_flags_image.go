package main

import (
	"mcpvet/internal/image"
	"mcpvet/internal/model"
)

var imageTargetFlags = []cliFlag{{
	name: "image", value: "NAME|PATH", set: (*scanCommand).setImage,
	help: "a container image, in a registry or saved; -- docker run … may follow, to say how it starts",
	conflicts: []conflict{
		refusedIf(func(c *scanCommand) bool {
			return len(c.request.endpoint.Command) > 0 && !image.IsRun(c.request.endpoint.Command)
		},
			"the only command that can follow an image is its docker run line, as in -- docker run -i IMAGE ARGS"),
	},
}}

// setImage takes a name as one in a registry, unless it is a path or looks like one.
func (cmd *scanCommand) setImage(target string) (err error) {
	req := &cmd.request
	if name, marked := image.CutScheme(target); image.IsPath(name) && (!marked || image.IsSaved(name)) {
		req.image.saved = name
	} else if req.image.name, err = image.ParseReference(name); err != nil {
		return err
	}
	req.endpoint.Transport = model.TransportStdio
	cmd.implyFetch()
	return cmd.setTarget("-image", targetImage)
}
