// Package advisories holds the packages that servers start or depend on to published advisories.
// The osv package reads the advisories; this one decides what to ask, and what the answer means for each server.
package advisories

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/osv"
	"mcpvet/internal/packages"
	"mcpvet/internal/redact"
	"mcpvet/internal/web"
)

// Sources say where advisories come from.
type Sources struct {
	Databases []string
	Online    bool
	Address   string // of a mirror of the API
}

// A Request is all that a look-up may use.
type Request struct {
	Sources
	TLS      web.TLSFiles
	Timeout  time.Duration
	Progress func(doing string)
}

// Wanted reports whether there is any source besides the built-in table.
func (o Sources) Wanted() bool { return len(o.Databases) > 0 || o.Online }

// Check compares the packages of all servers with the advisories,
// in one pass over the data. An error means that -osv-db names no database.
func Check(ctx context.Context, req Request, servers []*model.Snapshot) error {
	var releases []model.Release
	listed := map[model.Release]bool{}
	for _, s := range servers {
		for _, d := range s.Dependencies {
			if isNamedPackage(s, d) && !s.DependenciesSaved { // a saved report carries that finding
				s.Observations = append(s.Observations, packages.Lookalike(d)...)
			}
			if r, ok := releaseToLookUp(d); ok && !listed[r] {
				listed[r], releases = true, append(releases, r)
			}
		}
	}
	answer, err := lookUpAdvisories(ctx, req, releases)
	if err != nil {
		return err
	}
	if !answer.Data.AsOf.IsZero() {
		answer.Data.AgeDays = max(0, int(time.Since(answer.Data.AsOf)/(24*time.Hour)))
	}
	for _, s := range servers {
		if req.Wanted() {
			applyAdvisories(s, answer)
		} else {
			applyBuiltin(s, answer)
		}
	}
	return nil
}

// NoteInstalledCopies records a package that npx would take from the working folder, as it is installed there.
func NoteInstalledCopies(s *model.Snapshot) {
	for _, d := range s.Dependencies {
		if d.Ecosystem == model.EcosystemNPM && files.IsRegular("node_modules/"+d.Name+"/package.json") {
			s.DependencyGaps = append(s.DependencyGaps, model.Gap{
				Reason: model.GapUnchecked, Location: d.Coordinate(),
				Detail: "it runs from node_modules here, whose versions were not looked up; " +
					"check those with -source . or a fresh installation with -fetch",
			})
		}
	}
}

// isNamedPackage reports whether d is the package that is scanned or started, whose name someone typed.
func isNamedPackage(s *model.Snapshot, d model.Dependency) bool {
	if s.Origin != nil {
		return d.Release == s.Origin.Release()
	}
	return s.Transport != model.TransportSource && s.Image == nil
}

// releaseToLookUp gives a dependency without an exact version one that stands in.
func releaseToLookUp(d model.Dependency) (model.Release, bool) {
	switch r := d.Release; {
	case d.Unresolved != "":
		return r, false
	case model.IsExactVersion(r.Ecosystem, r.Version):
		return r, true
	case r.Version == "" || r.Version == "latest" || r.Version == "*":
		return model.Release{Ecosystem: r.Ecosystem, Name: r.Name, Version: osv.VersionNewest}, true
	}
	return model.Release{Ecosystem: d.Ecosystem, Name: d.Name, Version: osv.VersionAny}, true
}

func lookUpAdvisories(ctx context.Context, req Request, releases []model.Release) (*osv.Answer, error) {
	if !req.Wanted() {
		return osv.BuiltinAnswer(releases), nil
	}
	req.Progress("looking up advisories")
	if !req.Online {
		answer, err := osv.SearchDatabase(ctx, req.Databases, releases)
		if err != nil {
			return nil, fmt.Errorf("-osv-db: %w", err)
		}
		answer.AddBuiltin(releases)
		return answer, nil
	}
	config, err := req.TLS.Load()
	if err != nil {
		return nil, err
	}
	var secrets redact.Redactor
	service, err := web.NewService(cmp.Or(req.Address, osv.PublicAPI), &secrets)
	if err != nil {
		return nil, fmt.Errorf("-osv-url: %w", err)
	}
	web := web.NewFetcher(config, req.Timeout)
	defer web.Close()
	answer, outage := osv.API{Web: web, Service: service}.Ask(ctx, releases)
	answer.AddBuiltin(releases)
	if outage != nil {
		answer.Outage = "the OSV API failed: " + secrets.HideAll(outage.Error())
	}
	return answer, nil
}
