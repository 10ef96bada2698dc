package index

import (
	"strings"
	"testing"
	"time"

	"contextd/builtin/repo/git"
	"contextd/builtin/repo/match"
	"contextd/builtin/repo/repotest"
	"contextd/builtin/repo/sieve"
	"contextd/builtin/repo/tree"
	"contextd/builtin/repo/walk"
)

func TestMain(m *testing.M) { repotest.Main(m) }

// fixture is an index of a folder, which can be stopped and started.
type fixture struct {
	repotest.Dir
	*Index
	tree *tree.Tree
	opts Options
}

// start relies on events however few the files, and waits only two of the
// slowest clock ticks for a file to settle.
func start(d repotest.Dir, opts Options) *fixture {
	root, err := tree.New(d.Path)
	d.Must(err)
	opts.Settle = 20 * time.Millisecond
	if opts.SweepBelow == 0 {
		opts.SweepBelow = -1
	}
	f := &fixture{Dir: d, tree: root, opts: opts}
	f.open()
	d.T.Cleanup(func() {
		f.Close()
		_ = root.Close()
	})
	return f
}

func (f *fixture) open() { f.Index = Open(walk.Walker{Tree: f.tree, Views: &git.Views{}}, f.opts) }

func (f *fixture) paths(files walk.Files) (paths []string) {
	f.T.Helper()
	for file, err := range files {
		f.Must(err)
		paths = append(paths, file.Path)
	}
	return paths
}

func (f *fixture) candidates(word string) string {
	f.T.Helper()
	return strings.Join(f.paths(f.Candidates(f.T.Context(), "", []match.Clause{{{Text: word}}})), " ")
}

func (f *fixture) expect(word, want string) {
	f.T.Helper()
	if got := f.candidates(word); got != want {
		f.T.Errorf("the candidates for %s are %q, want %q", word, got, want)
	}
}

// await returns once the background has nothing left to do.
func (f *fixture) await() {
	f.T.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		f.candidates("wake")
		waiting := false
		f.mu.Lock()
		for _, file := range f.catalog.files {
			waiting = waiting || file.slot == sieve.Unknown && !file.declined && !file.link
		}
		f.mu.Unlock()
		if !waiting {
			return
		}
	}
	f.T.Fatal("some file never got its filter")
}

// statuses returns a Report function, and one that waits for a status with a prefix.
func statuses(t *testing.T) (report func(string), await func(prefix string) string) {
	seen := make(chan string, 1000)
	return func(status string) { seen <- status }, func(prefix string) string {
		t.Helper()
		for {
			select {
			case status := <-seen:
				if strings.HasPrefix(status, prefix) {
					return status
				}
			case <-time.After(time.Minute):
				t.Fatalf("no status starts with %q", prefix)
			}
		}
	}
}
