package match

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa says whether a line matches an expression, with one table look-up for
// each byte. Package regexp is some twenty times slower, which matters when an
// expression has no literal text and every line of the tree must be tried.
//
// States are made as the text calls for them, and all are thrown away when
// there are too many. It is not safe for concurrent use.
type dfa struct {
	prog   *syntax.Prog
	states []state
	ids    map[string]int32
	// ascii holds a row of steps for each state, whose id is where its row starts.
	ascii []int32
	wide  map[[2]int32]int32 // the steps for other characters
}

// state is where the threads of the expression stand between two characters.
type state struct {
	threads []uint32
	// before stands for the last character, of which ^ and \b need only the kind.
	before rune
}

const (
	// endOfLine has the column of the line feed, which no line contains.
	endOfLine = '\n'
	maxStates = 4096
	maxWide   = 1 << 16

	// A step leads to a state's id, or to one of these.
	unknown, accept, reject = -1, -2, -3
)

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{prog: prog}
	d.reset()
	return d
}

// reset leaves only the state at the start of a line, with id 0.
func (d *dfa) reset() {
	d.states, d.ascii, d.ids, d.wide = nil, d.ascii[:0], map[string]int32{}, map[[2]int32]int32{}
	d.intern(state{before: -1})
}

// Match reports whether the expression matches anywhere in line.
func (d *dfa) Match(line []byte) bool {
	var id int32
	for i := 0; ; {
		for table := d.ascii; i < len(line) && line[i] < utf8.RuneSelf; i++ {
			next := table[id+int32(line[i])]
			if next < 0 {
				break
			}
			id = next
		}
		r, size := rune(endOfLine), 0
		if i < len(line) {
			r, size = utf8.DecodeRune(line[i:])
		}
		if id = d.step(id, r); id < 0 {
			return id == accept
		}
		i += size
	}
}

func (d *dfa) step(id int32, r rune) int32 {
	if r < utf8.RuneSelf {
		if next := d.ascii[id+r]; next != unknown {
			return next
		}
	} else if next, ok := d.wide[[2]int32{id, r}]; ok {
		return next
	}
	from := d.states[id/utf8.RuneSelf]
	if len(d.states) >= maxStates || len(d.wide) >= maxWide {
		d.reset()
		id = d.intern(from)
	}
	next := d.advance(from, r)
	if r < utf8.RuneSelf {
		d.ascii[id+r] = next
	} else {
		d.wide[[2]int32{id, r}] = next
	}
	return next
}

// advance runs every thread, and a new one from the start, over one character.
func (d *dfa) advance(from state, r rune) int32 {
	if r == endOfLine {
		r = -1
	}
	to := state{before: ' '}
	if syntax.IsWordChar(r) {
		to.before = 'a'
	}
	holds, seen := syntax.EmptyOpContext(from.before, r), make([]bool, len(d.prog.Inst))
	for todo := append([]uint32{uint32(d.prog.Start)}, from.threads...); len(todo) > 0; {
		pc := todo[len(todo)-1]
		if todo = todo[:len(todo)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return accept
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				to.threads = append(to.threads, inst.Out)
			}
		}
	}
	// An expression that begins with ^ starts no thread later in the line.
	if r < 0 || len(to.threads) == 0 && d.prog.StartCond()&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0 {
		return reject
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return d.intern(to)
}

func (d *dfa) intern(s state) int32 {
	key := []byte{byte(s.before)}
	for _, pc := range s.threads {
		key = binary.AppendUvarint(key, uint64(pc))
	}
	id, known := d.ids[string(key)]
	if !known {
		id = int32(len(d.ascii))
		d.ids[string(key)], d.states = id, append(d.states, s)
		for range utf8.RuneSelf {
			d.ascii = append(d.ascii, unknown)
		}
	}
	return id
}
