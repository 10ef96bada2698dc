// Package jsonc reads JSON with comments and trailing commas, and edits it in
// place: an edit splices the text, so every other byte stays as it was.
package jsonc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"contextd/daemon/textfile"
)

// maxDepth keeps the recursive parser far from the end of the stack.
const maxDepth = 1000

// Document is a parsed text.
type Document struct {
	text  []byte
	root  hujson.Value
	blank bool
	// outer is the document of which this one is a single value, if any.
	outer *Document
}

// Parse reads UTF-8 text. A text with nothing but comments and white space is
// an empty object. Errors begin with the line and column.
func Parse(text []byte) (*Document, error) {
	if offset := tooDeep(text); offset >= 0 {
		return nil, fmt.Errorf("%s: nested more than %d deep", textfile.Position(text, offset), maxDepth)
	}
	// The parser wants a newline after a final line comment.
	root, err := hujson.Parse(append(slices.Clip(text), '\n'))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		if root.Value == nil && root.StartOffset > len(text) {
			return parseBlank(text)
		}
		return nil, fmt.Errorf("%s: the text ends before a bracket, quote or comment is closed", textfile.Position(text, len(text)))
	}
	if err != nil {
		// The parser quotes a bad literal, and that may be a secret.
		message, _, literal := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if literal {
			message += `not a JSON value (text needs double quotes around it, on one line, and \\ for each backslash)`
		}
		return nil, errors.New(message)
	}
	return &Document{text: text, root: root}, nil
}

func parseBlank(text []byte) (*Document, error) {
	text = slices.Clone(text)
	if len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")) {
		text = append(text, '\n')
	}
	d, err := Parse(append(text, "{}\n"...))
	if err == nil {
		d.blank = true
	}
	return d, err
}

// tooDeep returns the offset of the first bracket past maxDepth, or -1.
func tooDeep(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			i += max(commentLength(text[i:])-1, 0)
		case '{', '[':
			if depth++; depth > maxDepth {
				return i
			}
		case '}', ']':
			depth--
		}
	}
	return -1
}

// commentLength measures the comment that text starts with, less its newline.
func commentLength(text []byte) int {
	if bytes.HasPrefix(text, []byte("//")) {
		line, _, _ := bytes.Cut(text, []byte("\n"))
		return len(bytes.TrimSuffix(line, []byte("\r")))
	}
	if body, ok := bytes.CutPrefix(text, []byte("/*")); ok {
		_, after, _ := bytes.Cut(body, []byte("*/"))
		return len(text) - len(after)
	}
	return 0
}

// Text returns the document with its edits.
func (d *Document) Text() []byte { return d.text }

// Blank reports whether the parsed text held no value at all.
func (d *Document) Blank() bool { return d.blank }

// Get returns the value at a path of object keys. Nodes are valid until the
// next edit.
func (d *Document) Get(path ...string) Node { return Node{d, &d.root}.Get(path...) }

// Source returns the value at path as it is written, or nil.
func (d *Document) Source(path ...string) []byte { return d.Get(path...).Source() }

// Position is the line and column of the existing value at path.
func (d *Document) Position(path ...string) string { return d.Get(path...).Position() }

// Node is one value of a document, or the absence of one.
type Node struct {
	doc   *Document
	value *hujson.Value
}

// Member is one key of an object.
type Member struct {
	Name string
	Node
}

// Exists reports whether there is a value.
func (n Node) Exists() bool { return n.value != nil }

// Kind is the value's first byte, with '0' for any number and 0 for no value.
func (n Node) Kind() byte {
	if n.value == nil {
		return 0
	}
	return byte(n.value.Value.Kind())
}

// Get descends through objects. Of two equal keys the last counts, as it does
// in JavaScript.
func (n Node) Get(path ...string) Node {
	for _, name := range path {
		next := Node{doc: n.doc}
		for _, m := range n.Members() {
			if m.Name == name {
				next = m.Node
			}
		}
		n = next
	}
	return n
}

// Members lists an object's keys in order, and is empty for any other value.
func (n Node) Members() []Member {
	if n.Kind() != '{' {
		return nil
	}
	object := n.value.Value.(*hujson.Object)
	members := make([]Member, len(object.Members))
	for i := range object.Members {
		m := &object.Members[i]
		members[i] = Member{m.Name.Value.(hujson.Literal).String(), Node{n.doc, &m.Value}}
	}
	return members
}

// Elements lists an array's values, and is empty for any other value.
func (n Node) Elements() []Node {
	if n.Kind() != '[' {
		return nil
	}
	array := n.value.Value.(*hujson.Array)
	elements := make([]Node, len(array.Elements))
	for i := range array.Elements {
		elements[i] = Node{n.doc, &array.Elements[i]}
	}
	return elements
}

// Scalar returns a string's text, or a number or boolean as it is written.
func (n Node) Scalar() (string, bool) {
	if !strings.ContainsRune(`"0tf`, rune(n.Kind())) {
		return "", false
	}
	return n.value.Value.(hujson.Literal).String(), true
}

// Source returns the value as it is written, comments included.
func (n Node) Source() []byte {
	if n.value == nil {
		return nil
	}
	return n.doc.text[n.value.StartOffset:n.value.EndOffset]
}

// JSON returns the value as compact, standard JSON.
func (n Node) JSON() json.RawMessage {
	if n.value == nil {
		return nil
	}
	clone := n.value.Clone()
	clone.Minimize()
	return clone.Pack()
}

// Value returns the value as encoding/json would decode it, with numbers exact.
func (n Node) Value() any {
	decoder := json.NewDecoder(bytes.NewReader(n.JSON()))
	decoder.UseNumber()
	var value any
	_ = decoder.Decode(&value) // The text has been parsed already; no value gives nil.
	return value
}

// Equal reports whether two nodes mean the same, however they are written.
func (n Node) Equal(other Node) bool {
	return n.Kind() == other.Kind() && reflect.DeepEqual(n.Value(), other.Value())
}

// Position is the value's line and column.
func (n Node) Position() string { return textfile.Position(n.doc.text, n.value.StartOffset) }

// Errorf makes an error that begins with the value's position.
func (n Node) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %w", n.Position(), fmt.Errorf(format, args...))
}
