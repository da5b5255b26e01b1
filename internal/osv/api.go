package main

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
)

const (
	publicOSVAPI   = "https://api.osv.dev"
	osvBatchSize   = 1_000 // the most queries that the API takes at once
	osvConnections = 8
	osvUnanswered  = "the OSV API gave no answer about it"
)

type osvQuery struct {
	Package struct {
		Ecosystem ecosystem `json:"ecosystem"`
		Name      string    `json:"name"`
	} `json:"package"`
	Version   string `json:"version,omitempty"`
	PageToken string `json:"page_token,omitempty"`

	release release
}

func newOSVQuery(r release) osvQuery {
	q := osvQuery{Version: r.version, release: r}
	q.Package.Ecosystem, q.Package.Name = r.ecosystem, r.name
	if r.ecosystem == ecosystemPyPI { // the API compares names exactly
		q.Package.Name = r.key().name
	} else if r.ecosystem != ecosystemMaven {
		q.Version = strings.TrimPrefix(r.version, "v")
	}
	if isStandInVersion(r.version) { // which asks for every record of the package
		q.Version = ""
	}
	return q
}

type osvAPI struct {
	web     *fetcher
	service webService
}

// ask looks up releases. After an outage it returns what it had learnt, with
// the other releases undecided, and the error.
func (api osvAPI) ask(ctx context.Context, releases []release) (*osvAnswer, error) {
	answer := newOSVAnswer(api.service.shown())
	hits := map[string][]release{} // by record id
	var outage error
	for batch := range slices.Chunk(releases, osvBatchSize) {
		if outage == nil {
			outage = api.queryBatch(ctx, batch, hits)
		}
		if outage == nil {
			answer.data.AsOf = time.Now().UTC().Truncate(time.Second)
			continue
		}
		for _, r := range batch {
			answer.leaveUndecided(r, osvUnanswered)
		}
	}
	return answer, errors.Join(outage, api.describe(ctx, hits, answer))
}

// queryBatch sends the queries, then again those that have another page.
func (api osvAPI) queryBatch(ctx context.Context, releases []release, hits map[string][]release) error {
	var queries []osvQuery
	for _, r := range releases {
		queries = append(queries, newOSVQuery(r))
	}
	for range maxOSVPages {
		body := toJSON(map[string][]osvQuery{"queries": queries}).raw()
		reply, err := api.web.fetchJSON(ctx, fetchRequest{service: api.service, url: api.service.at("v1/querybatch"), json: []byte(body)})
		if err != nil {
			return err
		}
		var unfinished []osvQuery
		answered := 0
		for i, result := range reply.get("results").items() {
			if i >= len(queries) || result.kind() != jsonObject || result.get("vulns").present() && result.get("vulns").kind() != jsonArray {
				return errors.New("its results do not line up with the queries")
			}
			for _, hit := range result.get("vulns").items() {
				id := hit.get("id").str()
				if id == "" {
					return errors.New("it lists an advisory without an id")
				}
				if r := queries[i].release; isMalwareID(id) || !isStandInVersion(r.version) {
					hits[id] = append(hits[id], r)
				}
			}
			if queries[i].PageToken = result.get("next_page_token").str(); queries[i].PageToken != "" {
				unfinished = append(unfinished, queries[i])
			}
			answered++
		}
		if answered != len(queries) {
			return fmt.Errorf("it answered %d of %d queries", answered, len(queries))
		}
		if queries = unfinished; len(queries) == 0 {
			return nil
		}
	}
	return fmt.Errorf("more than the limit of %d pages", maxOSVPages)
}

// describe fetches the record behind each id. The API has said that it affects
// the release, so a record that cannot be had is still a match, with its id alone.
func (api osvAPI) describe(ctx context.Context, hits map[string][]release, answer *osvAnswer) error {
	ids := slices.Sorted(maps.Keys(hits))
	matches, failures := make([]map[release]advisoryMatch, len(ids)), make([]error, len(ids))
	var outage atomic.Pointer[error] // spares the other records their retries
	inParallel(len(ids), osvConnections, func(i int) {
		var v jsonValue
		if err := outage.Load(); err != nil {
			failures[i] = *err
		} else {
			v, failures[i] = api.web.fetchJSON(ctx, fetchRequest{service: api.service, url: api.service.at("v1/vulns/" + url.PathEscape(ids[i])), limit: maxAdvisoryBytes})
		}
		if err := failures[i]; err != nil && !isNotFound(err) {
			outage.Store(&err)
		} else if err == nil && v.get("id").str() == "" {
			failures[i] = errors.New("the answer is no OSV record")
		}
		matches[i] = matchesOfHit(ids[i], osvRecord{v}, hits[ids[i]])
	})
	var failure error
	for i, id := range ids {
		for r, match := range matches[i] {
			answer.matches[r] = append(answer.matches[r], match)
		}
		if failure == nil && failures[i] != nil {
			failure = fmt.Errorf("the record %s could not be fetched, so its severity and fix are unknown: %w", clip(id, longestAdvisoryText), failures[i])
		}
	}
	return failure
}

func matchesOfHit(id string, record osvRecord, releases []release) map[release]advisoryMatch {
	if record.withdrawn() {
		return nil
	}
	a, entries := record.advisory(), record.entriesByPackage()
	a.id = clip(id, longestAdvisoryText)
	matches := map[release]advisoryMatch{}
	for _, r := range releases {
		if ruling := ruleOnRelease(id, r, entries[r.key()]); ruling.affected || !isStandInVersion(r.version) {
			matches[r] = ruling.match(a)
		}
	}
	return matches
}
