package index

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"contextd/builtin/repo/repotest"
	"contextd/builtin/repo/sieve"
)

func TestFiltersRuleFilesOut(t *testing.T) {
	t.Parallel()
	report, await := statuses(t)
	f := start(repotest.Repo(t, "upper", "PM_RESUME", "lower", "pm_resume", "binary", "PM_RESUME\x00", "empty", ""), Options{Report: report})
	if got := await("index ready"); got != "index ready: 4 files" {
		t.Errorf("the status is %q", got)
	}
	f.await()
	f.expect("PM_RESUME", "upper")
	f.expect("elsewhere", "")
	f.expect("PM", "empty lower upper")
}

func TestBuildGivesWayToASearchAndReportsProgress(t *testing.T) {
	t.Parallel()
	report, await := statuses(t)
	f := start(repotest.Folder(t, "a", "apple"), Options{Report: report})
	await("index ready: 1 file")
	f.Write("b", "berry", "c", "cherry", "d", "damson")
	for range f.Files(t.Context(), "", "") { // a search that is slow to end
		await("indexing ")
		break
	}
	await("index ready: 4 files")
}

func TestFilesOverTheCapStayCandidates(t *testing.T) {
	t.Parallel()
	report, await := statuses(t)
	f := start(repotest.Folder(t, "a", "apple", "b", "berry", "c", "cherry"), Options{MaxBytes: 100, Report: report})
	await("index ready: 3 files, of which 1 are over its memory cap")
	if got := f.candidates("absent"); len(got) != 1 {
		t.Errorf("the candidates are %q, want the one file without a filter", got)
	}
}

func TestHugeTreeIsWalkedInstead(t *testing.T) {
	t.Parallel()
	report, await := statuses(t)
	f := start(repotest.Folder(t, "a", "", "b/c", ""), Options{MaxEntries: 4, Report: report})
	f.await()
	f.expect("absent", "")
	f.Write("b/d", "", "e", "")
	f.expect("absent", "a b/c b/d e")
	await("not indexed: over 4 files")
}

func cacheFiles(t *testing.T, cache string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(cache, "index", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func TestRestartKeepsTheFiltersOfUnchangedFiles(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	f := start(repotest.Folder(t, "a", "apple", "b", "berry", "c", "cherry", ".env", "token"), Options{CacheDir: cache})
	f.await()
	f.Close()
	f.Write("b", "melon")
	f.opts.Settle = time.Hour // so that no filter can be made anew
	f.open()
	f.expect("cherry", ".env b c")
	if saved := (repotest.Dir{T: t}).Read(cacheFiles(t, cache)[0]); strings.Contains(saved, ".env") {
		t.Error("a secret's filter was saved")
	}
}

func TestDamagedFileIsDiscardedAndRebuilt(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	f := start(repotest.Folder(t, "a", "apple", "b", "berry"), Options{CacheDir: cache})
	f.await()
	f.Close()
	s := newStore(cache, f.Path)
	good := (repotest.Dir{T: t}).Read(s.path)
	if len(s.load(1<<20).records) != 2 {
		t.Fatal("the sound file does not load")
	}
	damaged := []string{good + "x", strings.Replace(good, magic(), "contextd index 0\n", 1)}
	for i := range len(good) {
		damaged = append(damaged, good[:i], good[:i]+string([]byte{good[i] ^ 0x80})+good[i+1:])
	}
	for _, content := range damaged {
		f.Must(os.WriteFile(s.path, []byte(content), 0o600))
		if s.load(1<<20).bank != nil {
			t.Fatalf("%q was accepted", content)
		}
	}
	f.Must(os.WriteFile(s.path, []byte(good[:len(good)/2]), 0o600))
	f.open()
	f.await()
	f.expect("berry", "b")
	f.Close()
	if len(s.load(1<<20).records) != 2 {
		t.Error("the file was not written again")
	}
}

func TestCachesOfVanishedRootsAreRemoved(t *testing.T) {
	t.Parallel()
	cache, live := t.TempDir(), repotest.Folder(t)
	kept := newStore(cache, live.Path)
	empty, _ := sieve.NewBank(nil)
	live.Must(kept.save(snapshot{bank: empty}))
	live.Must(newStore(cache, live.Abs("../gone")).save(snapshot{bank: empty}))
	start(repotest.Folder(t), Options{CacheDir: cache}).Close()
	if got := cacheFiles(t, cache); !slices.Equal(got, []string{kept.path}) {
		t.Errorf("the cache holds %q", got)
	}
}

func TestNothingIsWrittenInsideTheRoot(t *testing.T) {
	t.Parallel()
	d := repotest.Folder(t, "a", "apple")
	f := start(d, Options{CacheDir: d.Abs("cache")})
	f.await()
	f.Close()
	if entries, _ := os.ReadDir(d.Path); len(entries) != 1 {
		t.Errorf("the root holds %v", entries)
	}
}

func TestSearchesBesideWriters(t *testing.T) {
	t.Parallel()
	f := start(repotest.Folder(t), Options{})
	for writer := range 4 {
		t.Run(fmt.Sprint(writer), func(t *testing.T) {
			t.Parallel()
			mine := &fixture{Dir: repotest.Dir{T: t, Path: f.Path}, Index: f.Index}
			for i := range 100 {
				name, word := fmt.Sprintf("d%d/w%d-%d", i%3, writer, i%20), fmt.Sprintf("word%d_%d", writer, i)
				mine.Write(name, word)
				if got := mine.candidates(word); !slices.Contains(strings.Fields(got), name) {
					t.Fatalf("%s is not among %q", name, got)
				}
			}
		})
	}
}
