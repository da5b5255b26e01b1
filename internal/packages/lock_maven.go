package packages

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/text"
)

func readGradleLock(f *dependencyFile) error {
	f.eachLine("#", func(line string, at text.Position) {
		coordinate, configurations, _ := strings.Cut(line, "=")
		switch parts := strings.Split(strings.TrimSpace(coordinate), ":"); {
		case len(parts) >= 3:
			forTests := configurations != "" &&
				strings.Count(","+configurations, ",test") == strings.Count(configurations, ",")+1
			f.add(dependencyEntry{name: parts[0] + ":" + parts[1], version: parts[2], at: at, development: forTests})
		case parts[0] != "empty":
			f.fault(at, "not of the form group:artifact:version=configurations")
		}
	})
	return nil
}

type pomCoordinate struct {
	Group    string `xml:"groupId"`
	Artifact string `xml:"artifactId"`
	Version  string `xml:"version"`
}

type pomDependency struct {
	pomCoordinate
	Scope  string `xml:"scope"`
	offset int
}

func (d *pomDependency) UnmarshalXML(decoder *xml.Decoder, start xml.StartElement) error {
	type plain pomDependency
	d.offset = int(decoder.InputOffset()) - len("<dependency>")
	return decoder.DecodeElement((*plain)(d), &start)
}

type pomProperty struct {
	XMLName xml.Name
	Value   string `xml:",chardata"`
}

// A pomSection is what a project and each of its profiles may hold.
type pomSection struct {
	Properties struct {
		List []pomProperty `xml:",any"`
	} `xml:"properties"`
	Dependencies []pomDependency `xml:"dependencies>dependency"`
	Managed      []pomDependency `xml:"dependencyManagement>dependencies>dependency"`
}

type pomProject struct {
	XMLName xml.Name `xml:"project"`
	pomCoordinate
	pomSection
	Parent struct {
		pomCoordinate
		RelativePath string `xml:"relativePath"`
	} `xml:"parent"`
	Profiles []pomSection `xml:"profiles>profile"`

	parent     *pomProject // if it is in the tree
	properties map[string]string
	managed    map[string]string // versions, by artifact
}

// loadPom parses a pom.xml once, with its ancestors inside the tree.
func (t *DependencyTree) loadPom(name string, file *text.File) (*pomProject, error) {
	if p := t.poms[name]; p != nil {
		return p, nil
	}
	if err := checkManifestSize(file); err != nil {
		return nil, err
	}
	p := &pomProject{properties: map[string]string{}, managed: map[string]string{}}
	decoder := xml.NewDecoder(strings.NewReader(file.Text))
	decoder.Entity = xml.HTMLEntity
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil } // the text is known to be UTF-8
	if err := decoder.Decode(p); err != nil {
		return nil, fmt.Errorf("%s: not a valid pom.xml: %w", file.Name, err)
	}
	t.poms[name] = p
	p.Group, p.Version = cmp.Or(p.Group, p.Parent.Group), cmp.Or(p.Version, p.Parent.Version)
	for _, section := range append(p.Profiles, p.pomSection) { // the project's own come last, and win
		for _, property := range section.Properties.List {
			p.properties[property.XMLName.Local] = property.Value
		}
		for _, d := range section.Managed {
			p.managed[d.managedKey(p)] = d.Version
		}
	}
	p.properties["project.groupId"], p.properties["project.artifactId"], p.properties["project.version"] = p.Group, p.Artifact, p.Version
	p.properties["project.parent.groupId"], p.properties["project.parent.version"] = p.Parent.Group, p.Parent.Version

	parentName := path.Join(path.Dir(name), cmp.Or(strings.TrimSpace(p.Parent.RelativePath), ".."))
	if path.Ext(parentName) != ".xml" {
		parentName = path.Join(parentName, "pom.xml")
	}
	parent := t.poms[parentName]
	if parent == nil && p.Parent.Artifact != "" {
		if parentFile, err := t.open(parentName); err == nil {
			parent, _ = t.loadPom(parentName, parentFile) // its fault is reported when its own turn comes
		}
	}
	if parent != nil && parent.Artifact == p.Parent.Artifact {
		p.parent = parent
	}
	return p, nil
}

func (d pomDependency) managedKey(p *pomProject) string {
	return strings.ReplaceAll(strings.TrimSpace(d.Group), "${project.groupId}", p.Group) + ":" + strings.TrimSpace(d.Artifact)
}

// inherited looks for a value in the project and then in its ancestors, which may form a loop.
func (p *pomProject) inherited(value func(*pomProject) string) string {
	for depth := 0; p != nil && depth < limits.PomExpansions; p, depth = p.parent, depth+1 {
		if found := strings.TrimSpace(value(p)); found != "" {
			return found
		}
	}
	return ""
}

// expand puts in the ${properties} that the tree defines, and leaves the others.
func (p *pomProject) expand(text string) string {
	for range limits.PomExpansions {
		before, rest, _ := strings.Cut(text, "${")
		name, after, closed := strings.Cut(rest, "}")
		value := p.inherited(func(p *pomProject) string { return p.properties[name] })
		if !closed || value == "" || len(value) > limits.VersionBytes {
			break
		}
		text = before + value + after
	}
	return strings.TrimSpace(text)
}

func readPom(f *dependencyFile) error {
	p, err := f.tree.loadPom(f.path, f.File)
	if err != nil {
		return err
	}
	f.addOwn(p.expand(p.Group) + ":" + p.expand(p.Artifact))
	for _, section := range append([]pomSection{p.pomSection}, p.Profiles...) {
		for _, d := range section.Dependencies {
			key := d.managedKey(p)
			version := p.expand(cmp.Or(strings.TrimSpace(d.Version),
				p.inherited(func(p *pomProject) string { return p.managed[key] })))
			if strings.HasPrefix(version, "[") && !strings.Contains(version, ",") { // a range of one version
				version = strings.Trim(version, "[]")
			}
			e := dependencyEntry{
				name: p.expand(d.Group) + ":" + p.expand(d.Artifact), version: version, at: f.Position(d.offset),
				development: strings.TrimSpace(d.Scope) == "test",
			}
			if strings.Contains(e.name, "${") {
				e.version = ""
			}
			f.add(e)
		}
	}
	return nil
}
