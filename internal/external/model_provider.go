package main

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

// A modelProvider is one dialect of chat API.
type modelProvider struct {
	name            string
	keyVariable     string
	addressVariable string // as the provider's own SDKs read it
	address         string // used when no other is given

	endpointPath func(base string) string
	authorize    func(header http.Header, key string)
	request      func(model, instructions, data string) jsonValue
	// answer returns the model's text, or why the reply is not a whole answer.
	answer func(reply jsonValue) (string, error)
}

var modelProviders = []*modelProvider{
	{
		name: "anthropic", keyVariable: "ANTHROPIC_API_KEY", addressVariable: "ANTHROPIC_BASE_URL", address: "https://api.anthropic.com",
		endpointPath: anthropicPath, authorize: anthropicAuthorize, request: anthropicRequest, answer: anthropicAnswer,
	},
	{
		name: "openai", keyVariable: "OPENAI_API_KEY", addressVariable: "OPENAI_BASE_URL", address: "https://api.openai.com/v1",
		endpointPath: openAIPath, authorize: openAIAuthorize, request: openAIRequest, answer: openAIAnswer,
	},
}

// A modelChoice is the values of -llm and -llm-url.
type modelChoice struct {
	provider *modelProvider // nil unless a review was asked for
	name     string
	address  string
}

// choose takes in PROVIDER:MODEL. A model's name may hold colons of its own.
func (c *modelChoice) choose(spec string) error {
	provider, name, _ := strings.Cut(spec, ":")
	for _, p := range modelProviders {
		if strings.EqualFold(p.name, provider) && name != "" {
			c.provider, c.name = p, name
			return nil
		}
	}
	return errors.New("write anthropic:MODEL or openai:MODEL; for a local server, openai:MODEL with -llm-url")
}

// locate returns where requests go and the key that goes with them, which may be empty for a server of the operator's own.
func (c modelChoice) locate(env environment) (endpoint *url.URL, key string, err error) {
	p := c.provider
	address, source := c.address, "-llm-url"
	if address == "" {
		address, source = env.get(p.addressVariable), p.addressVariable
	}
	key = strings.TrimSpace(env.get(p.keyVariable))
	if address == "" {
		if key == "" {
			return nil, "", fmt.Errorf("%s is not set; export it, or name a local server with -llm-url", p.keyVariable)
		}
		address, source = p.address, "the provider's address"
	}
	if endpoint, err = parseHTTPURL(address); err != nil {
		return nil, "", fmt.Errorf("%s: %w", source, err)
	}
	if key != "" && endpoint.Scheme == "http" && !isLoopbackHost(endpoint.Hostname()) {
		return nil, "", fmt.Errorf("%s would cross the network unencrypted; use https, or unset it if the server needs no key", p.keyVariable)
	}
	endpoint.Path, endpoint.RawPath = p.endpointPath(strings.TrimRight(endpoint.Path, "/")), ""
	return endpoint, key, nil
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

func anthropicAuthorize(header http.Header, key string) {
	header.Set("Anthropic-Version", "2023-06-01")
	if key != "" {
		header.Set("X-Api-Key", key)
	}
}

func anthropicRequest(model, instructions, data string) jsonValue {
	return toJSON(struct {
		Model     string         `json:"model"`
		MaxTokens int            `json:"max_tokens"`
		System    string         `json:"system"`
		Messages  []modelMessage `json:"messages"`
	}{model, maxModelReplyTokens, instructions, []modelMessage{{"user", data}}})
}

func anthropicAnswer(reply jsonValue) (string, error) {
	switch reason := reply.get("stop_reason").str(); reason {
	case "end_turn":
	case "refusal":
		return "", errModelRefused
	case "max_tokens", "model_context_window_exceeded":
		return "", fmt.Errorf("%w (%s)", errModelCutOff, reason)
	default:
		return "", fmt.Errorf("%w: its stop_reason is %q", errModelReply, reason)
	}
	var text strings.Builder
	for _, block := range reply.get("content").items() {
		if block.get("type").str() == "text" {
			text.WriteString(block.get("text").str())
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

func openAIAuthorize(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// openAIRequest sets no temperature, token limit or response format: each is refused by some model or local server.
func openAIRequest(model, instructions, data string) jsonValue {
	return toJSON(struct {
		Model    string         `json:"model"`
		Messages []modelMessage `json:"messages"`
	}{model, []modelMessage{{"system", instructions}, {"user", data}}})
}

func openAIAnswer(reply jsonValue) (string, error) {
	for _, choice := range reply.get("choices").items() {
		switch reason := choice.get("finish_reason").str(); {
		case reason == "content_filter" || choice.get("message", "refusal").str() != "":
			return "", errModelRefused
		case reason == "length":
			return "", fmt.Errorf("%w (%s)", errModelCutOff, reason)
		case reason != "stop":
			return "", fmt.Errorf("%w: its finish_reason is %q", errModelReply, reason)
		}
		return choice.get("message", "content").str(), nil
	}
	return "", fmt.Errorf("%w: it has no choices", errModelReply)
}
