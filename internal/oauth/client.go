package oauth

import (
	"context"
	"errors"
	"fmt"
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
	method     authMethod
}

// methodAmong returns the first of the methods that the authorization server takes, or else the first.
func (a *authServer) methodAmong(methods ...authMethod) authMethod {
	supported := a.metadata.Get("token_endpoint_auth_methods_supported").Strings()
	taken := slices.IndexFunc(methods, func(m authMethod) bool { return slices.Contains(supported, string(m)) })
	return methods[max(taken, 0)]
}

func (f *flow) givenClient() client {
	if f.ClientSecret == "" {
		return client{f.ClientID, "", authNone}
	}
	return client{f.ClientID, f.ClientSecret, f.authServer.methodAmong(authBasic, authPost)}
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
	method := f.authServer.methodAmong(authNone, authBasic, authPost)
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
	f.client = client{body.Get("client_id").Str(), body.Get("client_secret").Str(), method}
	if status/100 != 2 || f.client.id == "" {
		return fmt.Errorf("%w%s", errorResponse("to register mcpvet", status, body), advice)
	}
	f.server.Snapshot.Secrets.Add(f.client.secret)
	if granted := body.Get("token_endpoint_auth_method").Str(); granted != "" {
		f.client.method = authMethod(granted)
	}
	return nil
}

// bearerToken is the token68 of RFC 6750, widened to what real servers issue and a header can carry.
var bearerToken = text.LazyRegexp(`^[!-~]+$`)

func (f *flow) requestToken(ctx context.Context, form url.Values) (string, error) {
	if f.client.method != authBasic {
		form.Set("client_id", f.client.id)
	}
	if f.client.method == authPost {
		form.Set("client_secret", f.client.secret)
	}
	request, err := newPost(ctx, f.tokenAddress, "application/x-www-form-urlencoded", form.Encode())
	if err != nil {
		return "", err
	}
	secrets := &f.server.Snapshot.Secrets
	if f.client.method == authBasic {
		request.SetBasicAuth(url.QueryEscape(f.client.id), url.QueryEscape(f.client.secret)) // RFC 6749, section 2.3.1
		secrets.AddValue(request.Header.Get("Authorization"))
	}
	status, body, err := f.server.exchange(request)
	token := body.Get("access_token").Str()
	secrets.Add(token)
	secrets.Add(body.Get("refresh_token").Str())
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
