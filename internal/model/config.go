package model

import (
	"fmt"
	"slices"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

// TransportConfig marks a server of which only the entry in a configuration was read.
const TransportConfig TransportKind = "config"

const (
	GapNoConsent   GapReason = "consent-required"
	GapConfigError GapReason = "config-error"
	GapUnsupported GapReason = "unsupported-entry"
	GapShard       GapReason = "shard-mismatch"
)

// ConfigScope says whose file an entry is in.
type ConfigScope string

const (
	ScopeUser    ConfigScope = "user"
	ScopeSystem  ConfigScope = "system"
	ScopePlugin  ConfigScope = "plugin"
	ScopeProject ConfigScope = "project" // written by whoever can commit, so not trusted
	ScopeFile    ConfigScope = "file"    // named with -config, and in no place that a client reads
	ScopeDraft   ConfigScope = "draft"
)

// A Setup is what a client's configuration says of a server. It is empty for one that came from none.
type Setup struct {
	Entry  *ConfigOrigin
	Launch document.Value // the half of a Launch that may be shown, and digests of the other if the scan needs them
	Hidden HiddenValues   // the other half; nil for a server that was read from a saved file
	// Shared means that the entry's file is a project's, so its values are no secret from the readers of a baseline.
	Shared bool
	// Footprint is also known of a command, a URL or a package that the command line names.
	Footprint Footprint
	// Clients are those whose model sees this server beside the others that they hold. Empty means every client.
	Clients []string
}

// A ConfigOrigin is the entry of a client's configuration that a server came from.
type ConfigOrigin struct {
	Entry     string        `json:"entry"`  // its name in the file
	Client    string        `json:"client"` // empty if neither the file's place nor its shape tells
	Scope     ConfigScope   `json:"scope"`
	Position  text.Position `json:"position,omitzero"`
	Disabled  bool          `json:"disabled"`
	Inspected bool          `json:"inspected"`        // mcpvet started or contacted it
	Guarded   bool          `json:"guarded,omitzero"` // it runs behind mcpvet guard

	IgnoredBy     string `json:"-"` // as in FileOrigin
	AfterVersion1 bool   `json:"-"` // no search by the release that wrote baselines of version 1 found its file
	AfterVersion2 bool   `json:"-"` // no baseline of version 2 could hold it
	SaysOff       bool   `json:"-"` // it has a switch that is off, whether or not its client knows that switch

	IncludedTools []string `json:"includedTools,omitempty"` // if any, the client offers no others
	ExcludedTools []string `json:"excludedTools,omitempty"`
}

// Offers reports whether the client passes a tool on to its model. A nil origin hides nothing.
func (o *ConfigOrigin) Offers(tool string) bool {
	if o == nil {
		return true
	}
	included := len(o.IncludedTools) == 0 || slices.Contains(o.IncludedTools, tool) || slices.Contains(o.IncludedTools, "*")
	return included && !slices.Contains(o.ExcludedTools, tool)
}

// EntryOnly reports whether the server is known only by its entry in a configuration.
func (s *Setup) EntryOnly() bool { return s.Entry != nil && !s.Entry.Inspected }

// A Shard is one of Count parts of a list of servers. The zero value is the whole list.
type Shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	List  string `json:"list"` // a digest of the whole list, the same in all its shards
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }
