// Package external runs the analyzers that live outside mcpvet: the yara program, and a language model.
//
// Neither runs unless the [Options] ask for it. [runYARA] matches rule files against texts. A [reviewPlan] splits
// definitions into bounded requests to a model, and keeps a claim only if its quote is really in the definition,
// because the server under review may have talked the model into anything. Both can only add findings, and a
// failure of either is an error, never an empty result.
package external

import (
	"time"

	"mcpvet/internal/model"
)

// DefaultTimeout applies when no -timeout is given: a model may think for longer than a server may take to list.
const DefaultTimeout = 3 * time.Minute

// Options ask for the analyzers that live outside mcpvet. The zero value asks for none.
type Options struct {
	YARAFiles []string
	Model     ModelChoice
	Timeout   time.Duration // for one run of yara, or one request to a model
}

// Unusable says what is missing for the analyzers that were asked for, as far as that shows without running them.
func (o Options) Unusable(env model.Environment) []error {
	var missing []error
	if len(o.YARAFiles) > 0 {
		if _, err := findYARA(env); err != nil {
			missing = append(missing, err)
		}
	}
	if o.Model.Provider != nil {
		if _, _, err := o.Model.Locate(env); err != nil {
			missing = append(missing, err)
		}
	}
	return missing
}
