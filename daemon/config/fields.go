package config

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"contextd/daemon/jsonc"
)

// A field reads one key's value. Its error completes the sentence `"key" …`,
// and never quotes the value, which may be a secret.
type field func(jsonc.Node) error

// fields are the keys that an object may have.
type fields map[string]field

// placedError already says where in the file it is.
type placedError struct{ error }

// read hands each key of an object to its field. Keys that are not ours are
// left for other programs, unless they look like a slip of the hand.
func (f fields) read(object jsonc.Node) error {
	if object.Kind() != '{' {
		return errors.New("must be an object")
	}
	known := map[string]string{}
	for key := range f {
		known[Fold(key)] = key
	}
	seen := map[string]bool{}
	var unknown []jsonc.Member
	var first error
	for _, m := range object.Members() {
		key, ok := known[Fold(m.Name)]
		if !ok {
			unknown = append(unknown, m)
			continue
		}
		var err error
		if seen[key] {
			err = errors.New("appears twice: merge the two")
		} else if m.Kind() != 'n' {
			err = f[key](m.Node)
		}
		seen[key] = true
		// Reading goes on, so that a bad entry still says whether it is disabled.
		if err != nil && first == nil {
			first = place(m, err)
		}
	}
	if first != nil {
		return first
	}
	for _, m := range unknown {
		for _, key := range slices.Sorted(maps.Keys(f)) {
			if !seen[key] && mistakenFor(Fold(m.Name), Fold(key)) {
				return placedError{m.Errorf("%q is not a setting: did you mean %q?", m.Name, key)}
			}
		}
	}
	return nil
}

func place(m jsonc.Member, err error) error {
	if errors.As(err, new(placedError)) {
		return err
	}
	return placedError{m.Errorf("%q %w", m.Name, err)}
}

// Fold makes mcpServers, mcp_servers and MCPServers one key.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

// mistakenFor reports whether word is another program's name for key, or is
// one typing slip away from it.
func mistakenFor(word, key string) bool {
	switch word {
	case "servers", "contextservers":
		return key == "mcpservers"
	case "cmd":
		return key == "command"
	case "arguments":
		return key == "args"
	case "environment":
		return key == "env"
	case "workingdirectory", "workdir":
		return key == "cwd"
	case "serverurl", "httpurl":
		return key == "url"
	}
	for word != "" && key != "" && word[0] == key[0] {
		word, key = word[1:], key[1:]
	}
	for word != "" && key != "" && word[len(word)-1] == key[len(key)-1] {
		word, key = word[:len(word)-1], key[:len(key)-1]
	}
	swapped := len(word) == 2 && key == string([]byte{word[1], word[0]})
	return swapped || len(word) <= 1 && len(key) <= 1
}

func text(into *string) field {
	return func(n jsonc.Node) error {
		value, ok := n.Scalar()
		if !ok {
			return errors.New("must be a string")
		}
		if strings.ContainsRune(value, 0) {
			return errors.New("must not hold a NUL character")
		}
		*into = value
		return nil
	}
}

func texts(into *[]string) field {
	return func(n jsonc.Node) error {
		if n.Kind() != '[' {
			return errors.New(`must be a list of strings, such as ["a", "b"]`)
		}
		for _, element := range n.Elements() {
			var value string
			if text(&value)(element) != nil {
				return errors.New("must hold only strings")
			}
			*into = append(*into, value)
		}
		return nil
	}
}

// each reads an object whose keys the user chooses.
func each(read func(jsonc.Member) error) field {
	return func(n jsonc.Node) error {
		if n.Kind() != '{' {
			return errors.New(`must be an object, such as {"name": …}`)
		}
		for _, m := range n.Members() {
			if m.Kind() == 'n' || IsRemark(m) {
				continue
			}
			if err := read(m); err != nil {
				return place(m, err)
			}
		}
		return nil
	}
}

// IsRemark spots the keys that people use for comments in strict JSON.
func IsRemark(m jsonc.Member) bool {
	return m.Kind() != '{' && (strings.HasPrefix(m.Name, "//") || m.Name == "_comment" || m.Name == "$comment")
}

func textMap(into *map[string]string) field {
	return each(func(m jsonc.Member) error {
		if m.Name == "" || strings.ContainsAny(m.Name, "=\x00\r\n") {
			// What follows an = here is likely a secret.
			return placedError{m.Errorf(`a name must not be empty or hold "="`)}
		}
		var value string
		if err := text(&value)(m.Node); err != nil {
			return err
		}
		if *into == nil {
			*into = map[string]string{}
		}
		(*into)[m.Name] = value
		return nil
	})
}

func boolean(into *bool) field {
	return func(n jsonc.Node) error {
		word, _ := n.Scalar()
		value, err := strconv.ParseBool(strings.TrimSpace(word))
		if err != nil {
			return errors.New("must be true or false")
		}
		*into = value
		return nil
	}
}

func integer(into *int, most int) field {
	return func(n jsonc.Node) error {
		word, _ := n.Scalar()
		value, err := strconv.ParseFloat(strings.TrimSpace(word), 64)
		if err != nil || value < 0 || value > float64(most) || value != float64(int(value)) {
			return errors.New("must be a whole number from 0 to " + strconv.Itoa(most))
		}
		*into = int(value)
		return nil
	}
}

// duration wants a unit, since a bare number means seconds to some clients
// and milliseconds to others.
func duration(into *time.Duration) field {
	return func(n jsonc.Node) error {
		word, _ := n.Scalar()
		value, err := time.ParseDuration(strings.ToLower(strings.ReplaceAll(word, " ", "")))
		if err != nil || value < 0 {
			return errors.New(`must be a time with its unit, such as "500ms", "30s", "10m" or "1h"`)
		}
		*into = value
		return nil
	}
}

// oneOf reads a word, and stores what it stands for.
func oneOf[T any](into *T, meanings map[string]T, choices string) field {
	return func(n jsonc.Node) error {
		word, isScalar := n.Scalar()
		value, ok := meanings[Fold(word)]
		if !ok || !isScalar {
			return errors.New("must be " + choices)
		}
		*into = value
		return nil
	}
}
