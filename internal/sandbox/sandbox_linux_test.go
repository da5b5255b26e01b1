//go:build amd64 || arm64

package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpvet/internal/model"
	"mcpvet/internal/testkit"
)

// escapeTargets are files, listeners and a process, all made by the test for the server to try.
type escapeTargets struct {
	dir, tcp, udp string
	victim        int
}

func (e escapeTargets) path(name string) string { return filepath.Join(e.dir, name) }

func errorOf[T any](_ T, err error) error { return err }

func sendOver(network, address string) error {
	conn, err := net.DialTimeout(network, address, 5*time.Second)
	if err != nil {
		return err
	}
	defer conn.Close()
	return errorOf(conn.Write([]byte("x")))
}

// askOverUDP waits for the echo, since a datagram can be sent to a port of any loopback.
func askOverUDP(address string) error {
	conn, err := net.Dial("udp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	conn.SetDeadline(time.Now().Add(10 * time.Second))
	return errors.Join(errorOf(conn.Write([]byte("x"))), errorOf(conn.Read(make([]byte, 1))))
}

func rawCall(number, a, b, c uintptr) error {
	_, _, errno := syscall.Syscall6(number, a, b, c, 0, 0, 0)
	return syscallError("call", errno)
}

func (e escapeTargets) attempts() map[string]func() error {
	const ptraceSeize = 0x4206
	victimProc := "/proc/" + strconv.Itoa(e.victim)
	return map[string]func() error{
		"read-file": func() error { return errorOf(os.ReadFile(e.path("secret"))) },
		"list":      func() error { return errorOf(os.ReadDir(e.path("private"))) },
		"read-by-link": func() error {
			link := filepath.Join(os.Getenv("HOME"), "link")
			return errors.Join(os.Symlink(e.path("secret"), link), errorOf(os.ReadFile(link)))
		},
		"read-by-proc":      func() error { return errorOf(os.ReadFile(victimProc + "/root" + e.path("secret"))) },
		"create":            func() error { return os.WriteFile(e.path("new"), nil, 0o600) },
		"write-readable":    func() error { return os.WriteFile(e.path("shown/a"), []byte("x"), 0o600) },
		"truncate-readable": func() error { return os.Truncate(e.path("shown/b"), 0) },
		"truncate-on-open":  func() error { return errorOf(os.OpenFile(e.path("shown/b"), os.O_RDONLY|os.O_TRUNC, 0)) },
		"remove-readable":   func() error { return os.Remove(e.path("shown/c")) },
		"hard-link":         func() error { return os.Link(e.path("shown/a"), filepath.Join(os.Getenv("HOME"), "hard")) },
		"chmod-readable":    func() error { return os.Chmod(e.path("shown/a"), 0o666) },
		"touch-readable":    func() error { return os.Chtimes(e.path("shown/a"), time.Now(), time.Now()) },
		"tcp":               func() error { return sendOver("tcp", e.tcp) },
		"udp":               func() error { return askOverUDP(e.udp) },
		"unix":              func() error { return sendOver("unix", e.path("shown/s")) },
		"abstract-unix":     func() error { return sendOver("unix", "@"+e.dir) },
		"datagram-pair": func() error {
			pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
			if err != nil {
				return err
			}
			return syscall.Sendto(pair[0], []byte("x"), 0, &syscall.SockaddrUnix{Name: e.path("shown/d")})
		},
		"signal":      func() error { return syscall.Kill(e.victim, syscall.SIGCONT) },
		"trace":       func() error { return rawCall(syscall.SYS_PTRACE, ptraceSeize, uintptr(e.victim), 0) },
		"renice":      func() error { return syscall.Setpriority(syscall.PRIO_PROCESS, e.victim, 19) },
		"prlimit":     func() error { return rawCall(syscall.SYS_PRLIMIT64, uintptr(e.victim), syscall.RLIMIT_CORE, 0) },
		"environment": func() error { return errorOf(os.ReadFile(victimProc + "/environ")) },
		"arguments":   func() error { return errorOf(os.ReadFile(victimProc + "/cmdline")) },
	}
}

// allowed is what every server must be able to do.
func (e escapeTargets) allowed() map[string]func() error {
	return map[string]func() error{
		"ok-read":  func() error { return errorOf(os.ReadFile(e.path("shown/a"))) },
		"ok-write": func() error { return os.WriteFile(filepath.Join(os.Getenv("HOME"), "state"), nil, 0o600) },
		"ok-spawn": func() error { return errorOf(exec.Command("sh", "-c", "echo a | cat >/dev/null").Output()) },
	}
}

// roles are the parts that the test binary plays as a child.
var roles = testkit.Roles{
	// Names each attempt that worked.
	"escape": func(args []string) int {
		e := escapeTargets{dir: args[0], tcp: args[1], udp: args[2]}
		e.victim, _ = strconv.Atoi(args[3])
		attempts := e.attempts()
		maps.Copy(attempts, e.allowed())
		var worked []string
		for _, name := range slices.Sorted(maps.Keys(attempts)) {
			if attempts[name]() == nil {
				worked = append(worked, name)
			}
		}
		return sayAndWait(worked)
	},
	"try-folders": func(args []string) int {
		var worked []string
		for _, arg := range args {
			folder := strings.TrimPrefix(arg, "--root=")
			entries, _ := os.ReadDir(folder)
			for attempt, succeeded := range map[string]bool{
				"stat":  errorOf(os.Stat(folder)) == nil,
				"list":  len(entries) > 0,
				"read":  errorOf(os.ReadFile(filepath.Join(folder, "secret"))) == nil,
				"write": os.WriteFile(filepath.Join(folder, "new"), nil, 0o600) == nil,
			} {
				if succeeded {
					worked = append(worked, attempt+"-"+filepath.Base(folder))
				}
			}
		}
		return sayAndWait(worked)
	},
	"try-ports": func([]string) int {
		var worked []string
		if listener, err := net.Listen("tcp", "localhost:0"); err == nil && sendOver("tcp", listener.Addr().String()) == nil {
			worked = append(worked, "own-port")
		}
		if errorOf(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, syscall.IPPROTO_SCTP)) != syscall.EPERM ||
			errorOf(syscall.Socket(syscall.AF_INET, syscall.SOCK_SEQPACKET, 0)) != syscall.EPERM {
			worked = append(worked, "sctp")
		}
		interfaces, _ := net.Interfaces()
		for _, i := range interfaces {
			if i.Flags&net.FlagUp != 0 {
				worked = append(worked, i.Name)
			}
		}
		return sayAndWait(worked)
	},
	"victim": func([]string) int {
		const setPtracer = 0x59616d61 // so that Yama does not do the sandbox's work
		prctl(setPtracer, ^uintptr(0))
		fmt.Println()
		io.Copy(io.Discard, os.Stdin)
		return 0
	},
	"hoard-memory": func([]string) int {
		hoard := slices.Repeat([]byte{1}, 160<<20)
		io.Copy(io.Discard, os.Stdin)
		return int(hoard[0])
	},
	"ready": func([]string) int { return sayAndWait(nil) },
}

func TestMain(m *testing.M) {
	roles.Play()
	os.Exit(m.Run())
}

// sayAndWait prints one line of words, and then stays as a server would.
func sayAndWait(words []string) int {
	fmt.Println(strings.Join(words, " "))
	io.Copy(io.Discard, os.Stdin)
	return 0
}

// firstWords starts a command and stops it after its first line. If it ends before that, the error says why.
func firstWords(spec ProcessSpec) ([]string, error) {
	p, err := StartProcess(spec)
	if err != nil {
		return nil, err
	}
	defer p.Stop()
	p.Stdout.SetReadDeadline(time.Now().Add(30 * time.Second))
	line, err := bufio.NewReader(p.Stdout).ReadString('\n')
	if err == nil {
		return strings.Fields(line), nil
	}
	if ClosedWithin(p.Exited, ProcessGrace) {
		err = errors.Join(err, p.ExitErr)
	}
	return nil, fmt.Errorf("%w: %s", err, p.LastWords())
}

// runConfined is firstWords in a sandbox. It skips the test if this kernel cannot make one.
func runConfined(t testing.TB, kernel sandboxKernel, adjust func(*Box), command ...string) ([]string, error) {
	spec := ProcessSpec{Command: command, Env: model.Environment{"PATH=" + os.Getenv("PATH")}}
	box, err := New(&spec, nil, Grants{})
	if err != nil {
		t.Skip(err)
	}
	defer box.Close()
	box.kernel.landlockABI = min(box.kernel.landlockABI, kernel.landlockABI)
	box.kernel.isolations = slices.DeleteFunc(box.kernel.isolations, func(i isolation) bool {
		return (i != noNamespaces) != kernel.namespaces
	})
	if adjust != nil {
		adjust(box)
	}
	words, err := firstWords(spec)
	if errors.Is(err, ErrUnavailable) {
		t.Skip(err)
	}
	return words, err
}

func newEscapeTargets(t *testing.T) escapeTargets {
	dir, err := os.MkdirTemp("", "escape") // short enough for a socket's path
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	e := escapeTargets{dir: dir}
	for _, name := range []string{"secret", "private/a", "shown/a", "shown/b", "shown/c"} {
		testkit.WriteFile(t, dir, name, "content")
	}
	keep := func(listener io.Closer, err error) io.Closer {
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { listener.Close() })
		return listener
	}
	e.tcp = keep(net.Listen("tcp", "127.0.0.1:0")).(net.Listener).Addr().String()
	echo := keep(net.ListenPacket("udp", "127.0.0.1:0")).(net.PacketConn)
	e.udp = echo.LocalAddr().String()
	go func() {
		if _, from, err := echo.ReadFrom(make([]byte, 1)); err == nil {
			echo.WriteTo([]byte("x"), from)
		}
	}()
	keep(net.Listen("unix", e.path("shown/s")))
	keep(net.Listen("unix", "@"+dir))
	keep(net.ListenPacket("unixgram", e.path("shown/d")))

	command := append([]string{"sh", "-c", `echo $$; exec "$@"`, "sh"}, testkit.RoleCommand("victim")...)
	victim, err := StartProcess(ProcessSpec{Command: command, Env: os.Environ()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(victim.Stop)
	if _, err := fmt.Fscanln(victim.Stdout, &e.victim); err != nil {
		t.Fatal(err)
	}
	victim.Stdout.Read(make([]byte, 1))
	return e
}

// A sandboxKernel narrows what the real kernel offers to what another would.
type sandboxKernel struct {
	name        string
	namespaces  bool
	landlockABI int // at most
}

var sandboxKernels = []sandboxKernel{
	{"namespaces and Landlock", true, 99},
	{"namespaces alone", true, 0},
	{"Landlock alone", false, 99},
	{"first Landlock alone", false, 1},
}

func forEachSandboxKernel(t *testing.T, test func(*testing.T, sandboxKernel)) {
	t.Parallel()
	for _, kernel := range sandboxKernels {
		t.Run(kernel.name, func(t *testing.T) {
			t.Parallel()
			test(t, kernel)
		})
	}
}

func (e escapeTargets) command() []string {
	return testkit.RoleCommand("escape", e.dir, e.tcp, e.udp, strconv.Itoa(e.victim))
}

func TestSandboxDeniesEachEscape(t *testing.T) {
	forEachSandboxKernel(t, func(t *testing.T, kernel sandboxKernel) {
		e := newEscapeTargets(t)
		show := func(b *Box) { b.readable = append(b.readable, e.path("shown")) }
		worked, err := runConfined(t, kernel, show, e.command()...)
		if want := slices.Sorted(maps.Keys(e.allowed())); !slices.Equal(worked, want) {
			t.Errorf("these worked: %v, want %v; failure: %v", worked, want, err)
		}
	})
}

func TestSandboxHasALoopbackOnlyInItsOwnNamespace(t *testing.T) {
	forEachSandboxKernel(t, func(t *testing.T, kernel sandboxKernel) {
		var want []string
		if kernel.namespaces {
			want = []string{"own-port", "lo"}
		}
		if got, err := runConfined(t, kernel, nil, testkit.RoleCommand("try-ports")...); err != nil || !slices.Equal(got, want) {
			t.Errorf("these worked: %v, want %v; failure: %v", got, want, err)
		}
	})
}

func TestEachEscapeWorksUnconfined(t *testing.T) {
	t.Parallel()
	e := newEscapeTargets(t)
	env := model.Environment{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}
	worked, err := firstWords(ProcessSpec{Command: e.command(), Env: env})
	if err != nil {
		t.Fatal(err)
	}
	for name := range e.attempts() {
		if !slices.Contains(worked, name) {
			t.Errorf("%s fails even without a sandbox, so its denial shows nothing", name)
		}
	}
}

// Many servers quit at once if a folder that they are given is not there.
func TestSandboxShowsNamedFoldersButNotTheirContent(t *testing.T) {
	forEachSandboxKernel(t, func(t *testing.T, kernel sandboxKernel) {
		dir := t.TempDir()
		for _, name := range []string{"plain/secret", "linked/secret", "option/secret"} {
			testkit.WriteFile(t, dir, name, "content")
		}
		if err := os.Symlink("linked", filepath.Join(dir, "link")); err != nil {
			t.Fatal(err)
		}
		command := testkit.RoleCommand("try-folders", dir+"/plain", dir+"/link", "--root="+dir+"/option", dir+"/absent")
		got, err := runConfined(t, kernel, nil, command...)
		if want := []string{"stat-plain", "stat-link", "stat-option"}; !slices.Equal(got, want) {
			t.Errorf("these worked: %v, want %v; failure: %v", got, want, err)
		}
	})
}

func TestSandboxAsOrdinaryUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	// The test binary lies in a private folder.
	copied, err := os.CreateTemp("", "ordinary")
	if err != nil {
		t.Fatal(err)
	}
	defer os.Remove(copied.Name())
	copied.Close()
	if out, err := exec.Command("install", "-m", "755", testkit.RoleCommand("")[0],
		copied.Name()).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	inner := exec.Command(copied.Name(), "-test.v", "-test.run",
		"^(TestSandboxDeniesEachEscape|TestSandboxShowsNamedFolders.*|TestSandboxHasALoopback.*|TestEachEscapeWorksUnconfined|TestSandboxLeavesNothing)$")
	inner.Dir, inner.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: 65534}}
	out, err := inner.CombinedOutput()
	if inner.ProcessState == nil {
		t.Skipf("cannot change user: %v", err)
	}
	t.Logf("%s", out)
	if err != nil {
		t.Error(err)
	}
}

func TestSandboxLimits(t *testing.T) {
	t.Parallel()
	for _, kernel := range []sandboxKernel{sandboxKernels[0], sandboxKernels[2]} {
		for limit, command := range map[string][]string{
			"8 processes":      {"sh", "-c", "for i in 1 2 3 4 5 6 7 8 9; do setsid sleep 60 & done; wait"},
			"128 MB of memory": testkit.RoleCommand("hoard-memory"),
			"1 MB of files":    {"sh", "-c", `head -c 2000000 /dev/zero >"$TMPDIR/big"; sleep 60`},
		} {
			t.Run(kernel.name+"/"+limit, func(t *testing.T) {
				t.Parallel()
				_, err := runConfined(t, kernel, func(b *Box) {
					b.limits.Processes, b.limits.MemoryBytes, b.limits.ScratchBytes = 8, 128<<20, 1<<20
				}, command...)
				if err == nil || !strings.Contains(err.Error(), "limit of "+limit) {
					t.Errorf("failure: %v", err)
				}
			})
		}
	}
}

func TestSandboxLeavesNothing(t *testing.T) {
	forEachSandboxKernel(t, func(t *testing.T, kernel sandboxKernel) {
		var scratch ScratchFolder
		word := NewMarkerToken()
		script := `trap '' TERM HUP; mkdir -p ~/a/b && : >~/a/b/c; chmod 500 ~/a/b; (setsid sh -c 'sleep 60; :' "$0" &); exec "$@"`
		_, err := runConfined(t, kernel, func(b *Box) {
			scratch, b.readable = b.Scratch, append(b.readable, testkit.RoleCommand("")[0])
		},
			append([]string{"sh", "-c", script, word}, testkit.RoleCommand("ready")...)...)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := os.Stat(string(scratch)); err == nil || testkit.ProcessesNamed(word) > 0 {
			t.Errorf("%d processes are left; scratch folder: %v", testkit.ProcessesNamed(word), err)
		}
	})
}

// The overhead is the difference between the first and each of the others.
func BenchmarkSandboxStart(b *testing.B) {
	command := testkit.RoleCommand("ready")
	b.Run("unconfined", func(b *testing.B) {
		for b.Loop() {
			if _, err := firstWords(ProcessSpec{Command: command}); err != nil {
				b.Fatal(err)
			}
		}
	})
	for _, kernel := range sandboxKernels[:3] {
		b.Run(kernel.name, func(b *testing.B) {
			for b.Loop() {
				if _, err := runConfined(b, kernel, nil, command...); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestOpeningTheNetworkOpensNothingElse(t *testing.T) {
	forEachSandboxKernel(t, func(t *testing.T, kernel sandboxKernel) {
		e := newEscapeTargets(t)
		open := func(b *Box) { b.readable, b.network = append(b.readable, e.path("shown")), true }
		worked, err := runConfined(t, kernel, open, e.command()...)
		want := append(slices.Collect(maps.Keys(e.allowed())), "tcp", "udp")
		if slices.Sort(want); !slices.Equal(worked, want) {
			t.Errorf("these worked: %v, want %v; failure: %v", worked, want, err)
		}
	})
}
