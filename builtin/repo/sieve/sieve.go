package sieve

import (
	"slices"

	"contextd/builtin/repo/match"
)

// Batch is the most filters that Sift takes at once.
const Batch = 256

// Sieve tests filters for one query. It is safe for concurrent use.
type Sieve struct {
	clauses [][]grams
}

// grams are the hashes that a file must all have to contain a literal.
type grams []uint32

// New returns the sieve for a query's clauses.
func New(clauses []match.Clause) *Sieve {
	s, table := &Sieve{}, newClasses()
	for _, clause := range clauses {
		var choices []grams
		for _, literal := range clause {
			choices = append(choices, gramsOf(literal, table))
		}
		if !slices.ContainsFunc(choices, func(g grams) bool { return len(g) == 0 }) {
			s.clauses = append(s.clauses, choices)
		}
	}
	return s
}

// gramsOf puts the rarest kinds first, so that most files fail at once.
func gramsOf(literal match.Literal, table *classes) grams {
	var long, cased, short grams
	w := window{breaks: ^uint64(0)}
	for i, c := range foldWide(nil, []byte(literal.Text)) {
		w = w.push(c, table)
		if h, ok := w.long(); ok {
			long = append(long, h)
		}
		if h, ok := w.cased(); ok && !literal.Fold {
			cased = append(cased, h)
		}
		if h := w.short(); h&1 == 1 {
			short = append(short, h, twin(h))
		} else if i >= 2 {
			short = append(short, h)
		}
	}
	return slices.Concat(long, cased, short)
}

// Sift sets pass[i] to whether the file behind filters[i] may hold a match.
//
// Each probe misses the processor's cache. Trying one gram on a whole batch,
// with no branch on the outcome, lets those misses overlap.
func (s *Sieve) Sift(filters []Filter, pass *[Batch]bool) {
	for i, f := range filters {
		pass[i] = len(f) > 0
	}
	var space [2][Batch]uint8
	for _, clause := range s.clauses {
		standing := space[0][:0]
		for i := range filters {
			if pass[i] {
				standing, pass[i] = append(standing, uint8(i)), false
			}
		}
		for _, literal := range clause {
			for _, i := range literal.survivors(filters, append(space[1][:0], standing...)) {
				pass[i] = true
			}
		}
	}
	for i, f := range filters {
		pass[i] = pass[i] || f == nil
	}
}

// survivors cuts standing down to the filters that have every gram.
func (g grams) survivors(filters []Filter, standing []uint8) []uint8 {
	var found [Batch]byte
	for _, h := range g {
		if len(standing) == 0 {
			break
		}
		for k, i := range standing {
			place := filters[i].place(h)
			found[k] = filters[i][place/8] >> (place % 8) & 1
		}
		n := 0
		for k, i := range standing {
			standing[n] = i
			n += int(found[k])
		}
		standing = standing[:n]
	}
	return standing
}
