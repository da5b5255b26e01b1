package oauth

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpvet/internal/limits"
	"mcpvet/internal/model"
	"mcpvet/internal/text"
	"mcpvet/internal/web"
)

// A Person is the operator, at a terminal and perhaps a browser.
type Person struct {
	Env    model.Environment // for the browser
	Input  io.Reader
	Output io.Writer

	startReading sync.Once
	typed        chan string // the lines of Input
}

func (p *Person) tell(format string, args ...any) {
	fmt.Fprintln(p.Output, "mcpvet: "+text.Visible(fmt.Sprintf(format, args...)))
}

// signIn sends the person to an address, and returns the query that comes back with the same state.
func (p *Person) signIn(ctx context.Context, address string, back *callback, state string) (url.Values, error) {
	p.tell("open this address; if the browser is on another machine, paste here the address that it ends at")
	fmt.Fprintf(p.Output, "\n  %s\n\n", text.Visible(address))
	p.startReading.Do(p.readLines)
	if err := p.openBrowser(address); err != nil {
		p.tell("no browser was opened: %v", err)
	}
	timeout := time.NewTimer(limits.LoginMinutes * time.Minute)
	defer timeout.Stop()
	for {
		select {
		case v := <-back.visits:
			v.expected <- v.query.Get("state") == state
			if v.query.Get("state") == state {
				return v.query, nil
			}
		case line := <-p.typed:
			if strings.EqualFold(line, "skip") {
				return nil, errors.New("the sign-in was skipped")
			}
			if pasted, err := url.Parse(line); err == nil && pasted.Query().Get("state") == state {
				return pasted.Query(), nil
			}
			p.tell("that is not the answer to this sign-in; paste the whole address that starts with %s, or type skip", back.address)
		case <-timeout.C:
			return nil, fmt.Errorf("nobody signed in within %d minutes", limits.LoginMinutes)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// readLines starts a reader that lasts as long as the input, since a read of a terminal cannot be cancelled.
func (p *Person) readLines() {
	p.typed = make(chan string)
	go func() {
		for lines := bufio.NewScanner(p.Input); lines.Scan(); {
			p.typed <- strings.TrimSpace(lines.Text())
		}
	}()
}

// openBrowser starts $BROWSER or the system's opener. The address is one argument, and no shell sees it.
func (p *Person) openBrowser(address string) error {
	words := []string{"xdg-open"}
	switch chosen := strings.TrimSpace(p.Env.Get("BROWSER")); {
	case chosen != "":
		var err error
		if words, err = text.SplitCommand(chosen, runtime.GOOS == "windows"); err != nil {
			return fmt.Errorf("BROWSER: %w", err)
		}
	case runtime.GOOS == "darwin":
		words = []string{"open"}
	case runtime.GOOS == "windows":
		words = []string{"rundll32", "url.dll,FileProtocolHandler"}
	}
	arguments := slices.DeleteFunc(words[1:], func(word string) bool { return word == "%s" })
	browser := exec.Command(words[0], append(arguments, address)...)
	browser.Env = slices.DeleteFunc(slices.Clone(p.Env), func(pair string) bool { return strings.HasPrefix(pair, "MCPVET_") })
	if err := browser.Start(); err != nil {
		return err
	}
	go browser.Wait() // a browser may stay open long after the scan
	return nil
}

// A callback is the loopback address at which a browser delivers the answer to a sign-in.
type callback struct {
	address string
	server  *http.Server
	visits  chan visit
}

// A visit is one request to the callback. Any program or page on the machine can make one.
type visit struct {
	query    url.Values
	expected chan<- bool
}

// ParseRedirect accepts an address that mcpvet can listen at, and that no other machine can reach.
func ParseRedirect(address string) (*url.URL, error) {
	u, err := web.ParseHTTPURL(address)
	if err != nil || u.Scheme != "http" || zoneAsWritten(u.Hostname()) != zoneLoopback || u.Port() == "" ||
		net.ParseIP(u.Hostname()).IsUnspecified() {
		return nil, errors.New("not a loopback address with a port, such as http://127.0.0.1:8976/callback")
	}
	return u, nil
}

func listen(redirect *url.URL) (*callback, error) {
	at := url.URL{Scheme: "http", Host: "127.0.0.1:0", Path: "/callback"}
	if redirect != nil {
		at = *redirect
	}
	listener, err := net.Listen("tcp", at.Host)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for the sign-in: %w", err)
	}
	if redirect == nil {
		at.Host = listener.Addr().String()
	}
	c := &callback{address: at.String(), visits: make(chan visit)}
	c.server = &http.Server{Handler: c, ReadHeaderTimeout: 10 * time.Second}
	go c.server.Serve(listener)
	return c, nil
}

func (c *callback) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !r.URL.Query().Has("state") {
		http.NotFound(w, r)
		return
	}
	expected := make(chan bool, 1)
	select {
	case c.visits <- visit{r.URL.Query(), expected}:
	case <-r.Context().Done():
		return
	}
	if <-expected {
		io.WriteString(w, "mcpvet has the answer. You can close this page and go back to the terminal.\n")
	} else {
		http.Error(w, "This is not the answer to the sign-in that mcpvet is waiting for.", http.StatusBadRequest)
	}
}

// close lets the last page be written.
func (c *callback) close() {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	c.server.Shutdown(ctx)
	c.server.Close()
}
