package main

import "time"

// defaultExternalTimeout applies when no -timeout is given: a model may think for longer than a server may take to list.
const defaultExternalTimeout = 3 * time.Minute

// externalOptions ask for the analyzers that live outside mcpvet. The zero value asks for none.
type externalOptions struct {
	yaraFiles []string
	model     modelChoice
	timeout   time.Duration // for one run of yara, or one request to a model
}

func (o externalOptions) wanted() bool { return len(o.yaraFiles) > 0 || o.model.provider != nil }
