package supervisor

import (
	"fmt"
	"slices"
	"strings"
)

// failure says why a server is not running. Its text is already redacted.
type failure struct {
	// what is a clause, such as "it exited with code 1".
	what   string
	stderr []string
	// final marks a failure that an immediate second try would not mend.
	final bool
	// cause is kept for errors.Is, and never shown.
	cause error
}

// summary is one line for the status: what happened, and the last lines of
// stderr that are not a stack trace's frames.
func (f *failure) summary() string {
	const lines, width = 3, 300
	var said []string
	for _, line := range slices.Backward(f.stderr) {
		if trimmed := strings.TrimSpace(line); len(said) < lines && len(trimmed) > 1 && trimmed[0] == line[0] {
			said = append(said, clip(trimmed, width))
		}
	}
	if len(said) == 0 {
		return f.what
	}
	slices.Reverse(said)
	return f.what + ": " + strings.Join(said, " | ")
}

func (f *failure) Error() string {
	if len(f.stderr) == 0 {
		return f.what
	}
	return f.what + ". Its last output was:\n" + strings.Join(f.stderr, "\n")
}

func (f *failure) Unwrap() error { return f.cause }

// unavailable is the error of a call that finds no server to take it.
func unavailable(server string, why error) error {
	return fmt.Errorf("the server %q is not running: %w", server, why)
}

// clip shortens text to about limit bytes, without splitting a character.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
