// Package wire reads and writes JSON-RPC messages as bytes. It finds the few
// members that a relay must rewrite and leaves the rest as they came, which
// encoding/json cannot do: it would round numbers, reorder keys and copy every
// payload several times.
package wire

import (
	"encoding/binary"
	"fmt"
)

// Limits on one message.
const (
	MaxBytes = 64 << 20
	MaxDepth = 1000
)

// scanner checks JSON syntax. Each method starts at pos and leaves it after
// what it has read.
type scanner struct {
	data []byte
	pos  int
}

func (s *scanner) unexpected() error {
	if s.pos >= len(s.data) {
		return fmt.Errorf("malformed JSON: unexpected end after %d bytes", len(s.data))
	}
	return fmt.Errorf("malformed JSON: unexpected %q at byte %d", s.data[s.pos:s.pos+1], s.pos)
}

// peek returns 0, which is valid nowhere, at the end.
func (s *scanner) peek() byte {
	if s.pos < len(s.data) {
		return s.data[s.pos]
	}
	return 0
}

func (s *scanner) accept(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// space also blanks line breaks. One left inside a message would end it early
// for a reader of lines, and what followed would be a message that we never saw.
func (s *scanner) space() {
	for ; ; s.pos++ {
		switch s.peek() {
		case '\n', '\r':
			s.data[s.pos] = ' '
		case ' ', '\t':
		default:
			return
		}
	}
}

// value reads one value that lies inside depth containers. If it is an object
// and members is not nil, its members are appended there.
func (s *scanner) value(depth int, members *Object) error {
	switch c := s.peek(); c {
	case '"':
		return s.string()
	case '{', '[':
		if depth == MaxDepth {
			return fmt.Errorf("the message is nested more than %d deep", MaxDepth)
		}
		return s.container(depth+1, members)
	case 't':
		return s.word("true")
	case 'f':
		return s.word("false")
	case 'n':
		return s.word("null")
	default:
		return s.number()
	}
}

func (s *scanner) container(depth int, members *Object) error {
	isObject, closer := s.peek() == '{', s.peek()+2 // '}' and ']' follow their openers at 2
	s.pos++
	s.space()
	if s.accept(closer) {
		return nil
	}
	for {
		var key []byte
		if isObject {
			start := s.pos
			if err := s.string(); err != nil {
				return err
			}
			key = s.data[start:s.pos]
			if s.space(); !s.accept(':') {
				return s.unexpected()
			}
			s.space()
		}
		start := s.pos
		if err := s.value(depth, nil); err != nil {
			return err
		}
		if isObject && members != nil {
			*members = append(*members, Member{String(key), s.data[start:s.pos:s.pos]})
		}
		if s.space(); s.accept(closer) {
			return nil
		}
		if !s.accept(',') {
			return s.unexpected()
		}
		s.space()
	}
}

func (s *scanner) string() error {
	if !s.accept('"') {
		return s.unexpected()
	}
	for {
		s.pos += plainPrefix(s.data[s.pos:])
		if s.accept('"') {
			return nil
		}
		if !s.accept('\\') {
			return s.unexpected()
		}
		switch s.peek() {
		case '"', '\\', '/', 'b', 'f', 'n', 'r', 't':
			s.pos++
		case 'u':
			s.pos++
			for range 4 {
				if c := s.peek(); (c < '0' || c > '9') && (c|0x20 < 'a' || c|0x20 > 'f') {
					return s.unexpected()
				}
				s.pos++
			}
		default:
			return s.unexpected()
		}
	}
}

// plainPrefix counts the bytes before the first quote, backslash or control
// character. Large messages are nearly all string, so it tests eight at a time.
func plainPrefix(b []byte) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	rest := b
	for len(rest) >= 8 {
		w := binary.LittleEndian.Uint64(rest)
		// A byte borrows, and sets its top bit, if it is below what is taken
		// from it. The XOR with 2 moves the quote just below the space.
		if (((w^ones*2)-ones*0x21)|((w^ones*'\\')-ones))&^w&tops != 0 {
			break
		}
		rest = rest[8:]
	}
	for len(rest) > 0 && rest[0] >= ' ' && rest[0] != '"' && rest[0] != '\\' {
		rest = rest[1:]
	}
	return len(b) - len(rest)
}

func (s *scanner) word(word string) error {
	for i := range len(word) {
		if !s.accept(word[i]) {
			return s.unexpected()
		}
	}
	return nil
}

func (s *scanner) number() error {
	s.accept('-')
	if !s.accept('0') && !s.digits() {
		return s.unexpected()
	}
	if s.accept('.') && !s.digits() {
		return s.unexpected()
	}
	if s.accept('e') || s.accept('E') {
		_ = s.accept('+') || s.accept('-')
		if !s.digits() {
			return s.unexpected()
		}
	}
	return nil
}

func (s *scanner) digits() bool {
	start := s.pos
	for c := s.peek(); '0' <= c && c <= '9'; c = s.peek() {
		s.pos++
	}
	return s.pos > start
}

// Check reports whether data is one JSON value within the limits. It turns
// line breaks between tokens into spaces, in place.
func Check(data []byte) error { return check(data, nil) }

func check(data []byte, members *Object) error {
	if len(data) > MaxBytes {
		return ErrTooLong
	}
	s := scanner{data: data}
	s.space()
	if err := s.value(0, members); err != nil {
		return err
	}
	if s.space(); s.pos < len(data) {
		return s.unexpected()
	}
	return nil
}
