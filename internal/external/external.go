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

// unusable says what is missing for the analyzers that were asked for, as far as that shows without running them.
func (o externalOptions) unusable(env environment) []error {
	var missing []error
	if len(o.yaraFiles) > 0 {
		if _, err := findYARA(env); err != nil {
			missing = append(missing, err)
		}
	}
	if o.model.provider != nil {
		if _, _, err := o.model.locate(env); err != nil {
			missing = append(missing, err)
		}
	}
	return missing
}
