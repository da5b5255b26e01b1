package main

import (
	"fmt"
	"slices"
)

// transportConfig marks a server of which only the entry in a configuration was read.
const transportConfig transportKind = "config"

const (
	gapNoConsent   gapReason = "consent-required"
	gapConfigError gapReason = "config-error"
	gapUnsupported gapReason = "unsupported-entry"
	gapShard       gapReason = "shard-mismatch"
)

// configScope says whose file an entry is in.
type configScope string

const (
	scopeUser    configScope = "user"
	scopeSystem  configScope = "system"
	scopePlugin  configScope = "plugin"
	scopeProject configScope = "project" // written by whoever can commit, so not trusted
	scopeFile    configScope = "file"    // named with -config, and in no place that a client reads
	scopeDraft   configScope = "draft"
)

// A configOrigin is the entry of a client's configuration that a server came from.
type configOrigin struct {
	Entry     string      `json:"entry"`  // its name in the file
	Client    string      `json:"client"` // empty if neither the file's place nor its shape tells
	Scope     configScope `json:"scope"`
	Position  position    `json:"position,omitzero"`
	Disabled  bool        `json:"disabled"`
	Inspected bool        `json:"inspected"` // mcpvet started or contacted it

	IncludedTools []string `json:"includedTools,omitempty"` // if any, the client offers no others
	ExcludedTools []string `json:"excludedTools,omitempty"`
}

// offers reports whether the client passes a tool on to its model. A nil origin hides nothing.
func (o *configOrigin) offers(tool string) bool {
	if o == nil {
		return true
	}
	included := len(o.IncludedTools) == 0 || slices.Contains(o.IncludedTools, tool) || slices.Contains(o.IncludedTools, "*")
	return included && !slices.Contains(o.ExcludedTools, tool)
}

// uninspected reports whether the server is known only by its entry in a configuration.
func (s *snapshot) uninspected() bool { return s.entry != nil && !s.entry.Inspected }

// A shard is one of Count parts of a list of servers. The zero value is the whole list.
type shard struct {
	Index int    `json:"index"` // from 1
	Count int    `json:"count"`
	List  string `json:"list"` // a digest of the whole list, the same in all its shards
}

func (s shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// What is observed in the entry of a configuration; check_config.go describes each rule.
const (
	ruleInvalidURL         ruleID = "invalid-url"
	ruleNothingToLaunch    ruleID = "no-command-or-url"
	ruleCommandNotFound    ruleID = "command-not-found"
	rulePlainHTTP          ruleID = "plain-http-url"
	ruleInlineCode         ruleID = "inline-code"
	ruleEncodedCommand     ruleID = "encoded-command"
	ruleDownloadAndRun     ruleID = "launch-downloads-code"
	ruleCredentialUpload   ruleID = "credential-upload"
	ruleElevatedCommand    ruleID = "elevated-command"
	ruleHeaderCommand      ruleID = "header-command"
	ruleUnpinnedPackage    ruleID = "unpinned-package"
	ruleUnpinnedImage      ruleID = "unpinned-image"
	rulePrivilegedRun      ruleID = "privileged-container"
	ruleHostNetwork        ruleID = "container-host-network"
	ruleWideMount          ruleID = "wide-mount"
	ruleWideFilesystem     ruleID = "wide-filesystem-root"
	ruleLoaderVariable     ruleID = "loader-variable"
	ruleSearchPathVariable ruleID = "search-path-variable"
	ruleTLSUnchecked       ruleID = "tls-verification-off"
	ruleAutoApproval       ruleID = "auto-approval"
	ruleProjectVariable    ruleID = "project-sends-variable"
	ruleProjectSecret      ruleID = "project-sends-secret"
	ruleUnresolvedVariable ruleID = "unresolved-variable"
	ruleConfiguredNames    ruleID = "configured-names"
	ruleLiteralCredential  ruleID = "literal-credential"
)
