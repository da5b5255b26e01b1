package main

import (
	"cmp"
	"context"
	"fmt"
	"time"
)

// advisoryOptions say where advisories come from.
type advisoryOptions struct {
	databases []string
	online    bool
	address   string // of a mirror of the API
}

func (o advisoryOptions) wanted() bool { return len(o.databases) > 0 || o.online }

// checkDependencies compares the packages of all servers with the advisories,
// in one pass over the data. An error means that -osv-db names no database.
func checkDependencies(ctx context.Context, req *scanRequest, servers []*snapshot) error {
	var releases []release
	listed := map[release]bool{}
	for _, s := range servers {
		for _, d := range s.dependencies {
			if s.isNamedPackage(d) {
				s.observations = append(s.observations, lookalikePackage(d)...)
			}
			if r, ok := releaseToLookUp(d); ok && !listed[r] {
				listed[r], releases = true, append(releases, r)
			}
		}
	}
	if !req.advisories.wanted() {
		for _, s := range servers {
			s.skipUnasked(osvAnalyzer, "-osv-db PATH, or -osv-online")
		}
		return nil
	}
	req.progress("looking up advisories")
	answer, err := lookUpAdvisories(ctx, req, releases)
	if err != nil {
		return err
	}
	if !answer.data.AsOf.IsZero() {
		answer.data.AgeDays = max(0, int(time.Since(answer.data.AsOf)/(24*time.Hour)))
	}
	for _, s := range servers {
		applyAdvisories(s, answer)
	}
	return nil
}

// isNamedPackage reports whether d is the package that is scanned or started, whose name someone typed.
func (s *snapshot) isNamedPackage(d dependency) bool {
	if s.origin != nil {
		return d.release == release{s.origin.Ecosystem, s.origin.Name, s.origin.Version}
	}
	return s.transport != transportSource
}

// whyUnchecked returns "" for a dependency that can be looked up.
func whyUnchecked(d dependency) string {
	switch {
	case d.unresolved != "":
		return d.unresolved
	case d.version == "":
		return "no version is given; pin one, or add a lock file"
	case !isExactVersion(d.ecosystem, d.version):
		return "its version is a range or cannot be ordered; pin one, or add a lock file"
	}
	return ""
}

// releaseToLookUp gives a dependency without an exact version one that stands in.
func releaseToLookUp(d dependency) (release, bool) {
	switch r := d.release; {
	case d.unresolved != "":
		return r, false
	case isExactVersion(r.ecosystem, r.version):
		return r, true
	case r.version == "" || r.version == "latest" || r.version == "*":
		return release{r.ecosystem, r.name, versionNewest}, true
	}
	return release{d.ecosystem, d.name, versionAny}, true
}

func lookUpAdvisories(ctx context.Context, req *scanRequest, releases []release) (*osvAnswer, error) {
	if !req.advisories.online {
		answer, err := searchOSVDatabase(ctx, req.advisories.databases, releases)
		if err != nil {
			return nil, fmt.Errorf("-osv-db: %w", err)
		}
		return answer, nil
	}
	config, err := req.tls.load()
	if err != nil {
		return nil, err
	}
	var secrets redactor
	service, err := newWebService(cmp.Or(req.advisories.address, publicOSVAPI), &secrets)
	if err != nil {
		return nil, fmt.Errorf("-osv-url: %w", err)
	}
	web := newFetcher(config, req.timeout)
	defer web.close()
	answer, outage := osvAPI{web, service}.ask(ctx, releases)
	if outage != nil {
		answer.outage = "the OSV API failed: " + secrets.hideAll(outage.Error())
	}
	return answer, nil
}

// applyAdvisories gives one server its findings, and a gap for each package that cannot be called clean.
func applyAdvisories(s *snapshot, answer *osvAnswer) {
	if len(s.dependencies) == 0 && !s.dependenciesMissed {
		s.addAnalyzer(osvAnalyzer, analyzerSkipped, "no package or dependency of this server is known")
		return
	}
	if answer.outage != "" {
		s.addAnalyzer(osvAnalyzer, analyzerError, answer.outage)
	}
	for _, fault := range answer.faults {
		s.addGap(fault.Reason, fault.Location, "part of the advisory database was not read: "+fault.Detail)
	}
	data := answer.data
	for _, uses := range groupUses(s.dependencies) {
		d := uses[0]
		why := cmp.Or(whyUnchecked(d), answer.undecided[d.release])
		if r, ok := releaseToLookUp(d); ok {
			s.observations = append(s.observations, advisoryObservations(uses, answer.matches[r])...)
		}
		if why == "" {
			data.Checked++
			continue
		}
		if data.Unchecked++; why != osvUnanswered { // the outage's own gap covers those
			location := d.coordinate()
			if d.position.known() {
				location = d.position.String()
			}
			s.addGap(gapUnchecked, location, d.coordinate()+" was not checked: "+why)
		}
	}
	s.advisories = &data
	switch {
	case answer.outage != "":
	case s.dependenciesMissed || data.Unchecked > 0 || len(answer.faults) > 0:
		s.addAnalyzer(osvAnalyzer, analyzerPartial, data.String())
	default:
		s.addAnalyzer(osvAnalyzer, analyzerCompleted, data.String())
	}
}

// groupUses puts together the places that name one release, in the order in which they were found.
func groupUses(dependencies []dependency) [][]dependency {
	type identity struct {
		packageKey
		version, unresolved string
	}
	var groups [][]dependency
	index := map[identity]int{}
	for _, d := range dependencies {
		id := identity{d.key(), d.version, d.unresolved}
		i, known := index[id]
		if !known {
			i, index[id], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], d)
	}
	return groups
}
