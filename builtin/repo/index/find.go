package index

import (
	"slices"
	"sort"
	"strings"

	"contextd/builtin/repo/match"
	"contextd/builtin/repo/sieve"
)

// A finder returns the first chosen place of catalog.files[from:to], or to. It
// answers for the catalog as it was when the finder was made, and needs no lock.
type finder func(from, to int) int

// under returns the part of files that lies in a folder.
func under(files []*file, dir string) (from, to int) {
	if dir == "" {
		return 0, len(files)
	}
	first := func(path string) int {
		return sort.Search(len(files), func(i int) bool { return files[i].path >= path })
	}
	return first(dir + "/"), first(dir + string('/'+1))
}

// passing chooses the files that their filters cannot rule out.
func (c *catalog) passing(clauses []match.Clause) finder {
	if c.reslotted.Swap(false) || c.slots == nil {
		c.slots = make([]sieve.Slot, len(c.files))
		for i, f := range c.files {
			c.slots[i] = f.content.slot
		}
	}
	slots, verdict := c.slots, c.bank.Sift(clauses)
	return func(from, to int) int {
		for from < to && !verdict.Passes(slots[from]) {
			from++
		}
		return from
	}
}

// pathList is all paths in one string, which can be searched in one pass.
type pathList struct {
	text   string
	starts []int // of each path, and then the end
}

// withHint chooses the files whose path contains hint, and a few where it runs on into the next.
func (c *catalog) withHint(hint string) finder {
	if c.paths == nil {
		starts := make([]int, len(c.files)+1)
		for i, f := range c.files {
			starts[i+1] = starts[i] + len(f.path)
		}
		var text strings.Builder
		text.Grow(starts[len(c.files)])
		for _, f := range c.files {
			text.WriteString(f.path)
		}
		c.paths = &pathList{text.String(), starts}
	}
	paths := c.paths
	return func(from, to int) int {
		at := strings.Index(paths.text[paths.starts[from]:paths.starts[to]], hint)
		if at < 0 {
			return to
		}
		next, _ := slices.BinarySearch(paths.starts, paths.starts[from]+at+1)
		return next - 1
	}
}
