package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"mcpvet/internal/files"
	"mcpvet/internal/model"
	"mcpvet/internal/oauth"
	"mcpvet/internal/web"
)

// protectedServer describes the route's server to package oauth. The caller closes its Net.
func (r route) protectedServer(s *model.Snapshot) (*oauth.Server, error) {
	u, err := web.ParseHTTPURL(r.url)
	if err != nil {
		return nil, err
	}
	endpoint := &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}
	return &oauth.Server{Endpoint: endpoint, Host: r.headers.Get("Host"), Net: web.NewClient(r.tls), Snapshot: s}, nil
}

// loginOptions say how to get a token, and where to keep it.
type loginOptions struct {
	flow      *oauth.Login
	tokenFile string // "" keeps the token in memory only
	// withTimeout bounds each connection to the server. The user's time in the browser does not count.
	withTimeout func(context.Context) (context.Context, context.CancelFunc)
}

// signIn returns the route with a token in it. A login that fails is a gap, and leaves the route as it was.
// The token travels as any header does, so it never leaves the server's origin.
func signIn(ctx context.Context, login loginOptions, options clientOptions, s *model.Snapshot) (route, error) {
	bearing := func(token string) route { return options.route.with(http.Header{"Authorization": {"Bearer " + token}}) }
	try := func(r route) (oauth.Demand, error) {
		ctx, cancel := login.withTimeout(ctx)
		defer cancel()
		options := options
		options.route = r
		return authDemand(ctx, options, s)
	}
	demand, err := try(options.route)
	if err != nil || !demand.Refused && options.route.headers.Get("Authorization") != "" {
		return options.route, nil // the listing will say what is wrong, if anything is
	}
	server, err := options.route.protectedServer(s)
	if err != nil {
		return options.route, err
	}
	defer server.Net.Close()
	token, err := login.flow.Token(ctx, server, demand, func(token string) oauth.Demand {
		demand, _ := try(bearing(token))
		return demand
	})
	switch {
	case errors.Is(err, oauth.ErrNotOffered):
		return options.route, nil
	case err != nil:
		s.AddGap(gapLoginFailed, "connection", "could not sign in: "+s.Secrets.Excerpt(err.Error()))
		return options.route, nil
	}
	return bearing(token), saveToken(login.tokenFile, token)
}

// authDemand asks for the first page of each list, until the server demands a token or a better one.
func authDemand(ctx context.Context, options clientOptions, s *model.Snapshot) (oauth.Demand, error) {
	c, err := connect(ctx, options, &model.Snapshot{Secrets: s.Secrets})
	if r := refusalIn(err); r.wantsCredentials() {
		return oauth.Demand{Refused: true, Challenge: r.challenge}, nil
	} else if err != nil {
		return oauth.Demand{}, err
	}
	defer c.close()
	for _, kind := range model.ListKinds {
		if r := refusalIn(c.call(listMethod(kind), nil).err); r.wantsCredentials() {
			return oauth.Demand{Refused: true, Challenge: r.challenge}, nil
		}
	}
	return oauth.Demand{}, nil
}

// saveToken writes what -header @FILE reads, if a path is given.
func saveToken(path, token string) error {
	if path == "" {
		return nil
	}
	return files.WriteAtomic(path, func(w io.Writer) error {
		_, err := fmt.Fprintf(w, "Authorization: Bearer %s\n", token)
		return err
	})
}
