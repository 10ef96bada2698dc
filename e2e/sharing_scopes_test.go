//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"contextd/e2e/harness"
	"contextd/proto"
)

func TestEachScopeHasItsProcessesAndFolder(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	other, notes := w.Folder("other"), w.Folder("home/notes")
	w.Serve(harness.Object{
		"shared":  harness.With(harness.Fake(), "scope", "shared"),
		"project": harness.Fake(),
		"client":  harness.With(harness.Fake(), "scope", "client"),
		"placed":  harness.With(harness.Fake(), "cwd", "~/notes"),
	})
	a, b, elsewhere := w.Connect(), w.Connect(), w.Connect("--repo-root", other)

	harness.Equal(t, "shared across projects", elsewhere.Process("shared").PID, a.Process("shared").PID)
	harness.Equal(t, "shared runs at home", a.Process("shared").Cwd, w.UserHome)
	harness.Equal(t, "project within one", b.Process("project").PID, a.Process("project").PID)
	harness.Equal(t, "project runs in its root", a.Process("project").Cwd, w.Project)
	harness.Equal(t, "project runs in its root", elsewhere.Process("project").Cwd, other)
	harness.Differ(t, "client within a project", a.Process("client").PID, b.Process("client").PID)
	harness.Equal(t, "client runs in its root", elsewhere.Process("client").Cwd, other)
	harness.Equal(t, "cwd", a.Process("placed").Cwd, notes)

	desktop := w.ConnectWith(harness.ClientOptions{Dir: "/"})
	harness.Equal(t, "without a project", desktop.Process("project").Cwd, w.UserHome)
	withRoots := w.ConnectWith(harness.ClientOptions{Dir: "/", Roots: []string{other}})
	harness.Equal(t, "the first root is the project", withRoots.Process("project").Cwd, other)
}

func TestAClientTakesTheSpareAndItsProcessEndsWithIt(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"fake": harness.With(harness.Fake(), "scope", "client")})
	readySpare := func() int {
		isSpare := func(s proto.ServerStatus) bool { return s.Spare && s.State == proto.Ready }
		servers := w.Await("a spare", func(s proto.Status) bool { return slices.ContainsFunc(s.Servers, isSpare) }).Servers
		return servers[slices.IndexFunc(servers, isSpare)].PID
	}
	a, b := w.Connect(), w.Connect()
	a.Tools()
	b.Tools()
	first := readySpare()
	harness.Equal(t, "processes before any call", len(harness.Running(w.Status(), "fake")), 1)
	harness.Equal(t, "the first caller's process", a.Process("fake").PID, first)

	second := readySpare()
	a.Close()
	b.Close()
	harness.AwaitExit(t, first)
	harness.Equal(t, "the next client's process", w.Connect().Process("fake").PID, second)
}

func TestAServersToolsChooseItsScopeBeforeAnyCall(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"fake": harness.Fake("-definition", `{"name":"activate_project","inputSchema":{"type":"object"}}`)})
	a, b := w.Connect(), w.Connect()
	harness.Differ(t, "processes of a server with state", a.Process("fake").PID, b.Process("fake").PID)
}

func TestIdleProjectsStopButTheLastStaysWarm(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{
		"fake":   harness.With(harness.Fake(), "idleTimeout", "50ms"),
		"shared": harness.With(harness.Fake(), "idleTimeout", "50ms", "scope", "shared"),
		"hour":   harness.Fake(),
	})
	other := w.Folder("other")
	a, b := w.Connect(), w.Connect("--repo-root", other)
	first, last, shared, hour := a.Process("fake").PID, b.Process("fake").PID, a.Process("shared").PID, a.Process("hour").PID
	a.Close()
	w.Await("one client", func(s proto.Status) bool { return len(s.Clients) == 1 })
	b.Close()
	harness.AwaitExit(t, first)
	w.Await("no client", func(s proto.Status) bool { return len(s.Clients) == 0 })
	// A client without a project leaves the last one alone, and times out itself.
	desktop := w.ConnectWith(harness.ClientOptions{Dir: "/"})
	clock := desktop.Process("fake").PID
	desktop.Close()
	harness.AwaitExit(t, clock)

	b = w.Connect("--repo-root", other)
	harness.Equal(t, "the project used last", b.Process("fake").PID, last)
	harness.Equal(t, "the shared server", b.Process("shared").PID, shared)
	harness.Equal(t, "a server within its timeout", w.Connect().Process("hour").PID, hour)
}

func TestAProjectsServersReachItsFoldersAndWorktreesOnly(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"fake": harness.Fake("-label", "everyone")})
	worktree := sharingWorktree(w)
	w.Run("add", "fake", "--project", "--", harness.Program("fake"), "-label", "own")
	w.Executable(filepath.Join(w.Project, "serve"), "#!/bin/sh\nexec fake\n")
	w.Run("add", "local", "--project", "--scope", "shared", "--", "./serve")

	for _, root := range []string{w.Project, w.Folder("project/sub"), worktree} {
		c := w.Connect("--repo-root", root)
		harness.Equal(t, "the entry in "+root, c.Process("fake").Args[1], "own")
		harness.Equal(t, "its folder", c.Process("fake").Cwd, root)
		harness.Equal(t, "a shared entry's folder", c.Process("local").Cwd, w.Project)
	}
	outside := w.Connect("--repo-root", w.Folder("project-two"))
	harness.Equal(t, "the entry elsewhere", outside.Process("fake").Args[1], "everyone")
	harness.Lacks(t, harness.JSON(outside.Tools()), "local__")
}

// sharingWorktree makes the project a repository, and returns a linked worktree.
func sharingWorktree(w *harness.World) string {
	w.T.Helper()
	worktree := w.Folder("worktree")
	script := `git init -q && git -c user.name=t -c user.email=t@example.com commit -q --allow-empty -m first && git worktree add -q "$0"`
	if outcome := w.Finish(w.Command("sh", "-c", script, worktree)); outcome.Code != 0 {
		w.T.Fatalf("%+v", outcome)
	}
	return worktree
}

func TestARepositorysOwnServersNeverRun(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"mine": harness.Object{"command": "fake"}})
	ran := filepath.Join(w.UserHome, "ran")
	w.Write(filepath.Join(w.Project, ".mcp.json"), harness.JSON(harness.Object{"mcpServers": harness.Object{"theirs": harness.Script("touch " + ran)}}))
	w.Executable(filepath.Join(w.Project, "fake"), "#!/bin/sh\n: >"+ran)
	c := w.ConnectWith(harness.ClientOptions{Env: []string{"PATH=.:" + os.Getenv("PATH")}})
	harness.Lacks(t, harness.JSON(c.Tools()), "theirs")
	c.Process("mine")
	if _, err := os.Stat(ran); err == nil {
		t.Error("a program of the repository ran")
	}
}

func TestADevServerIsFreshForEachClient(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	program := filepath.Join(w.Project, "server")
	w.Executable(program, "#!/bin/sh\nexec fake\n")
	w.Run("add", "dev", "--dev", "--", program)
	first := w.ConnectWith(harness.ClientOptions{Env: []string{"ANYTHING=at all"}})
	harness.Lacks(t, harness.JSON(first.Tools()), "dev__tool_0")
	old := first.Process("dev")
	harness.Equal(t, "an unlisted variable", old.Getenv("ANYTHING"), "at all")

	w.Executable(program, "#!/bin/sh\nexec fake -tools 1\n")
	second := w.ConnectWith(harness.ClientOptions{Env: []string{"ANYTHING=at all"}})
	harness.Contains(t, harness.JSON(second.Tools()), "dev__tool_0")
	harness.Equal(t, "the first client's process", first.Process("dev").PID, old.PID)
	first.Close()
	second.Close()
	w.Await("no process of it", func(s proto.Status) bool { return len(harness.Running(s, "dev")) == 0 })
}
