package index

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"contextd/builtin/repo/repotest"
)

func (f *fixture) watching() bool {
	<-f.loaded
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.catalog.watcher != nil
}

func TestNeverStaleWhileWatching(t *testing.T) {
	t.Parallel()
	if w := churn(t, 1, Options{}, nil); !w.watching() {
		t.Error("the index fell back to sweeps")
	}
}

func TestNeverStaleAcrossOverflows(t *testing.T) {
	t.Parallel()
	setting, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	if err != nil {
		t.Fatal(err)
	}
	capacity, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	churn(t, 2, Options{}, func(w *world, change func()) {
		// The lock keeps the background from emptying the queue.
		w.mu.Lock()
		defer w.mu.Unlock()
		for range capacity/2 + 1 { // two names, since the kernel merges equal events
			w.Must(os.Chmod(w.Abs("flood1"), 0o644))
			w.Must(os.Chmod(w.Abs("flood2"), 0o644))
		}
		queued := func() int {
			n, _ := unix.IoctlGetInt(w.catalog.watcher.fd, unix.TIOCINQ)
			return n
		}
		full := queued()
		change()
		if queued() != full {
			t.Fatal("the queue did not overflow")
		}
	})
}

func TestWatchLimitFallsBackToSweeps(t *testing.T) {
	t.Parallel()
	f := start(repotest.Folder(t, "a/x", "apple"), Options{})
	f.await()
	f.mu.Lock()
	f.catalog.watcher.limit = 2
	f.mu.Unlock()
	f.Write("b/y", "berry")
	f.await()
	f.Write("b/y", "melon")
	f.expect("melon", "b/y")
	if f.watching() {
		t.Error("it still relies on events")
	}
}

func TestUnknownFileSystemIsNotWatched(t *testing.T) {
	t.Parallel()
	if start(repotest.Dir{T: t, Path: "/proc/sys/fs/inotify"}, Options{}).watching() {
		t.Error("it relies on events from procfs")
	}
}

func TestWritesThroughHardLinks(t *testing.T) {
	t.Parallel()
	d := repotest.Folder(t, "shared", "apple", "a/first", "berry", "b/other", "")
	d.Must(os.Link(d.Abs("shared"), d.Abs("../outside")))
	f := start(d, Options{})
	f.await()
	f.Write("../outside", "melon")
	f.expect("melon", "shared")

	f.Must(os.Link(f.Abs("a/first"), f.Abs("b/second")))
	f.await()
	f.Write("b/second", "grape")
	f.expect("grape", "a/first b/second")
}

func TestSmallTreeSeesALinkMadeLater(t *testing.T) {
	t.Parallel()
	f := start(repotest.Folder(t, "a", "apple"), Options{SweepBelow: 2})
	f.await()
	f.Must(os.Link(f.Abs("a"), f.Abs("../outside")))
	f.Write("../outside", "melon")
	f.expect("melon", "a")
}

func TestMappedWriteIsSeenOnClose(t *testing.T) {
	f := start(repotest.Folder(t, "a", "apple"), Options{}) // not parallel: a forked git would hold the mapping open
	file, err := os.OpenFile(f.Abs("a"), os.O_RDWR, 0)
	f.Must(err)
	mapped, err := unix.Mmap(int(file.Fd()), 0, 5, unix.PROT_WRITE|unix.PROT_READ, unix.MAP_SHARED)
	f.Must(err)
	copy(mapped, "berry") // only the first write to a page changes the stamp
	f.mu.Lock()
	if f.catalog != nil {
		f.Must(f.refresh(true))
	}
	f.mu.Unlock()
	f.await()
	copy(mapped, "melon")
	f.Must(unix.Munmap(mapped))
	f.Must(file.Close())
	f.expect("melon", "a")
}

func TestLinkFollowsItsTarget(t *testing.T) {
	t.Parallel()
	d := repotest.Repo(t, ".gitignore", "out", "a/x", "apple", "b/x", "berry", "out/y", "")
	d.Symlink("../a/x", "b/link")
	d.Symlink("out/y", "unwatched")
	f := start(d, Options{})
	f.await()
	f.expect("apple", "a/x b/link unwatched")
	f.expect("melon", "unwatched")
	f.Write("a/x", "melon")
	f.expect("melon", "a/x b/link unwatched")
}
