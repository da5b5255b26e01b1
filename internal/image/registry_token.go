package image

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"mcpvet/internal/limits"
	"mcpvet/internal/oauth"
	"mcpvet/internal/web"
)

// authorize answers the registry's challenges, unless another request has replaced the refused credential meanwhile.
func (r *registry) authorize(ctx context.Context, challenges []string, refused string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.service.Authorization != refused {
		return nil
	}
	if r.login == nil {
		r.login = findLogin(ctx, r.name, r.options)
	}
	credential := r.login.basic()
	if challenge := oauth.Challenge(strings.Join(challenges, ", ")); challenge.Param("realm") != "" {
		token, err := r.token(ctx, challenge)
		if err != nil {
			return fmt.Errorf("no token for the registry: %w", err)
		}
		credential = "Bearer " + token
	}
	r.service.Authorization = ""
	if credential != "" {
		r.service.Authorize(credential, r.options.Secrets)
	}
	return nil
}

// token asks the service that the registry names for the right to pull this repository, and for no other,
// whatever scope the challenge has.
func (r *registry) token(ctx context.Context, challenge oauth.Challenge) (string, error) {
	if r.login.RegistryToken != "" {
		return r.login.RegistryToken, nil
	}
	realm, err := web.ParseHTTPURL(challenge.Param("realm"))
	if err != nil {
		return "", fmt.Errorf("its realm is %w", err)
	}
	if realm.Scheme != "https" && r.service.Base.Scheme == "https" {
		return "", fmt.Errorf("refused to go from HTTPS to %s", web.OriginOf(realm))
	}
	realm.User = nil
	request := web.FetchRequest{Service: web.Service{Base: realm, PlainOnLoopbackOnly: true}, URL: realm, Limit: limits.HeaderBytes}
	fields := realm.Query()
	fields.Set("scope", "repository:"+r.name.Repository+":pull")
	if service := challenge.Param("service"); service != "" {
		fields.Set("service", service)
	}
	if r.login.IdentityToken != "" {
		request.Form = url.Values{
			"grant_type": {"refresh_token"}, "refresh_token": {r.login.IdentityToken}, "client_id": {"mcpvet"},
			"scope": fields["scope"], "service": fields["service"],
		}
	} else {
		request.Service.Authorization, realm.RawQuery = r.login.basic(), fields.Encode()
	}
	answer, err := r.documents.FetchJSON(ctx, request)
	if err != nil {
		return "", err
	}
	token := cmp.Or(answer.Get("token").Str(), answer.Get("access_token").Str())
	if token == "" {
		return "", errors.New("the answer of " + web.OriginOf(realm) + " holds none")
	}
	return token, nil
}
