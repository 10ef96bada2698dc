package index

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"contextd/builtin/repo/git"
	"contextd/builtin/repo/match"
	"contextd/builtin/repo/repotest"
	"contextd/builtin/repo/search"
	"contextd/builtin/repo/secret"
	"contextd/builtin/repo/walk"
)

var (
	changes = flag.Int("changes", 2500, "random changes in each of the four never-stale tests")
	seed    = flag.Uint64("seed", 1, "the seed of those changes")
)

func TestNeverStaleWhileSweeping(t *testing.T) {
	t.Parallel()
	churn(t, 3, Options{NoWatch: true}, nil)
}

func TestNeverStaleAcrossRestarts(t *testing.T) {
	t.Parallel()
	churn(t, 4, Options{CacheDir: t.TempDir()}, func(w *world, change func()) {
		w.Close()
		change()
		w.open()
	})
}

// world is a repository that changes at random.
type world struct {
	*fixture
	rand     *rand.Rand
	plain    walk.Walker // shares nothing with the index
	searcher *search.Searcher
	seen     []string // the files as of the last step
	word     string   // what this step writes
	log      *os.File // stays open between appends
	narrowed int      // searches that the filters shortened
}

// churn searches straight after each change, and compares with a plain scan.
// Now and then it lets disrupt hide a few changes from the index.
func churn(t *testing.T, stream uint64, opts Options, disrupt func(w *world, change func())) *world {
	d := repotest.Repo(t, "flood1", "", "flood2", "", "a/f.c", "word000000\n")
	d.Git("branch", "other")
	w := &world{fixture: start(d, opts), rand: rand.New(rand.NewPCG(*seed, stream))}
	w.plain, w.searcher = walk.Walker{Tree: w.tree, Views: &git.Views{}}, &search.Searcher{Tree: w.tree}
	defer func() { _ = w.log.Close() }()
	for step := range *changes {
		w.word = fmt.Sprintf("word%06d", step)
		what := ""
		if disrupt != nil && step%250 == 249 {
			w.await()
			disrupt(w, func() {
				for range 8 {
					what += w.change() + "; "
				}
			})
		} else {
			what = w.change()
		}
		if err := w.compare(step); err != nil {
			t.Fatalf("seed %d, step %d, after %s: %v", *seed, step, what, err)
		}
	}
	if w.narrowed < *changes/2 {
		t.Errorf("filters had a say in only %d of %d searches", w.narrowed, *changes)
	}
	return w
}

func (w *world) compare(step int) error {
	ctx := w.T.Context()
	query, _ := match.Compile(w.word, false, step%2 == 0)
	var got []string
	candidates := 0
	_, err := w.searcher.Run(ctx, search.Request{
		Query: query, Guard: secret.NewGuard(ctx, w.plain, nil), PageBytes: 1 << 20,
		Files: func(yield func(walk.File, error) bool) {
			w.Candidates(ctx, "", query.Clauses)(func(file walk.File, err error) bool {
				candidates++
				return yield(file, err)
			})
		},
	}, func(path string, line match.Line) bool {
		got = append(got, fmt.Sprint(path, ":", line.Number))
		return true
	})
	w.Must(err)

	w.seen = w.paths(w.plain.Walk(ctx, "", false))
	var want []string
	for _, name := range w.seen {
		for i, line := range strings.Split(w.Read(name), "\n") {
			if strings.Contains(line, w.word) {
				want = append(want, fmt.Sprint(name, ":", i+1))
			}
		}
	}
	if candidates < len(w.seen) {
		w.narrowed++
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the index finds %q, a scan %q", got, want)
	}
	if listed := w.paths(w.Files(ctx, "", "")); !slices.Equal(listed, w.seen) {
		return fmt.Errorf("the index lists %q, a walk %q", listed, w.seen)
	}
	if step%100 == 0 {
		if byGit := slices.Sorted(slices.Values(w.Seen())); !slices.Equal(w.seen, byGit) {
			return fmt.Errorf("a walk lists %q, git %q", w.seen, byGit)
		}
	}
	return w.checkFilters()
}

// checkFilters covers the text that was not just written: wherever a file has
// moved, it must still be a candidate for its last word.
func (w *world) checkFilters() error {
	name := w.existing()
	content, _ := os.ReadFile(w.Abs(name))
	if words := strings.Fields(string(content)); len(words) > 0 && slices.Contains(w.seen, name) {
		if got := w.candidates(words[len(words)-1]); !slices.Contains(strings.Fields(got), name) {
			return fmt.Errorf("%s holds %q, but the candidates are %q", name, content, got)
		}
	}
	return nil
}

func (w *world) pick(from ...string) string { return from[w.rand.IntN(len(from))] }

func (w *world) folder() string {
	dir := w.pick("a", "b", "out")
	for w.rand.IntN(3) == 0 {
		dir += "/" + w.pick("a", "out")
	}
	return dir
}

// name is a path that may or may not exist. Some are a folder's name too.
func (w *world) name() string {
	return path.Join(w.pick("", w.folder(), w.folder()), w.pick("f.c", "f.c", "g.log", "g.log", "a.h", "a"))
}

func (w *world) existing() string {
	if name := w.pick(append(w.seen, "")...); name != "" && !strings.HasPrefix(name, "flood") {
		return name
	}
	return w.name()
}

// change makes one change and describes it. Many fail, as on a missing file, which does no harm.
func (w *world) change() string {
	write := func(name, content string) {
		_ = os.MkdirAll(w.Abs(path.Dir(name)), 0o755)
		_ = os.WriteFile(w.Abs(name), []byte(content), 0o644)
	}
	name := w.existing()
	switch n := w.rand.IntN(200); {
	case n < 35:
		write(name, w.word+"\n")
		return "writing " + name
	case n < 70:
		if info, err := os.Stat(w.Abs(name)); err == nil && info.Size() >= int64(len(w.word)) {
			if f, err := os.OpenFile(w.Abs(name), os.O_WRONLY, 0); err == nil {
				_, _ = f.WriteString(w.word)
				_ = f.Close()
				_ = os.Chtimes(w.Abs(name), time.Time{}, info.ModTime())
			}
		}
		return "rewriting, with the same size and mtime, " + name
	case n < 90:
		if w.log == nil || n < 73 {
			_ = w.log.Close()
			w.log, _ = os.OpenFile(w.Abs(name), os.O_WRONLY|os.O_APPEND, 0)
		}
		_, _ = w.log.WriteString(w.word + "\n")
		return "appending to an open file"
	case n < 130:
		name = w.name()
		write(name, "new\n"+w.word)
		return "creating " + name
	case n < 140:
		write("saving", w.word)
		_ = os.Rename(w.Abs("saving"), w.Abs(name))
		return "saving over " + name
	case n < 152:
		to := w.name()
		_ = os.Rename(w.Abs(name), w.Abs(to))
		return "renaming " + name + " to " + to
	case n < 164:
		from, to := w.folder(), w.folder()
		_ = os.Rename(w.Abs(from), w.Abs("../parked"))
		_ = os.Rename(w.Abs(to), w.Abs(from))
		_ = os.Rename(w.Abs("../parked"), w.Abs(to))
		_ = os.RemoveAll(w.Abs("../parked"))
		return "swapping the folders " + from + " and " + to
	case n < 178:
		_ = os.Remove(w.Abs(name))
		return "deleting " + name
	case n < 182:
		dir := w.folder()
		_ = os.RemoveAll(w.Abs(dir))
		return "deleting the folder " + dir
	case n < 195:
		name = w.pick(".gitignore", ".gitignore", "a/.gitignore", ".git/info/exclude")
		rules := w.pick("", "", "*.log", "out/", "/a", "a/*") + "\n" + w.pick("", "!*.log", "!out/", "*.h") + "\n"
		write(name, rules)
		return fmt.Sprintf("setting %s to %q", name, rules)
	case n < 198:
		name = w.pick("g.log", "a/g.log", "out", "a", "b/out")
		_, _ = w.TryGit("add", "-f", name)
		return "git add -f " + name
	case n < 199:
		_, _ = w.TryGit("rm", "-rqf", "--cached", w.folder())
		return "git rm --cached"
	default:
		_, _ = w.TryGit("commit", "-qam", w.word)
		_, _ = w.TryGit("checkout", "-qf", w.pick("main", "other"))
		return "switching branches"
	}
}
