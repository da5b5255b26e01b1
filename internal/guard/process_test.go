//go:build unix

package guard

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpvet/internal/redact"
	"mcpvet/internal/testkit"
)

var roles = testkit.Roles{
	"guard": func(command []string) int {
		options := Options{Approval: exactApproval{}, Secrets: &redact.Redactor{}, Stderr: os.Stderr}
		state, err := RunCommand(options, command, os.Environ(), os.Stdin, os.Stdout)
		if err != nil {
			return 1
		}
		return ExitCode(state)
	},
	// copy is the least that any program between a client and a server has to do.
	"copy": func(command []string) int {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
		cmd.Run()
		return 0
	},
	// server answers each request at once, with a result of the given size.
	"server": func(args []string) int {
		size, _ := strconv.Atoi(args[0])
		const prose = `A line of a file, with \"quotes\" in it, as a tool would return it.\n`
		result := `{"content":[{"type":"text","text":"` + strings.Repeat(prose, 1+size/len(prose)) + `"}]}`
		var reply []byte
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			_, id, _ := strings.Cut(lines.Text(), `"id":`)
			id, _, _ = strings.Cut(id, ",")
			reply = append(append(reply[:0], `{"result":`...), result...)
			os.Stdout.Write(append(reply, `,"jsonrpc":"2.0","id":`+id+"}\n"...))
		}
		return 0
	},
	"trap": func([]string) int {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		fmt.Println(`{"method":"ready"}`)
		<-signals
		return 7
	},
}

func TestMain(m *testing.M) {
	roles.Play()
	os.Exit(m.Run())
}

func start(t testing.TB, command []string) (*exec.Cmd, io.WriteCloser, *bufio.Reader) {
	cmd := exec.Command(command[0], command[1:]...)
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, input, bufio.NewReaderSize(output, 4<<20)
}

func TestExitCodeStderrAndVariablesPassThrough(t *testing.T) {
	t.Parallel()
	// What the server leaves behind holds its output open.
	command := testkit.RoleCommand("guard", "sh", "-c", `sleep 3 2>/dev/null & echo "$GIVEN" >&2; echo '{"method":"last"}'; exit 42`)
	cmd := exec.Command(command[0], command[1:]...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = append(os.Environ(), "GIVEN=\x1b[1mas it is"), &stderr
	output, _ := cmd.Output()
	if cmd.ProcessState.ExitCode() != 42 || string(output) != `{"method":"last"}`+"\n" || stderr.String() != "\x1b[1mas it is\n" {
		t.Errorf("%v, with the output %q and %q", cmd.ProcessState, output, &stderr)
	}
}

func TestSignalsPassThrough(t *testing.T) {
	t.Parallel()
	for sent, want := range map[syscall.Signal]string{syscall.SIGTERM: "exit status 7", syscall.SIGHUP: "signal: hangup"} {
		if signal.Ignored(sent) { // as under nohup, which every child inherits
			continue
		}
		cmd, _, output := start(t, testkit.RoleCommand("guard", testkit.RoleCommand("trap")...))
		output.ReadString('\n')
		cmd.Process.Signal(sent)
		if cmd.Wait(); cmd.ProcessState.String() != want {
			t.Errorf("after %v: %v, want %s", sent, cmd.ProcessState, want)
		}
	}
}

// BenchmarkCall times a call over a bare pipe, through a relay that only copies bytes, and through the guard.
func BenchmarkCall(b *testing.B) {
	for _, size := range []int{100, 100 << 10, 1 << 20} {
		server := testkit.RoleCommand("server", strconv.Itoa(size))
		for _, between := range []string{"pipe", "copy", "guard"} {
			b.Run(fmt.Sprintf("%d/%s", size, between), func(b *testing.B) {
				command := server
				if between != "pipe" {
					command = testkit.RoleCommand(between, server...)
				}
				cmd, input, output := start(b, command)
				exchange := func(request string) time.Duration {
					started := time.Now()
					io.WriteString(input, request+"\n")
					if _, err := output.ReadSlice('\n'); err != nil {
						b.Fatal(err)
					}
					return time.Since(started)
				}
				exchange(ask(0, "tools/list", ""))
				var times []time.Duration
				for b.Loop() {
					times = append(times, exchange(callOf(len(times)+1, "good")))
				}
				slices.Sort(times)
				b.ReportMetric(float64(times[len(times)/2]), "p50-ns")
				b.ReportMetric(float64(times[len(times)*99/100]), "p99-ns")
				input.Close()
				cmd.Wait()
			})
		}
	}
}
