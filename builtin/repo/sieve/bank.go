package sieve

import (
	"iter"
	"math/bits"
	"slices"
)

// Slot is where a Bank keeps a filter: a shelf's number times 64, plus a lane.
type Slot uint32

// The first shelf holds no filters. Its lanes stand for files without one.
const (
	// Unknown passes every query.
	Unknown Slot = iota
	// Skipped passes none. It is for a file that is not text.
	Skipped
)

// maxShelf bounds the bytes of a shelf that has several lanes.
const maxShelf = 128 << 10

// A Shelf interleaves up to 64 filters of one size, bit by bit, each in its
// lane. Testing a gram costs a miss of the processor's cache, and on a shelf
// that one miss answers for all of its files.
type Shelf struct {
	Lanes int      // a power of two, or 0 if the shelf is not in use
	Words []uint64 // bit i of lane l is bit i*Lanes+l
	// used has the lanes that hold a filter, and dirty those that ever did.
	used, dirty uint64
}

func (s *Shelf) all() uint64 { return 1<<s.Lanes - 1 }

func (s *Shelf) filterSize() int { return 8 * len(s.Words) / s.Lanes }

// place returns where the lanes' bits for a hash begin.
func (s *Shelf) place(hash uint32) uint64 {
	return uint64(hash) * uint64(len(s.Words)) >> (hashBits - 6) &^ uint64(s.Lanes-1)
}

// Bank holds the filters of a tree. It is not safe for concurrent use.
type Bank struct {
	shelves []Shelf
	bytes   int
	spare   []int // numbers of shelves that are not in use
	sizes   map[int]*sizeClass
}

type sizeClass struct {
	filters int
	vacant  []int // numbers of shelves with a free lane
}

// NewBank returns a bank with the Shelves of an earlier one, or with none. It
// reports false if they cannot be a bank's.
func NewBank(shelves []Shelf) (*Bank, bool) {
	b := &Bank{shelves: append([]Shelf{{}}, shelves...), sizes: map[int]*sizeClass{}}
	for i := range b.shelves {
		s := &b.shelves[i]
		if s.Lanes < 0 || s.Lanes > 64 || s.Lanes&(s.Lanes-1) != 0 || (s.Lanes == 0) != (len(s.Words) == 0) {
			return nil, false
		}
		s.used, s.dirty = s.all(), s.all()
		b.bytes += 8 * len(s.Words)
	}
	return b, true
}

// Shelves returns what NewBank needs to make the bank again.
func (b *Bank) Shelves() []Shelf { return b.shelves[1:] }

// Bytes is the memory that the shelves take.
func (b *Bank) Bytes() int { return b.bytes }

// Holds reports whether a slot may be given to the bank's other methods.
func (b *Bank) Holds(slot Slot) bool {
	return slot <= Skipped || int(slot/64) < len(b.shelves) && int(slot%64) < b.shelves[slot/64].Lanes
}

// Put stores a filter, and reports false if the bank would grow past maxBytes.
func (b *Bank) Put(f Filter, maxBytes int) (Slot, bool) {
	class := b.class(f.Size)
	if len(class.vacant) == 0 {
		// Shelves widen as their size proves common, so that few lanes stand empty.
		lanes := min(64, 1+class.filters/4, max(1, (maxShelf-1)/f.Size), (maxBytes-b.bytes)/f.Size)
		if lanes < 1 {
			return Unknown, false
		}
		class.vacant = append(class.vacant, b.addShelf(f.Size, 1<<(bits.Len(uint(lanes))-1)))
	}
	number := class.vacant[len(class.vacant)-1]
	s := &b.shelves[number]
	lane := uint64(bits.TrailingZeros64(^s.used))
	if s.dirty>>lane&1 == 1 {
		stripe := ^uint64(0) / s.all() << lane
		for i := range s.Words {
			s.Words[i] &^= stripe
		}
	}
	for _, h := range f.hashes {
		place := s.place(h) + lane
		s.Words[place/64] |= 1 << (place % 64)
	}
	s.used, s.dirty = s.used|1<<lane, s.dirty|1<<lane
	if class.filters++; s.used == s.all() {
		class.vacant = class.vacant[:len(class.vacant)-1]
	}
	return Slot(64*uint64(number) + lane), true
}

func (b *Bank) class(size int) *sizeClass {
	if b.sizes[size] == nil {
		b.sizes[size] = &sizeClass{}
	}
	return b.sizes[size]
}

func (b *Bank) addShelf(size, lanes int) (number int) {
	if len(b.spare) == 0 {
		b.spare, b.shelves = append(b.spare, len(b.shelves)), append(b.shelves, Shelf{})
	}
	number, b.spare = b.spare[len(b.spare)-1], b.spare[:len(b.spare)-1]
	b.shelves[number] = Shelf{Lanes: lanes, Words: make([]uint64, size*lanes/8)}
	b.bytes += size * lanes
	return number
}

// Retain frees every slot but the given ones.
func (b *Bank) Retain(slots iter.Seq[Slot]) {
	used := make([]uint64, len(b.shelves))
	for slot := range slots {
		used[slot/64] |= 1 << (slot % 64)
	}
	b.spare, b.sizes = nil, map[int]*sizeClass{}
	for number := range slices.Backward(b.shelves) {
		switch s := &b.shelves[number]; {
		case number == 0:
		case used[number] == 0:
			b.bytes -= 8 * len(s.Words)
			*s, b.spare = Shelf{}, append(b.spare, number)
		default:
			s.used = used[number]
			class := b.class(s.filterSize())
			if class.filters += bits.OnesCount64(s.used); s.used != s.all() {
				class.vacant = append(class.vacant, number)
			}
		}
	}
}
