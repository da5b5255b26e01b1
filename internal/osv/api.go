package osv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

const (
	PublicAPI   = "https://api.osv.dev"
	batchSize   = 1_000 // the most queries that the API takes at once
	connections = 8
	Unanswered  = "the OSV API gave no answer about it"
)

// A Query is one element of a querybatch request.
type Query struct {
	Package struct {
		Ecosystem model.Ecosystem `json:"ecosystem"`
		Name      string          `json:"name"`
	} `json:"package"`
	Version   string `json:"version,omitempty"`
	PageToken string `json:"page_token,omitempty"`

	release model.Release
}

func newQuery(r model.Release) Query {
	q := Query{Version: r.Version, release: r}
	q.Package.Ecosystem, q.Package.Name = r.Ecosystem, r.Name
	if r.Ecosystem == model.EcosystemPyPI { // the API compares names exactly
		q.Package.Name = r.Key().Name
	} else if r.Ecosystem != model.EcosystemMaven {
		q.Version = strings.TrimPrefix(r.Version, "v")
	}
	if isPlaceholderVersion(r.Version) { // which asks for every record of the package
		q.Version = ""
	}
	return q
}

// An API is a client of the OSV service.
type API struct {
	Web     *web.Fetcher
	Service web.Service
}

// Ask looks up releases. After an outage it returns what it had learnt, with
// the other releases undecided, and the error.
func (api API) Ask(ctx context.Context, releases []model.Release) (*Answer, error) {
	answer := newAnswer(api.Service.Shown())
	hits := map[string][]model.Release{} // by record id
	var outage error
	for batch := range slices.Chunk(releases, batchSize) {
		if outage == nil {
			outage = api.queryBatch(ctx, batch, hits)
		}
		if outage == nil {
			answer.Data.AsOf = time.Now().UTC().Truncate(time.Second)
			continue
		}
		for _, r := range batch {
			answer.leaveUndecided(r, Unanswered)
		}
	}
	return answer, errors.Join(outage, api.describe(ctx, hits, answer))
}

// queryBatch sends the queries, then again those that have another page.
func (api API) queryBatch(ctx context.Context, releases []model.Release, hits map[string][]model.Release) error {
	var queries []Query
	for _, r := range releases {
		queries = append(queries, newQuery(r))
	}
	for range limits.OSVPages {
		body := document.ToJSON(map[string][]Query{"queries": queries}).Raw()
		reply, err := api.Web.FetchJSON(ctx, web.FetchRequest{
			Service: api.Service, URL: api.Service.At("v1/querybatch"), JSON: []byte(body),
		})
		if err != nil {
			return err
		}
		var unfinished []Query
		answered := 0
		for i, result := range reply.Get("results").Items() {
			if i >= len(queries) || result.Kind() != document.Object ||
				result.Get("vulns").Present() && result.Get("vulns").Kind() != document.Array {
				return errors.New("its results do not line up with the queries")
			}
			for _, hit := range result.Get("vulns").Items() {
				id := hit.Get("id").Str()
				if id == "" {
					return errors.New("it lists an advisory without an id")
				}
				if r := queries[i].release; isMalwareID(id) || !isPlaceholderVersion(r.Version) {
					hits[id] = append(hits[id], r)
				}
			}
			queries[i].PageToken = result.Get("next_page_token").Str()
			if queries[i].PageToken != "" {
				unfinished = append(unfinished, queries[i])
			}
			answered++
		}
		if answered != len(queries) {
			return fmt.Errorf("it answered %d of %d queries", answered, len(queries))
		}
		queries = unfinished
		if len(queries) == 0 {
			return nil
		}
	}
	return fmt.Errorf("more than the limit of %d pages", limits.OSVPages)
}

// describe fetches the record behind each id. The API has said that it affects
// the release, so a record that cannot be had is still a match, with its id alone.
func (api API) describe(ctx context.Context, hits map[string][]model.Release, answer *Answer) error {
	ids := slices.Sorted(maps.Keys(hits))
	matches, failures := make([]map[model.Release]advisoryMatch, len(ids)), make([]error, len(ids))
	var outage atomic.Pointer[error] // spares the other records their retries
	model.InParallel(len(ids), connections, func(i int) {
		var v document.Value
		if err := outage.Load(); err != nil {
			failures[i] = *err
		} else {
			v, failures[i] = api.Web.FetchJSON(ctx, web.FetchRequest{
				Service: api.Service, URL: api.Service.At("v1/vulns/" + url.PathEscape(ids[i])), Limit: limits.AdvisoryBytes,
			})
		}
		if err := failures[i]; err != nil && !web.IsNotFound(err) {
			outage.Store(&err)
		} else if err == nil && v.Get("id").Str() == "" {
			failures[i] = errors.New("the answer is no OSV record")
		}
		matches[i] = matchesOfHit(ids[i], record{v}, hits[ids[i]])
	})
	var failure error
	for i, id := range ids {
		for r, match := range matches[i] {
			answer.Matches[r] = append(answer.Matches[r], match)
			answer.noteKnown(match.advisory)
		}
		if failure == nil && failures[i] != nil {
			failure = fmt.Errorf("the record %s could not be fetched, so its severity and fix are unknown: %w",
				text.Clip(id, longestAdvisoryText), failures[i])
		}
	}
	return failure
}

func matchesOfHit(id string, found record, releases []model.Release) map[model.Release]advisoryMatch {
	if found.withdrawn() {
		return nil
	}
	a, entries := found.advisory(), found.entriesByPackage()
	a.id = text.Clip(id, longestAdvisoryText)
	matches := map[model.Release]advisoryMatch{}
	for _, r := range releases {
		if result := evaluate(id, r, entries[r.Key()]); result.affected || !isPlaceholderVersion(r.Version) {
			matches[r] = result.match(a)
		}
	}
	return matches
}
