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

func (cmd *scanCommand) setImage(written string) error {
	if err := cmd.useImage(written); err != nil {
		return err
	}
	return cmd.setTarget("-image", targetImage)
}

func (cmd *scanCommand) useImage(written string) (err error) {
	cmd.implyFetch()
	cmd.request.endpoint.Transport = model.TransportStdio
	cmd.request.image, err = image.ParseTarget(written)
	return err
}
