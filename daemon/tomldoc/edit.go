package tomldoc

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"contextd/daemon/jsonc"
)

// Set makes the table at path equal to value, touching only the keys that differ.
func (d *Document) Set(value any, path ...string) error {
	return d.edit(path, func(tree *jsonc.Document) error { return tree.Set(value, path...) })
}

// Remove deletes the value at path, if it is there. Comments around it stay.
func (d *Document) Remove(path ...string) error {
	return d.edit(path, func(tree *jsonc.Document) error { return tree.Remove(path...) })
}

// SetSource replaces what Source returns with text, exactly as given.
func (d *Document) SetSource(text []byte, path ...string) error {
	start, end := d.extent(path)
	if start == end {
		return fmt.Errorf("there is no %q to replace", path)
	}
	return d.splice(start, end, string(text))
}

// edit makes a change in the tree, and then brings the text in line with it.
func (d *Document) edit(path []string, change func(*jsonc.Document) error) error {
	edited, tree := *d, *d.tree
	if err := change(&tree); err != nil {
		return err
	}
	if err := edited.follow(&tree, path); err != nil {
		return err
	}
	if !edited.Get(path...).Equal(tree.Get(path...)) {
		return fmt.Errorf("%s: this table is laid out in a way that contextd cannot edit", d.Position(path...))
	}
	*d = edited
	return nil
}

func (d *Document) follow(tree *jsonc.Document, path []string) error {
	old, wanted := d.Get(path...), tree.Get(path...)
	holder, held := d.holder(path)
	switch {
	case old.Equal(wanted):
		return nil
	case held && tree.Get(holder.path...).Exists():
		return d.splice(holder.value, holder.end, inline(tree.Get(holder.path...)))
	case !wanted.Exists():
		return d.delete(path)
	case !old.Exists():
		return d.insert(path, wanted)
	}
	// Adding comes first, so that each new key has an old one to follow.
	for _, m := range slices.Concat(wanted.Members(), old.Members()) {
		if err := d.follow(tree, append(slices.Clip(path), m.Name)); err != nil {
			return err
		}
	}
	return nil
}

// insert writes a key after the last of its siblings. Where the parent has
// nothing but tables, a table goes at the end of the text.
func (d *Document) insert(path []string, value jsonc.Node) error {
	parent := path[:len(path)-1]
	newline := d.newline()
	for _, s := range slices.Backward(d.statements) {
		if hasPrefix(s.path, parent) && s.depth <= len(parent) && (!s.isHeader() || value.Kind() != '{') {
			line, _, _ := bytes.Cut(d.text[s.end:], []byte("\n"))
			at := s.end + len(bytes.TrimSuffix(line, []byte("\r")))
			indent := string(d.text[lineStart(d.text, s.start):s.start])
			return d.splice(at, at, newline+indent+dotted(path[s.depth:])+" = "+inline(value))
		}
	}
	table := "[" + dotted(path) + "]" + newline
	for _, m := range value.Members() {
		table += dotted([]string{m.Name}) + " = " + inline(m.Node) + newline
	}
	switch {
	case bytes.HasSuffix(d.text, []byte("\n")):
		table = newline + table
	case len(d.text) > 0:
		table = newline + newline + strings.TrimSuffix(table, newline)
	}
	return d.splice(len(d.text), len(d.text), table)
}

// delete removes each statement under path, with its line if that leaves it
// empty, and with the blank line above a header.
func (d *Document) delete(path []string) error {
	text := d.text
	for _, s := range slices.Backward(d.statements) {
		if !hasPrefix(s.path, path) {
			continue
		}
		before, after := text[:s.start], bytes.TrimLeft(text[s.end:], " \t\r")
		if !bytes.HasPrefix(after, []byte("#")) {
			before = text[:lineStart(text, s.start)]
			if s.isHeader() && (bytes.HasSuffix(before, []byte("\n\n")) || bytes.HasSuffix(before, []byte("\n\r\n"))) {
				before = trimNewline(before)
			}
			if len(after) == 0 {
				before = trimNewline(before)
			}
			after = bytes.TrimPrefix(after, []byte("\n"))
		}
		text = slices.Concat(before, after)
	}
	return d.splice(0, len(d.text), string(text))
}

func trimNewline(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
}

func (d *Document) splice(start, end int, text string) error {
	edited, err := Parse(slices.Concat(d.text[:start], []byte(text), d.text[end:]))
	if err != nil {
		return fmt.Errorf("the edit would break the file: %w", err)
	}
	*d = *edited
	return nil
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func dotted(path []string) string {
	const bare = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"
	keys := slices.Clone(path)
	for i, key := range keys {
		if key == "" || strings.Trim(key, bare) != "" {
			keys[i] = quote(key)
		}
	}
	return strings.Join(keys, ".")
}

func inline(value jsonc.Node) string {
	var parts []string
	switch value.Kind() {
	case '{':
		for _, m := range value.Members() {
			parts = append(parts, " "+dotted([]string{m.Name})+" = "+inline(m.Node))
		}
		return "{" + strings.Join(parts, ",") + " }"
	case '[':
		for _, element := range value.Elements() {
			parts = append(parts, inline(element))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case '"':
		text, _ := value.Scalar()
		return quote(text)
	}
	return string(value.Source())
}

// quote writes a basic string, whose escapes are JSON's, and one more for DEL.
func quote(text string) string {
	node, _ := jsonc.From(text) // A string always marshals.
	return strings.ReplaceAll(string(node.Source()), "\x7f", `\u007f`)
}
