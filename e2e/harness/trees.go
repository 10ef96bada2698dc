package harness

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"contextd/proto"
)

// Script is a config entry that runs a shell script, in which $0 is the fake server.
func Script(script string) Object {
	return Object{"command": "sh", "args": []string{"-c", script, Program("fake")}}
}

// FakeProcess is what a fake server says of the process that it runs in.
type FakeProcess struct {
	PID       int
	Cwd       string
	Args, Env []string
}

// Process asks a fake server of the merged view which process serves this client.
func (c *Client) Process(server string) (p FakeProcess) {
	c.t.Helper()
	c.Decode(server+"__info", nil, &p)
	return p
}

// Getenv returns one of the process's variables.
func (p FakeProcess) Getenv(name string) string {
	for _, pair := range p.Env {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Running returns the instances of a server that have a process.
func Running(status proto.Status, name string) []proto.ServerStatus {
	return slices.DeleteFunc(slices.Clone(status.Servers), func(s proto.ServerStatus) bool { return s.Name != name || s.PID == 0 })
}

// Alive reports whether a process exists and is no zombie. Its files stay open
// until its last thread has gone, which may be after its first.
func Alive(pid int) bool {
	p := &process.Process{Pid: int32(pid)}
	states, err := p.Status()
	threads, _ := p.NumThreads()
	return err == nil && (!slices.Contains(states, process.Zombie) || threads > 1)
}

// AwaitExit waits until a process has ended.
func AwaitExit(t testing.TB, pid int) {
	t.Helper()
	Eventually(t, "a process to end", func() bool { return !Alive(pid) })
}

// KillProcess ends one of a world's processes at once, and waits for that.
func KillProcess(t testing.TB, pid int) {
	t.Helper()
	if pid <= 0 {
		t.Fatalf("%d is no process", pid)
	}
	Check(t, (&process.Process{Pid: int32(pid)}).Kill())
	AwaitExit(t, pid)
}

// Keeper returns the pid of a server's parent. An orphan's parent is not of this
// world and must never be signalled, so that fails the test.
func (w *World) Keeper(server int) int {
	w.T.Helper()
	parent, err := (&process.Process{Pid: int32(server)}).Ppid()
	Check(w.T, err)
	if !slices.ContainsFunc(w.Processes(), func(p *process.Process) bool { return p.Pid == parent }) {
		w.T.Fatalf("process %d has lost its keeper", server)
	}
	return int(parent)
}

// AwaitNoProcesses waits until nothing runs in the world but these clients' shims.
func (w *World) AwaitNoProcesses(but ...*Client) {
	w.T.Helper()
	Eventually(w.T, "every process to end", func() bool {
		return !slices.ContainsFunc(w.Processes(), func(p *process.Process) bool {
			return !slices.ContainsFunc(but, func(c *Client) bool { return c.Cmd.Process.Pid == int(p.Pid) })
		})
	})
}

// Executable saves a script that can be run.
func (w *World) Executable(path, text string) {
	w.T.Helper()
	w.Write(path, text)
	Check(w.T, os.Chmod(path, 0o700))
}

// Words returns the words of a file that scripts append to; none if it is absent.
func Words(path string) []string {
	text, _ := os.ReadFile(path)
	return strings.Fields(string(text))
}

// Equal fails the test unless two values are equal.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Differ fails the test if two values are equal.
func Differ[T comparable](t testing.TB, what string, a, b T) {
	t.Helper()
	if a == b {
		t.Errorf("%s: both are %v", what, a)
	}
}
