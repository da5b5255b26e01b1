package oauth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
)

// A Grant is a way to get a token.
type Grant string

const (
	GrantCode              Grant = "authorization-code" // a person signs in
	GrantClientCredentials Grant = "client-credentials"
)

// Options are what the operator chose.
type Options struct {
	Grant        Grant // empty for no login
	ClientID     string
	ClientSecret string
	Scopes       []string // in place of those that the server asks for
	Issuer       string   // the only authorization server to accept
	Redirect     *url.URL // on loopback; by default a free port
}

// A Login gets tokens for the servers of one scan, one at a time.
type Login struct {
	Options
	Timeout time.Duration // for the requests before, and again for those after, the sign-in in the browser
	Person  *Person

	mutex sync.Mutex
}

// A Demand is a server's answer to a client that tried to list it.
type Demand struct {
	Refused   bool // with HTTP 401 or 403
	Challenge Challenge
}

// Token signs in to a server. try lists it with a token, and says whether that was enough.
// A server that then asks for further scopes gets a few more logins, unless the operator chose the scopes.
func (l *Login) Token(ctx context.Context, s *Server, demand Demand, try func(token string) Demand) (string, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	s.Snapshot.Secrets.Add(l.ClientSecret)
	timed, cancel := l.withTimeout(ctx)
	defer cancel()
	a, err := s.discover(timed, demand, l.Issuer)
	if err != nil {
		return "", err
	}
	f := &flow{Login: l, server: s, authServer: a, scopes: firstNonEmpty(l.Scopes, demand.Challenge.scopes(), a.scopes)}
	defer f.close()
	if err := f.prepare(timed); err != nil {
		return "", err
	}
	for logins := 1; ; logins++ {
		token, err := f.run(ctx)
		if err != nil || len(l.Scopes) > 0 || logins == limits.Logins || !f.addScopes(try(token)) {
			return token, err
		}
	}
}

func (l *Login) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, l.Timeout, fmt.Errorf("no answer within %v (see -timeout)", l.Timeout))
}

func firstNonEmpty(lists ...[]string) []string {
	for _, list := range lists {
		if len(list) > 0 {
			return slices.Clone(list)
		}
	}
	return nil
}

// A flow is the state of one login to one server.
type flow struct {
	*Login
	server     *Server
	authServer *authServer
	scopes     []string

	client        client
	tokenAddress  string
	signInAddress string    // for GrantCode
	callback      *callback // likewise
}

// prepare checks every endpoint and registers the client if need be, before the user is sent to a browser.
func (f *flow) prepare(ctx context.Context) (err error) {
	f.client = f.givenClient()
	f.tokenAddress, err = f.server.endpointOf(ctx, f.authServer, "token_endpoint")
	if err != nil || f.Grant != GrantCode {
		return err
	}
	if f.signInAddress, err = f.server.endpointOf(ctx, f.authServer, "authorization_endpoint"); err != nil {
		return err
	}
	if !offersPKCE(f.authServer.metadata) {
		return f.server.observe(ruleFaultyMetadata, "issuerMetadata.code_challenge_methods_supported", "", detailNoPKCE)
	}
	if f.callback, err = listen(f.Redirect); err != nil || !f.mustRegister() {
		return err
	}
	return f.register(ctx)
}

func (f *flow) close() {
	if f.callback != nil {
		f.callback.close()
	}
}

// addScopes adds the scopes that a refusal asks for, and reports whether any is new.
func (f *flow) addScopes(demand Demand) bool {
	before := len(f.scopes)
	if demand.Refused && demand.Challenge.Param("error") == "insufficient_scope" {
		for _, scope := range demand.Challenge.scopes() {
			if !slices.Contains(f.scopes, scope) {
				f.scopes = append(f.scopes, scope)
			}
		}
	}
	return len(f.scopes) > before
}

func (f *flow) run(ctx context.Context) (token string, err error) {
	asked := url.Values{"resource": {f.authServer.resource}}
	shown := "no particular scope"
	if len(f.scopes) > 0 {
		asked.Set("scope", strings.Join(f.scopes, " "))
		shown = "the scopes " + asked.Get("scope")
	}
	if len(asked.Get("scope")) > limits.ScopeBytes {
		return "", fmt.Errorf("the scopes are longer than the limit of %d bytes; choose some with -oauth-scope", limits.ScopeBytes)
	}
	f.Person.tell("signing in to %s at %s, asking for %s", f.server.origin(), f.authServer.issuer, shown)
	if f.Grant == GrantCode {
		if asked, err = f.authorize(ctx, asked); err != nil {
			return "", err
		}
	} else {
		asked.Set("grant_type", "client_credentials")
	}
	ctx, cancel := f.withTimeout(ctx)
	defer cancel()
	return f.requestToken(ctx, asked)
}

// authorize has the person sign in, and returns the request that trades the code for a token.
func (f *flow) authorize(ctx context.Context, asked url.Values) (url.Values, error) {
	address, err := url.Parse(f.signInAddress)
	if err != nil {
		return nil, err
	}
	state, verifier := rand.Text(), rand.Text()+rand.Text() // RFC 7636 wants 43 characters or more
	proof := sha256.Sum256([]byte(verifier))
	query := address.Query()
	query.Del("scope") // it would be asked for without having been shown
	maps.Copy(query, asked)
	maps.Copy(query, url.Values{
		"response_type": {"code"}, "client_id": {f.client.id}, "redirect_uri": {f.callback.address}, "state": {state},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(proof[:])}, "code_challenge_method": {"S256"},
	})
	address.RawQuery, address.Fragment = query.Encode(), ""

	answer, err := f.Person.signIn(ctx, address.String(), f.callback, state)
	if err != nil {
		return nil, err
	}
	f.server.Snapshot.Secrets.Add(answer.Get("code"))
	// RFC 9207: the comparison is exact, and comes before anything else in the answer is believed.
	promised := f.authServer.metadata.Get("authorization_response_iss_parameter_supported").Raw() == "true"
	switch {
	case (promised || answer.Has("iss")) && answer.Get("iss") != f.authServer.issuer:
		return nil, f.server.observe(ruleMismatch, "authorizationResponse.iss", answer.Get("iss"),
			"The answer to the sign-in does not name the authorization server that was asked.")
	case answer.Has("error"):
		return nil, fmt.Errorf("the sign-in was refused: %s", strings.TrimSpace(answer.Get("error")+" "+answer.Get("error_description")))
	case answer.Get("code") == "":
		return nil, errors.New("the answer to the sign-in holds no code")
	}
	return url.Values{
		"grant_type": {"authorization_code"}, "code": {answer.Get("code")}, "code_verifier": {verifier},
		"redirect_uri": {f.callback.address}, "resource": asked["resource"],
	}, nil
}

// errorResponse describes an error response of RFC 6749, section 5.2.
func errorResponse(what string, status int, body document.Value) error {
	reason := strings.TrimSpace(body.Get("error").Str() + " " + body.Get("error_description").Str())
	return errors.New(strings.TrimSpace(fmt.Sprintf("the authorization server refused %s: HTTP %d %s", what, status, reason)))
}
