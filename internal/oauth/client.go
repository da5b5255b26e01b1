package oauth

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/text"
)

// An authMethod is how a client proves itself to the token endpoint.
type authMethod string

const (
	authNone  authMethod = "none"
	authBasic authMethod = "client_secret_basic"
	authPost  authMethod = "client_secret_post"
)

// A client is mcpvet's registration with an authorization server.
type client struct {
	id, secret string
	methods    []authMethod // to try in turn; there are several if the server has not said which it wants
}

// supported returns those of the methods that the authorization server lists, or all if it lists none of them.
func (a *authServer) supported(methods ...authMethod) []authMethod {
	listed := a.metadata.Get("token_endpoint_auth_methods_supported").Strings()
	taken := slices.DeleteFunc(slices.Clone(methods), func(m authMethod) bool { return !slices.Contains(listed, string(m)) })
	if len(taken) == 0 {
		return methods
	}
	return taken
}

func (f *flow) givenClient() client {
	if f.ClientSecret == "" {
		return client{f.ClientID, "", []authMethod{authNone}}
	}
	return client{f.ClientID, f.ClientSecret, f.authServer.supported(authBasic, authPost)[:1]}
}

// mustRegister is true without a client id, and for a metadata document's URL where registering is the only way.
func (f *flow) mustRegister() bool {
	metadata := f.authServer.metadata
	isDocument := strings.HasPrefix(f.ClientID, "https://") && f.ClientSecret == ""
	takesDocuments := metadata.Get("client_id_metadata_document_supported").Raw() == "true"
	return f.ClientID == "" || isDocument && !takesDocuments && metadata.Get("registration_endpoint").Present()
}

func (f *flow) register(ctx context.Context) error {
	const advice = "; register a client there yourself, and give its id with -oauth-client-id"
	if !f.authServer.metadata.Get("registration_endpoint").Present() {
		return errors.New("the authorization server does not register clients" + advice)
	}
	address, err := f.server.endpointOf(ctx, f.authServer, "registration_endpoint")
	if err != nil {
		return err
	}
	method := f.authServer.supported(authNone, authBasic, authPost)[0]
	request, err := newPost(ctx, address, "application/json", document.ToJSON(map[string]any{
		"client_name": "mcpvet", "application_type": "native", "redirect_uris": []string{f.callback.address},
		"grant_types": []string{"authorization_code"}, "response_types": []string{"code"}, "token_endpoint_auth_method": method,
	}).Raw())
	if err != nil {
		return err
	}
	status, body, err := f.server.exchange(request)
	if err != nil {
		return err
	}
	f.client = client{body.Get("client_id").Str(), body.Get("client_secret").Str(), []authMethod{method}}
	if status/100 != 2 || f.client.id == "" {
		return fmt.Errorf("%w%s", errorResponse("to register mcpvet", status, body), advice)
	}
	f.server.Snapshot.Secrets.Add(f.client.secret)
	switch granted := body.Get("token_endpoint_auth_method").Str(); {
	case granted != "":
		f.client.methods = []authMethod{authMethod(granted)}
	case f.client.secret != "":
		// A server that issues a secret usually wants it, whatever was asked for, and its metadata may not say how.
		f.client.methods = nil
		for _, m := range append(f.authServer.supported(authPost, authBasic), authPost, authBasic, authNone) {
			if !slices.Contains(f.client.methods, m) {
				f.client.methods = append(f.client.methods, m)
			}
		}
	}
	return nil
}

// bearerToken is the token68 of RFC 6750, widened to what real servers issue and a header can carry.
var bearerToken = text.LazyRegexp(`^[!-~]+$`)

// postToTokenEndpoint sends the form with one way of client authentication.
func (f *flow) postToTokenEndpoint(ctx context.Context, form url.Values, method authMethod) (int, document.Value, error) {
	form = maps.Clone(form)
	if method != authBasic {
		form.Set("client_id", f.client.id)
	}
	if method == authPost {
		form.Set("client_secret", f.client.secret)
	}
	request, err := newPost(ctx, f.tokenAddress, "application/x-www-form-urlencoded", form.Encode())
	if err != nil {
		return 0, document.Value{}, err
	}
	if method == authBasic {
		request.SetBasicAuth(url.QueryEscape(f.client.id), url.QueryEscape(f.client.secret)) // RFC 6749, section 2.3.1
		f.server.Snapshot.Secrets.AddValue(request.Header.Get("Authorization"))
	}
	return f.server.exchange(request)
}

// refusesClient reports whether an error response may be about how the client authenticated. Not every server
// says invalid_client for that.
func refusesClient(status int, body document.Value) bool {
	return status/100 == 4 && status != http.StatusTooManyRequests &&
		slices.Contains([]string{"", "invalid_client", "invalid_request", "unauthorized_client"}, oauthErrorCode(body))
}

// oauthErrorCode ignores an "error" that is a phrase, such as "Bad Request", and no code of RFC 6749.
func oauthErrorCode(body document.Value) string {
	if code := body.Get("error").Str(); strings.Contains(code, "_") {
		return code
	}
	return ""
}

func (f *flow) requestToken(ctx context.Context, form url.Values) (string, error) {
	status, body, err := f.postToTokenEndpoint(ctx, form, f.client.methods[0])
	for err == nil && len(f.client.methods) > 1 && refusesClient(status, body) {
		f.client.methods = f.client.methods[1:]
		status, body, err = f.postToTokenEndpoint(ctx, form, f.client.methods[0])
	}
	token := body.Get("access_token").Str()
	f.server.Snapshot.Secrets.Add(token)
	f.server.Snapshot.Secrets.Add(body.Get("refresh_token").Str())
	switch kind := body.Get("token_type").Str(); {
	case err != nil:
		return "", err
	case status/100 != 2 || token == "":
		return "", errorResponse("a token", status, body)
	case kind != "" && !strings.EqualFold(kind, "bearer") || !bearerToken().MatchString(token):
		return "", errors.New("the authorization server's answer is no bearer token")
	}
	return token, nil
}

func newPost(ctx context.Context, address, mediaType, body string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, strings.NewReader(body))
	if err == nil {
		request.Header.Set("Content-Type", mediaType)
	}
	return request, err
}
