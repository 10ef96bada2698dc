//go:build unix

package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"contextd/e2e/harness"
	"contextd/proto"
)

func supervisorAwaitLog(w *harness.World, server, part string) (log string) {
	w.T.Helper()
	harness.Eventually(w.T, part+" in the log", func() bool {
		lines, err := w.API.Logs(context.Background(), server, 100)
		log = harness.JSON(lines)
		return err == nil && strings.Contains(log, part)
	})
	return log
}

func TestAWaywardChildHarmsOnlyItsOwnCalls(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{
		"good":   harness.Fake(),
		"banner": harness.Script(`echo 'Listening...'; echo '{"level":"info"}'; printf '\377\376\n\n'; exec "$0"`),
		"flood":  harness.Script(`yes flooding >&2 & exec "$0"`),
		"rude":   harness.Fake(),
		// It passes on the handshake and the four lists, and then reads no more.
		"deaf": harness.Script(`{ for i in 1 2 3 4 5 6; do read -r line || exit; printf '%s\n' "$line"; done; sleep 600; } | "$0"`),
	})
	c, other := w.Connect(), w.Connect()
	unharmed := func(server string) {
		t.Helper()
		harness.Equal(t, server, c.Text(server+"__echo", harness.Object{"text": "mine"}), "mine")
		harness.Equal(t, server, other.Text(server+"__echo", harness.Object{"text": "theirs"}), "theirs")
	}
	harness.Contains(t, harness.JSON(c.Tools()), "deaf__echo")
	unread := c.StartCall("deaf__echo", harness.Object{"text": strings.Repeat("x", 1<<20)})
	unharmed("good")
	unharmed("banner")
	harness.Contains(t, supervisorAwaitLog(w, "banner", "Listening..."), "level")
	unharmed("flood")
	supervisorAwaitLog(w, "flood", "came too fast")

	reply := func(text string) string {
		return `{"jsonrpc":"2.0","id":$ID,"result":{"content":[{"type":"text","text":"` + text + `"}]}}` + "\n"
	}
	harness.Equal(t, "an id answered twice", c.Text("rude__write", harness.Object{"text": reply("once") + reply("twice")}), "once")
	unharmed("rude")
	half := c.StartCall("rude__write", harness.Object{"text": reply("cut")[:30]})
	unharmed("good")
	c.Call("rude__exit", nil)
	harness.Equal(t, "half a reply fails its call", half.Wait().Failed(), true)
	unharmed("rude")

	harness.Equal(t, "the unread call is answered", unread.Answered(), false)
	harness.KillProcess(t, w.AwaitServer("deaf", proto.Ready).PID)
	harness.Contains(t, unread.Wait().Text(), "signal 9")
	harness.Equal(t, "stray replies", len(c.Unclaimed(`"id"`))+len(other.Unclaimed(`"id"`)), 0)
}

func TestLogsAreRedactedFollowedRotatedAndKept(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"fake": harness.With(harness.Fake(), "env", harness.Object{"TOKEN": "very-secret"})})
	c := w.Connect()
	c.Text("fake__stderr", harness.Object{"text": "using very-secret"})
	supervisorAwaitLog(w, "fake", "using [redacted]")

	lines := make(chan string, 100)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	go func() {
		defer close(lines)
		_ = w.API.FollowLogs(ctx, "fake", 1, func(line proto.LogLine) { lines <- line.Text })
	}()
	harness.Equal(t, "the past line", <-lines, "using [redacted]")
	harness.Lacks(t, c.Call("fake__exit", harness.Object{"text": "bad very-secret"}).Text(), "very-secret")
	harness.Equal(t, "the next line", <-lines, "bad [redacted]")
	stop()
	harness.Lacks(t, harness.JSON(w.Status()), "very-secret")

	// Each process may log about a megabyte at once.
	for range 3 {
		c.Text("fake__stderr", harness.Object{"text": strings.Repeat("x", 4000), "count": 250})
		c.Call("fake__exit", harness.Object{"text": "the end"})
	}
	w.Run("stop")
	files, _ := filepath.Glob(filepath.Join(w.Home, "state", "logs", "fake*"))
	harness.Equal(t, "log files", len(files), 2)
	for _, file := range files {
		if info, err := os.Stat(file); err != nil || info.Size() > 2<<20 || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: %v, %v", file, info, err)
		}
	}
	harness.Contains(t, w.Run("logs", "fake", "-n", "1000"), "using [redacted]", "the end")
	harness.Contains(t, w.Try("logs", "nobody").Stderr, "no server is named")
}

func TestTheStatusMeasuresTheWholeTree(t *testing.T) {
	t.Parallel()
	const held = 40 << 20
	w := harness.New(t).Serve(harness.Object{
		"small": harness.Fake(),
		// dd keeps its one block in memory while it waits to write it.
		"large": harness.Script(`(setsid sh -c 'dd if=/dev/zero bs=40M count=1 | sleep 600' &); nice sh -c 'while :; do :; done' & exec "$0"`),
	})
	w.Connect().Tools()
	w.Await("a grandchild's memory and a child's CPU", func(s proto.Status) bool {
		small, large := harness.Running(s, "small")[0], harness.Running(s, "large")[0]
		return small.RSSBytes > 0 && large.RSSBytes > small.RSSBytes+held*3/4 && large.CPUPercent > small.CPUPercent
	})
}
