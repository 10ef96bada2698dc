package sieve

import (
	"math/bits"
	"slices"
)

const (
	// minFilter is in bytes. It keeps tiny files from passing by chance.
	minFilter = 32
	// MaxFilter is the size of the largest filter.
	MaxFilter = 1 << hashBits / 8

	recentBits = 12
	chunk      = 512
)

// Filter is a file's Bloom filter on its way into a Bank. It is valid until its Builder is next used.
type Filter struct {
	Size   int // in bytes
	hashes []uint32
}

// Builder makes the filters of one file after another. The zero value is ready for use.
type Builder struct {
	// recent holds windows whose grams are known. Text repeats itself so much
	// that most bytes need no other look than this one, which stays in the cache.
	recent [1 << recentBits]uint64
	fresh  [chunk]window
	grams  [3 * chunk]uint32

	seen   [1 << hashBits / 64]uint64
	hashes []uint32 // those set in seen
	size   int
	folded []byte
}

// Add takes in some whole lines of the file.
func (b *Builder) Add(text []byte) {
	b.size += len(text)
	if !isASCII(text) {
		b.folded = foldWide(b.folded[:0], text)
		text = b.folded
	}
	w := lineStart
	for range 7 { // so that its bytes alone say what a window's marks are
		w = w.push('\n')
	}
	for part := range slices.Chunk(text, chunk) {
		var fresh []window
		w, fresh = b.slide(w, part)
		b.note(b.gramsOf(fresh))
	}
}

// slide moves w over at most a chunk of text, and returns the windows that are not recent.
func (b *Builder) slide(w window, text []byte) (window, []window) {
	n := 0
	for _, c := range text {
		w = w.push(c)
		known := &b.recent[w.raw*0x9E3779B97F4A7C15>>(64-recentBits)]
		b.fresh[n%chunk] = w
		n += oneIf(*known != ^w.raw)
		*known = ^w.raw // never 0, which an unused entry is
	}
	return w, b.fresh[:n]
}

func (b *Builder) gramsOf(windows []window) []uint32 {
	n, present := 0, 0
	for _, w := range windows {
		b.grams[n], present = w.long()
		n += present
		b.grams[n], present = w.cased()
		n += present
		b.grams[n], present = w.short()
		n += present
	}
	return b.grams[:n]
}

func (b *Builder) note(grams []uint32) {
	n := len(b.hashes)
	hashes := slices.Grow(b.hashes, len(grams))[:n+len(grams)]
	for _, h := range grams {
		word := &b.seen[h/64%uint32(len(b.seen))]
		hashes[n] = h
		n += int(^*word >> (h % 64) & 1)
		*word |= 1 << (h % 64)
	}
	b.hashes = hashes[:n]
}

// Finish returns the filter of the text so far, and starts afresh.
func (b *Builder) Finish() Filter {
	for _, h := range b.hashes {
		b.seen[h/64] = 0
		b.hashes = appendTwins(b.hashes, h)
	}
	// Letting a file pass by chance costs the time to read it, so one that is
	// long for its number of grams gets more bits for each.
	sparseness := bits.Len(uint(b.size / (len(b.hashes) + 1) / 4))
	size := min(minFilter+len(b.hashes)*(5+3*sparseness)/16, MaxFilter)
	// Only filters of one size can share a shelf, so there are eight sizes to each doubling.
	step := max(8, 1<<(bits.Len(uint(size))-4))
	f := Filter{Size: (size + step - 1) / step * step, hashes: b.hashes}
	b.hashes, b.size = b.hashes[:0], 0
	clear(b.recent[:])
	return f
}
