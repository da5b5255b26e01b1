// Starts a fetched server again with made-up settings, if it quits for want of them.

package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mcpvet/internal/advice"
	"mcpvet/internal/model"
	"mcpvet/internal/target"
)

// mostStarts allows for a server that complains of one missing setting at a time.
const mostStarts = 6

// collectWithPlaceholders is collectLive, repeated with what each failure asks for. It returns all that was added.
// standIns is the tree's.
func collectWithPlaceholders(ctx context.Context, req *scanRequest, e model.Endpoint, standIns string) (
	*model.Snapshot, advice.Remedy, error) {
	var added advice.Remedy
	trying := *req
	if req.retry != nil {
		trying.retry = func(next advice.Remedy) string { return req.retry(added.And(next)) }
	}
	for starts := 1; ; starts++ {
		amended := e
		amended.Env, amended.Command = slices.Concat(e.Env, added.Env), slices.Concat(e.Command, added.Args)
		if added.Unbuilt {
			amended.Env = append(amended.Env, "NODE_OPTIONS="+e.Env.Get("NODE_OPTIONS")+" "+standIns)
		}
		options, err := clientOptionsFor(req, amended)
		if err != nil {
			return nil, added, err
		}
		s := e.NewSnapshot() // to which no made-up value is a secret
		hideProxyPasswords(s, req.env)
		err = inspectLive(ctx, &trying, amended, options, s)
		var failed advisedError                                                            // with no remedy, unless one is found
		if !errors.As(s.Failure, &failed) && listsNoTools(s) && len(s.Observations) == 0 { // a new start would lose those
			failed.remedy = advice.ForNoTools(advice.Failure{Env: amended.Env, Code: advice.SettingsNear(options.route.process.EntryScript())})
		}
		switch {
		case err != nil || starts == mostStarts:
			return s, added, err
		case failed.remedy.Unbuilt && !added.Unbuilt && standIns != "": // that lack is mcpvet's doing, whatever the target
			added.Unbuilt = true
		case mayApply(req, failed.remedy):
			added = added.And(failed.remedy)
		default:
			return s, added, nil
		}
	}
}

// listsNoTools reports whether a server says that it has tools, and shows none.
func listsNoTools(s *model.Snapshot) bool {
	return s.WasListed() && s.Capabilities.Get("tools").Present() && len(s.Lists[model.ListTools].Items) == 0
}

// mayApply reports whether a remedy still starts what the user asked about. A configuration's entry is whole as it is
// written. A command leaves its variables open, and a package's name its arguments too. No remedy may grant anything,
// and with the network a made-up address would be contacted.
func mayApply(req *scanRequest, r advice.Remedy) bool {
	if req.kind != targetLive || req.grants.Network || len(r.Flags) > 0 || advice.SetsAnyOf(r.Env, req.endpoint.Env) {
		return false
	}
	if len(r.Args) > 0 {
		return req.target.Kind == target.Package
	}
	return len(r.Env) > 0
}

// describePlaceholders ends the sentence that says what was installed.
func describePlaceholders(added advice.Remedy) string {
	var parts []string
	if len(added.Env) > 0 {
		parts = append(parts, "the made-up variables "+strings.Join(added.Env, " "))
	}
	if len(added.Args) > 0 {
		parts = append(parts, "the arguments "+strings.Join(added.Args, " "))
	}
	if added.Unbuilt {
		parts = append(parts, "empty stand-ins for the native modules that install scripts would build")
	}
	if len(parts) == 0 {
		return ""
	}
	return "; it would not start as it was given, so mcpvet added " + strings.Join(parts, " and ") + "; a real start may list other tools"
}
