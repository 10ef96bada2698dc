// Package sieve sums a file up in a small Bloom filter, which can prove that
// some text is not in it.
//
// A filter holds three kinds of gram. Any three bytes, with case folded, let
// every query of that length be narrowed. Within words there are two more:
// four bytes in their own case tell PM_RESUME from pm_resume, and seven folded
// bytes tell an identifier from a file that merely has all of its parts.
package sieve

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"
)

// Version changes whenever a filter would be built or read differently.
const Version = 1

const (
	hashBits = 22
	// minFilter is in bytes. It keeps tiny files from passing by chance.
	minFilter = 32
	// MaxFilter is the size of the largest filter.
	MaxFilter = 1 << hashBits / 8
)

// Filter is a file's Bloom filter, with one bit for each gram. A nil Filter
// stands for a file of which nothing is known, and an empty one for a file
// that is never searched.
type Filter []byte

// place maps a hash to a bit, for a filter of any length.
func (f Filter) place(hash uint32) uint64 { return uint64(hash) * uint64(len(f)) >> (hashBits - 3) }

// window is the last eight bytes of a text, the newest lowest.
type window struct {
	raw, folded uint64
	breaks      uint64 // a bit for each byte that is no part of a word
}

// classes holds each byte in lower case, and above that a 1 if it breaks a word.
type classes [256]uint16

func newClasses() *classes {
	var table classes
	for i := range table {
		switch c := uint16(i); {
		case 'A' <= c && c <= 'Z':
			table[i] = c + 'a' - 'A'
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '_', c >= utf8.RuneSelf:
			table[i] = c
		default:
			table[i] = c | 1<<8
		}
	}
	return &table
}

func (w window) push(c byte, table *classes) window {
	class := uint64(table[c])
	return window{raw: w.raw<<8 | uint64(c), folded: w.folded<<8 | class&0xFF, breaks: w.breaks<<1 | class>>8}
}

// short is odd within a word, and every other hash is even.
func (w window) short() uint32 {
	h := hash(w.folded&(1<<24-1), 0x9E3779B97F4A7C15)
	if w.breaks&(1<<3-1) == 0 {
		h |= 1
	}
	return h
}

// twin is a second bit for an odd hash. A query of three letters has only
// one gram, and a single bit would let a third of all files pass.
func twin(h uint32) uint32 { return hash(uint64(h), 0xA0761D6478BD642F) }

func (w window) cased() (uint32, bool) {
	return hash(w.raw&(1<<32-1), 0xC2B2AE3D27D4EB4F), w.breaks&(1<<4-1) == 0
}

func (w window) long() (uint32, bool) {
	return hash(w.folded&(1<<56-1), 0xD6E8FEB86659FD93), w.breaks&(1<<7-1) == 0
}

func hash(gram, odd uint64) uint32 { return uint32(gram*odd>>(64-hashBits)) &^ 1 }

// Builder makes the filters of one file after another.
type Builder struct {
	table  *classes
	seen   [1 << hashBits / 64]uint64
	hashes []uint32 // those set in seen
	size   int
	folded []byte
}

// NewBuilder returns a Builder with no text in it.
func NewBuilder() *Builder { return &Builder{table: newClasses()} }

// Add takes in some whole lines of the file.
func (b *Builder) Add(text []byte) {
	b.size += len(text)
	if !isASCII(text) {
		b.folded = foldWide(b.folded[:0], text)
		text = b.folded
	}
	w := window{breaks: ^uint64(0)}
	for _, c := range text {
		w = w.push(c, b.table)
		b.note(w.short())
		if h, ok := w.cased(); ok {
			b.note(h)
			if h, ok := w.long(); ok {
				b.note(h)
			}
		}
	}
}

func (b *Builder) note(hash uint32) {
	if word, bit := &b.seen[hash/64%uint32(len(b.seen))], uint64(1)<<(hash%64); *word&bit == 0 {
		*word |= bit
		b.hashes = append(b.hashes, hash)
	}
}

// Finish returns the filter of the text so far, and starts afresh.
func (b *Builder) Finish() Filter {
	for _, h := range b.hashes {
		if b.seen[h/64] = 0; h&1 == 1 {
			b.hashes = append(b.hashes, twin(h))
		}
	}
	// Letting a file pass by chance costs the time to read it, so one that is
	// long for its number of grams gets more bits for each.
	sparseness := bits.Len(uint(b.size / (len(b.hashes) + 1) / 4))
	size := minFilter + len(b.hashes)*(5+3*sparseness)/16
	// The allocator rounds sizes up, and the filter may as well use that room.
	f := append(Filter(nil), make(Filter, min(size, MaxFilter))...)
	f = f[:cap(f)]
	for _, h := range b.hashes {
		place := f.place(h)
		f[place/8] |= 1 << (place % 8)
	}
	b.hashes, b.size = b.hashes[:0], 0
	return f
}

func isASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	for _, c := range text {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
}

// foldWide gives all the cases of each letter beyond ASCII one spelling.
func foldWide(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if size == 1 {
			dst = append(dst, text[0])
		} else {
			least := r
			for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
				least = min(least, other)
			}
			dst = utf8.AppendRune(dst, least)
		}
		text = text[size:]
	}
	return dst
}
