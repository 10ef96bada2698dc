// Package tomldoc reads TOML as a JSON tree, and edits its tables in place: an
// edit splices the text, so every other byte stays as it was.
package tomldoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
)

// Document is a parsed text.
type Document struct {
	text       []byte
	tree       *jsonc.Document
	statements []statement
}

// statement is a table's header, or a key with its value.
type statement struct {
	// path is the full one, of which the first depth parts come from a header.
	path  []string
	depth int
	// value is where the value starts; a header has none.
	start, value, end int
}

func (s statement) isHeader() bool { return s.depth == len(s.path) }

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

// Parse reads UTF-8 text. Errors begin with the line and column.
func Parse(text []byte) (*Document, error) {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		if placed, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := placed.Position()
			return nil, fmt.Errorf("line %d, column %d: %s", line, column, strings.TrimPrefix(err.Error(), "toml: "))
		}
		return nil, err
	}
	members := map[string]json.RawMessage{}
	for key, value := range values {
		// JSON has no inf or nan. What holds one is not shown, and stays in the text.
		if encoded, err := json.Marshal(value); err == nil {
			members[key] = encoded
		}
	}
	root, err := jsonc.From(members)
	if err != nil {
		return nil, err
	}
	tree, err := jsonc.Parse(root.Source())
	return &Document{text: text, tree: tree, statements: locate(text)}, err
}

// locate lists the statements of a valid text.
func locate(text []byte) (statements []statement) {
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		node := parser.Expression()
		var keys []string
		var last unstable.Range
		for key := node.Key(); key.Next(); {
			keys, last = append(keys, string(key.Node().Data)), key.Node().Raw
		}
		keyEnd := int(last.Offset + last.Length)
		if node.Kind == unstable.KeyValue {
			value := len(text) - len(bytes.TrimLeft(text[keyEnd:], " \t="))
			statements = append(statements, statement{slices.Concat(table, keys), len(table), int(node.Raw.Offset), value, int(node.Raw.Offset + node.Raw.Length)})
			continue
		}
		table = keys
		start := len(text) - len(bytes.TrimLeft(text[lineStart(text, keyEnd):], " \t"))
		end := len(text) - len(bytes.TrimLeft(bytes.TrimLeft(text[keyEnd:], " \t"), "]"))
		statements = append(statements, statement{path: keys, depth: len(keys), start: start, end: end})
	}
	return statements
}

func lineStart(text []byte, offset int) int { return bytes.LastIndexByte(text[:offset], '\n') + 1 }

// Text returns the document with its edits.
func (d *Document) Text() []byte { return d.text }

// Get returns the value at a path of keys. Its position is not one in the text.
func (d *Document) Get(path ...string) jsonc.Node { return d.tree.Get(path...) }

// Position is the line and column at which the value at path begins.
func (d *Document) Position(path ...string) string {
	for _, s := range d.statements {
		if hasPrefix(s.path, path) || !s.isHeader() && hasPrefix(path, s.path) {
			return textfile.Position(d.text, s.start)
		}
	}
	return textfile.Position(d.text, 0)
}

// Source returns the statements that make up the table at path, with the
// comments among and after them. It is nil unless they stand together.
func (d *Document) Source(path ...string) []byte {
	start, end := d.extent(path)
	if start == end {
		return nil
	}
	return d.text[start:end]
}

func (d *Document) extent(path []string) (start, end int) {
	within := func(s statement) bool { return hasPrefix(s.path, path) }
	first := slices.IndexFunc(d.statements, within)
	if first < 0 {
		return 0, 0
	}
	end = len(d.text)
	rest := d.statements[first:]
	if next := slices.IndexFunc(rest, func(s statement) bool { return !within(s) }); next >= 0 {
		if slices.ContainsFunc(rest[next:], within) {
			return 0, 0
		}
		end = rest[next].start
	}
	return rest[0].start, len(bytes.TrimRight(d.text[:end], " \t\r\n"))
}

// holder finds the key whose value is, or holds, the value at path.
func (d *Document) holder(path []string) (statement, bool) {
	for _, s := range d.statements {
		if !s.isHeader() && hasPrefix(path, s.path) {
			return s, true
		}
	}
	return statement{}, false
}
