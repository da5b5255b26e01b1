package guard

import (
	"fmt"
	"strings"
	"time"

	"mcpvet/internal/document"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
)

// An action is what the guard did.
type action string

const (
	actionWithheld action = "withheld" // left a definition or the instructions out of a reply
	actionRefused  action = "refused"  // kept a message of the client's from the server
	actionDropped  action = "dropped"  // kept a message of the server's, or part of one, from the client
)

// A reason is why it did so.
type reason string

const (
	reasonNotApproved reason = "not-approved"
	reasonChanged     reason = "changed"
	reasonNotListed   reason = "not-listed"
	reasonAmbiguous   reason = "ambiguous"
	reasonUnreadable  reason = "unreadable"
	reasonUnrequested reason = "unrequested"
	reasonRepeatedID  reason = "repeated-id"
	reasonTooLarge    reason = "too-large"
)

// explanation completes a sentence that begins with "it".
func (r reason) explanation() string {
	switch r {
	case reasonNotApproved:
		return "is not in the baseline"
	case reasonChanged:
		return "has changed since it was approved"
	case reasonNotListed:
		return "could not be compared with the baseline, since the server's list was not readable"
	case reasonAmbiguous:
		return "can be read in more than one way"
	case reasonUnrequested:
		return "answers no open request"
	case reasonRepeatedID:
		return "has the id of a request that is still open"
	case reasonTooLarge:
		return "is larger than the limit"
	}
	return "is malformed, or past a limit"
}

func (r reason) code() errorCode {
	if r == reasonAmbiguous || r == reasonRepeatedID {
		return codeInvalidRequest
	}
	return codeInvalidParams
}

// LogLineStart is how each line of the log begins.
const LogLineStart = `{"time":"`

// A refusal is one line of the log. It holds no argument, no URI and none of the server's text but a name.
type refusal struct {
	Time   string         `json:"time"`
	Action action         `json:"action"`
	Reason reason         `json:"reason"`
	Method string         `json:"method,omitempty"`
	Kind   string         `json:"kind,omitempty"` // such as "tool"; empty for a message as a whole
	Name   string         `json:"name,omitempty"`
	Rules  []model.RuleID `json:"rules,omitempty"`
}

// subject spells what was refused, as in: the tool "x".
func (r refusal) subject() string {
	switch {
	case r.Kind == "":
		return "a message"
	case r.Name == "":
		return "the " + r.Kind
	}
	return fmt.Sprintf("the %s %q", r.Kind, r.Name)
}

func (r refusal) why() string {
	var rules []string
	for _, rule := range r.Rules {
		rules = append(rules, string(rule))
	}
	if len(rules) > 0 {
		return r.Reason.explanation() + " (" + strings.Join(rules, ", ") + ")"
	}
	return r.Reason.explanation()
}

func (s *Session) shown(name string) string {
	const longest = 100
	return text.Clip(s.Secrets.HideAll(name), longest)
}

// report writes a refusal to standard error and to the log.
func (s *Session) report(r refusal) {
	r.Name, r.Method = s.shown(r.Name), s.shown(r.Method)
	line := fmt.Sprintf("mcpvet guard: %s %s: it %s", r.Action, r.subject(), r.why())
	if r.Kind == "instructions" {
		line = "mcpvet guard: withheld the instructions: they have changed since they were approved"
	}
	fmt.Fprintln(s.Stderr, text.Visible(line))
	if s.Log != nil {
		r.Time = time.Now().UTC().Format(time.RFC3339)
		if _, err := s.Log.Write([]byte(strings.TrimSpace(document.ToJSON(r).Raw()) + "\n")); err != nil {
			fmt.Fprintln(s.Stderr, text.Visible("mcpvet guard: cannot write the log: "+err.Error()))
		}
	}
}

// explain words the error for a refused request. A model reads it, so it repeats nothing that the server chose.
func (s *Session) explain(r refusal) string {
	if r.Kind == model.ListTemplates.Noun() {
		r.Name = ""
	}
	r.Name = s.shown(r.Name)
	message := fmt.Sprintf("%s was refused: it %s.", r.subject(), r.why())
	if r.Reason == reasonNotApproved || r.Reason == reasonChanged {
		message += fmt.Sprintf(" The user can review the server with mcpvet -diff %s, approve it with mcpvet -baseline %[1]s, "+
			"and then restart it.", s.Baseline)
	}
	return message
}
