package external

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"mcpvet/internal/document"
	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/web"
)

// A modelProvider is one dialect of chat API.
type modelProvider struct {
	Name            string
	KeyVariable     string
	tokenVariable   string // a bearer token, as gateways want, in place of the key or beside it
	addressVariable string // as the provider's own SDKs read it
	Address         string // used when no other is given

	endpointPath func(base string) string
	authorize    func(header http.Header, with modelCredentials)
	request      func(model, instructions, data string) document.Value
	// answer returns the model's text, or why the reply is not a whole answer.
	answer func(reply document.Value) (string, error)
}

var ModelProviders = []*modelProvider{
	{
		Name: "anthropic", KeyVariable: "ANTHROPIC_API_KEY", addressVariable: "ANTHROPIC_BASE_URL",
		tokenVariable: "ANTHROPIC_AUTH_TOKEN", Address: "https://api.anthropic.com",
		endpointPath: anthropicPath, authorize: anthropicAuthorize, request: anthropicRequest, answer: anthropicAnswer,
	},
	{
		Name: "openai", KeyVariable: "OPENAI_API_KEY", addressVariable: "OPENAI_BASE_URL", Address: "https://api.openai.com/v1",
		endpointPath: openAIPath, authorize: openAIAuthorize, request: openAIRequest, answer: openAIAnswer,
	},
}

// A ModelChoice is the values of -llm and -llm-url.
type ModelChoice struct {
	Provider *modelProvider // nil unless a review was asked for
	name     string
	Address  string
}

// Choose takes in PROVIDER:MODEL. A model's name may hold colons of its own.
func (c *ModelChoice) Choose(spec string) error {
	provider, name, _ := strings.Cut(spec, ":")
	for _, p := range ModelProviders {
		if strings.EqualFold(p.Name, provider) && name != "" {
			c.Provider, c.name = p, name
			return nil
		}
	}
	return errors.New("write anthropic:MODEL or openai:MODEL; for a local server, openai:MODEL with -llm-url")
}

// modelCredentials are what the operator's variables hold. A server of the operator's own may need none.
type modelCredentials struct {
	key, token string
	variables  string // those that are set, for messages
}

func (p *modelProvider) credentialsIn(env model.Environment) modelCredentials {
	var set []string
	read := func(variable string) string {
		value := strings.TrimSpace(env.Get(variable))
		if variable == "" || value == "" {
			return ""
		}
		set = append(set, variable)
		return value
	}
	key, token := read(p.KeyVariable), read(p.tokenVariable)
	return modelCredentials{key, token, strings.Join(set, " and ")}
}

// Locate returns where requests go, and the credentials that go with them.
func (c ModelChoice) Locate(env model.Environment) (endpoint *url.URL, with modelCredentials, err error) {
	p := c.Provider
	address, source := c.Address, "-llm-url"
	if address == "" {
		address, source = env.Get(p.addressVariable), p.addressVariable
	}
	with = p.credentialsIn(env)
	if address == "" {
		if with.variables == "" {
			return nil, with, fmt.Errorf("%s is not set; export it, or name a local server with -llm-url", p.KeyVariable)
		}
		address, source = p.Address, "the provider's address"
	}
	endpoint, err = web.ParseHTTPURL(address)
	if err != nil {
		return nil, with, fmt.Errorf("%s: %w", source, err)
	}
	if with.variables != "" && endpoint.Scheme == "http" && !web.IsLoopbackHost(endpoint.Hostname()) {
		return nil, with, fmt.Errorf(
			"%s would cross the network unencrypted; use https, or unset it if the server needs no key", with.variables)
	}
	endpoint.Path, endpoint.RawPath = p.endpointPath(strings.TrimRight(endpoint.Path, "/")), ""
	return endpoint, with, nil
}

var (
	errModelRefused = errors.New("the model refused to review the definitions")
	errModelCutOff  = errors.New("the model's reply was cut off")
	errModelReply   = errors.New("the model's reply is malformed")
)

type modelMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

func anthropicPath(base string) string {
	return strings.TrimSuffix(strings.TrimSuffix(base, "/messages"), "/v1") + "/v1/messages"
}

func anthropicAuthorize(header http.Header, with modelCredentials) {
	header.Set("Anthropic-Version", "2023-06-01")
	if with.key != "" {
		header.Set("X-Api-Key", with.key)
	}
	if with.token != "" {
		header.Set("Authorization", "Bearer "+with.token)
	}
}

func anthropicRequest(model, instructions, data string) document.Value {
	return document.ToJSON(struct {
		Model     string         `json:"model"`
		MaxTokens int            `json:"max_tokens"`
		System    string         `json:"system"`
		Messages  []modelMessage `json:"messages"`
	}{model, limits.ModelReplyTokens, instructions, []modelMessage{{"user", data}}})
}

func anthropicAnswer(reply document.Value) (string, error) {
	switch reason := reply.Get("stop_reason").Str(); reason {
	case "end_turn":
	case "refusal":
		return "", errModelRefused
	case "max_tokens", "model_context_window_exceeded":
		return "", fmt.Errorf("%w (%s)", errModelCutOff, reason)
	default:
		return "", fmt.Errorf("%w: its stop_reason is %q", errModelReply, reason)
	}
	var text strings.Builder
	for _, block := range reply.Get("content").Items() {
		if block.Get("type").Str() == "text" {
			text.WriteString(block.Get("text").Str())
		}
	}
	return text.String(), nil
}

func openAIPath(base string) string {
	if base == "" {
		base = "/v1"
	}
	return strings.TrimSuffix(base, "/chat/completions") + "/chat/completions"
}

func openAIAuthorize(header http.Header, with modelCredentials) {
	if with.key != "" {
		header.Set("Authorization", "Bearer "+with.key)
	}
}

// openAIRequest sets no temperature, token limit or response format: each is refused by some model or local server.
func openAIRequest(model, instructions, data string) document.Value {
	return document.ToJSON(struct {
		Model    string         `json:"model"`
		Messages []modelMessage `json:"messages"`
	}{model, []modelMessage{{"system", instructions}, {"user", data}}})
}

func openAIAnswer(reply document.Value) (string, error) {
	for _, choice := range reply.Get("choices").Items() {
		switch reason := choice.Get("finish_reason").Str(); {
		case reason == "content_filter" || choice.Get("message", "refusal").Str() != "":
			return "", errModelRefused
		case reason == "length":
			return "", fmt.Errorf("%w (%s)", errModelCutOff, reason)
		case reason != "stop":
			return "", fmt.Errorf("%w: its finish_reason is %q", errModelReply, reason)
		}
		return choice.Get("message", "content").Str(), nil
	}
	return "", fmt.Errorf("%w: it has no choices", errModelReply)
}
