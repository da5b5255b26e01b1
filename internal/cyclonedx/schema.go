// The parts of the CycloneDX schema that are written.

package cyclonedx

import "mcpvet/internal/model"

type bomHeader struct {
	Schema       string `json:"$schema"`
	Format       string `json:"bomFormat"`
	SpecVersion  string `json:"specVersion"`
	SerialNumber string `json:"serialNumber"`
	Version      int    `json:"version"`
	Metadata     struct {
		Timestamp string `json:"timestamp"`
		Tools     struct {
			Components []bomItem `json:"components"`
		} `json:"tools"`
		Properties bomProperties `json:"properties"`
	} `json:"metadata"`
}

// A bomItem is a component, or a service if it has no type.
type bomItem struct {
	Type          string        `json:"type,omitempty"`
	Ref           string        `json:"bom-ref,omitempty"`
	Name          string        `json:"name"`
	Version       string        `json:"version,omitempty"`
	Scope         string        `json:"scope,omitempty"`
	PURL          string        `json:"purl,omitempty"`
	Hashes        []bomHash     `json:"hashes,omitempty"`
	Endpoints     []string      `json:"endpoints,omitempty"`
	Authenticated *bool         `json:"authenticated,omitempty"`
	Properties    bomProperties `json:"properties,omitempty"`
}

type bomHash struct {
	Algorithm string `json:"alg"`
	Content   string `json:"content"`
}

type bomProperty struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

type bomProperties []bomProperty

// add makes a property of each value that is not empty.
func (p *bomProperties) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*p = append(*p, bomProperty{"mcpvet:" + name, value})
		}
	}
}

type bomDependency struct {
	Ref       string   `json:"ref"`
	DependsOn []string `json:"dependsOn"`
}

type bomRef struct {
	Ref string `json:"ref"`
}

type bomSource struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

type bomReference struct {
	ID     string    `json:"id"`
	Source bomSource `json:"source"`
}

type bomRating struct {
	Severity model.Severity `json:"severity"`
}

type bomVulnerability struct {
	bomReference
	References     []bomReference `json:"references,omitempty"`
	Ratings        []bomRating    `json:"ratings"`
	CWEs           []int          `json:"cwes,omitempty"`
	Description    string         `json:"description"`
	Recommendation string         `json:"recommendation"`
	Affects        []bomRef       `json:"affects"`
}
