// Tells a confined server that waits for something that cannot come from one that is slow to start.

package sandbox

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// AwaitStall reports whether the child has come to rest for the spec's Patience before ctx ends. One that listens on
// ports and leaves its input unread gets a third of that: it has chosen another transport.
// Only a child without a network can stall, since any other may be waiting for an answer from outside.
func (p *Process) AwaitStall(ctx context.Context) (stall Stall, stalled bool) {
	const interval, costOfWork = 250 * time.Millisecond, 4 // a timer that fires now and then does not make it busy
	tree, isReaped := p.tree.(*reapedTree)
	if !isReaped || p.patience == 0 {
		return stall, false
	}
	supervisor := tree.reaper.leader
	for rest := time.Duration(0); !ClosedWithin(ctx.Done(), interval); {
		if slices.ContainsFunc(descendantsOf(supervisor), isWorking) {
			rest = max(0, rest-costOfWork*interval)
		} else if rest += interval; rest >= p.patience/3 {
			stall = stallOf(supervisor)
			if rest >= p.patience || len(stall.Ports) > 0 && p.HasUnreadInput() {
				return stall, true
			}
		}
	}
	return stall, false
}

func descendantsOf(ancestor int) []int {
	children := map[int][]int{}
	for _, pid := range visibleProcesses() {
		parent := readProcessStat(pid).parent
		children[parent] = append(children[parent], pid)
	}
	found := children[ancestor]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i]]...)
		delete(children, found[i]) // a number that was reused meanwhile could close a circle
	}
	return found
}

// isWorking reports whether a thread runs, or waits for a processor or a disk. So a busy machine makes no stall.
func isWorking(pid int) bool {
	threads, _ := os.ReadDir("/proc/" + strconv.Itoa(pid) + "/task")
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		id, _ := strconv.Atoi(thread.Name())
		return readProcessStat(id).working
	})
}

// stallOf reads the tables of a process's network namespace, unless that is the host's.
func stallOf(pid int) Stall {
	tables := "/proc/" + strconv.Itoa(pid) + "/net/"
	theirs, err := os.Stat(tables + "tcp") // each namespace's table is a file of its own
	if ours, ourErr := os.Stat("/proc/self/net/tcp"); err != nil || ourErr != nil || os.SameFile(theirs, ours) {
		return Stall{}
	}
	return Stall{Ports: listeningPorts(tables), Refused: hasFailedToConnect(tables)}
}

func hasFailedToConnect(tables string) bool {
	content, _ := os.ReadFile(tables + "snmp") // "Tcp: NAME NAME ...", and below it "Tcp: COUNT COUNT ..."
	column := -1
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); column >= 0 {
			return column < len(fields) && fields[column] != "0"
		} else if strings.HasPrefix(line, "Tcp:") {
			column = slices.Index(fields, "AttemptFails")
		}
	}
	return false
}

func listeningPorts(tables string) (ports []int) {
	const listening = "0A"
	for _, table := range []string{"tcp", "tcp6"} {
		content, _ := os.ReadFile(tables + table)
		for line := range strings.Lines(string(content)) { // "0: ADDRESS:PORT ADDRESS:PORT STATE ...", in hexadecimal
			if fields := strings.Fields(line); len(fields) > 3 && fields[3] == listening {
				_, digits, _ := strings.Cut(fields[1], ":")
				port, _ := strconv.ParseUint(digits, 16, 16)
				ports = append(ports, int(port))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ports)))
}
