//go:build unix

package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"contextd/e2e/harness"
	"contextd/proto"
)

func TestAReloadRestartsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"same": harness.Fake(), "tuned": harness.Fake(), "edited": harness.Fake(), "removed": harness.Fake(), "disabled": harness.Fake()})
	c := w.Connect()
	c.Tools()
	pids := map[string]int{}
	for _, name := range []string{"tuned", "edited", "removed", "disabled"} {
		pids[name] = c.Process(name).PID
	}
	held, cut := supervisorHold(c, "same"), supervisorHold(c, "edited")

	w.Serve(harness.Object{
		"same": harness.Fake(), "tuned": harness.With(harness.Fake(), "idleTimeout", "2h"), "edited": harness.Fake("-label", "new"),
		"disabled": harness.With(harness.Fake(), "disabled", true), "added": harness.Fake(), "bad": harness.Object{"args": 1},
	})
	c.Next("notifications/tools/list_changed")
	harness.Contains(t, cut.Wait().Text(), "config has changed")
	for _, name := range []string{"edited", "removed", "disabled"} {
		harness.AwaitExit(t, pids[name])
	}
	harness.Contains(t, harness.JSON(c.Process("edited").Args), "new")
	c.Process("added")
	harness.Lacks(t, harness.JSON(c.Tools()), "removed__", "disabled__")
	harness.Equal(t, "a change that is no part of the launch", c.Process("tuned").PID, pids["tuned"])
	c.Text("same__release", nil)
	harness.Equal(t, "a call across the reload", held.Wait().Text(), "released")
}

func TestNoWayOfSavingTheConfigStopsAHealthyServer(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"healthy": harness.Fake()})
	c := w.Connect()
	pid := c.Process("healthy").PID
	path, dotfile := w.ConfigPath(), filepath.Join(w.Folder("dotfiles"), "contextd.json")
	inPlace := func(path, text string) { harness.Check(t, os.WriteFile(path, []byte(text), 0o600)) }
	// Each status request reads the file, so every state in between is seen.
	broken := func() { harness.Differ(t, "the config's error", w.Status().ConfigError, "") }
	for i, save := range []func(text string){
		func(text string) {
			inPlace(path, "")
			broken()
			inPlace(path, text[:len(text)/2])
			broken()
			inPlace(path, text)
		},
		func(text string) { harness.Check(t, os.Rename(path, path+"~")); broken(); w.Write(path, text) },
		func(text string) { w.Write(path, "\uFEFF"+text) },
		func(text string) { w.Write(path, strings.ReplaceAll(text, "\n", "\r\n")) },
		func(text string) {
			w.Write(dotfile, text)
			harness.Check(t, os.Remove(path))
			harness.Check(t, os.Symlink(dotfile, path))
		},
		func(text string) { w.Write(dotfile, text) },
		func(text string) { inPlace(path, text) },
	} {
		added := fmt.Sprint("added", i)
		save(fmt.Sprintf("{\n // mine\n \"dashboard\": {\"port\": 0}, \"registry\": {\"port\": 0},\n \"mcpServers\": {\n \"healthy\": %s,\n %q: %[1]s,\n }\n}\n", harness.JSON(harness.Fake()), added))
		// The client's list makes the daemon read nothing: only its watcher does.
		harness.Eventually(t, added, func() bool { return slices.Contains(c.Tools(), added+"__echo") })
		harness.Equal(t, "the healthy process after save "+added, c.Process("healthy").PID, pid)
	}
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Run("start")
	var edits sync.WaitGroup
	for i := range 5 {
		edits.Go(func() {
			harness.Equal(t, "exit code", w.Try("add", fmt.Sprint("cli", i), "--", harness.Program("fake")).Code, 0)
		})
		edits.Go(func() {
			_, err := w.API.AddServer(context.Background(), proto.ServerEntry{Name: fmt.Sprint("page", i), Entry: []byte(harness.JSON(harness.Fake()))})
			harness.Equal(t, "error", err, nil)
		})
	}
	edits.Wait()
	saved, err := os.ReadFile(w.ConfigPath())
	harness.Check(t, err)
	for i := range 5 {
		harness.Contains(t, saved, fmt.Sprintf(`"cli%d"`, i), fmt.Sprintf(`"page%d"`, i))
	}
}

func TestAFullDiskLeavesTheConfigWholeAndServersRunning(t *testing.T) {
	t.Parallel()
	w := harness.New(t)
	w.Configure(harness.Object{"mcpServers": harness.Object{"fake": harness.Fake()}, "note": strings.Repeat("x", 2000)})
	before, err := os.ReadFile(w.ConfigPath())
	harness.Check(t, err)
	// Under this limit, as on a full disk, a write fails part of the way through.
	harness.Equal(t, "start", w.Finish(w.Command("sh", "-c", "ulimit -f 1; contextd start")).Code, 0)
	harness.Contains(t, w.Try("add", "more", "--", harness.Program("fake")).Stderr, "file too large")
	after, err := os.ReadFile(w.ConfigPath())
	harness.Check(t, err)
	harness.Equal(t, "the file", string(after), string(before))
	c := w.Connect()
	c.Text("fake__stderr", harness.Object{"text": "more than the log can take", "count": 100})
	harness.Contains(t, harness.JSON(c.Tools()), "fake__echo")
}
