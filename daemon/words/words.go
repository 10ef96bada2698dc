// Package words turns an argument list into a shell-style line, and back. No
// shell ever runs such a line: it is for people to read and type.
package words

import (
	"errors"
	"strings"
	"unicode"

	"github.com/mattn/go-shellwords"
)

// Plain reports whether a shell would take word as it is.
func Plain(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@=+,", r)
	})
}

// Join writes a line that Split, or a shell, reads back as the same words.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !Plain(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Split reads a line's words. It expands nothing, and refuses a shell's
// operators rather than drop what follows them.
func Split(line string) ([]string, error) {
	parser := shellwords.NewParser()
	words, err := parser.Parse(strings.NewReplacer("\\\r\n", " ", "\\\n", " ").Replace(line))
	if err != nil {
		return nil, errors.New("the command line has a quote or bracket that is not closed")
	}
	if parser.Position >= 0 {
		return nil, errors.New("no shell runs the command line: put quotes around ; & | < and >, or use sh -c '…'")
	}
	return words, nil
}
