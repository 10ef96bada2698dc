package gateway

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

const (
	// maxName leaves room for what clients put in front: Cursor allows 60
	// characters for its name of our server and the tool's together.
	maxName = 48
	// serverPart is how much of a server's name a shortened name keeps.
	serverPart = 16
)

func sanitize(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
}

// ownedName is a tool or prompt, by its server's name and the server's own for it.
type ownedName struct {
	server, own string
	// bare is set for a built-in server.
	bare bool
}

func (n ownedName) plain() string {
	if n.bare {
		return n.own
	}
	return sanitize(n.server) + "__" + sanitize(n.own)
}

// exact reports whether the plain name leads back to this one alone. Of names
// that collide at most one is exact, and it keeps the plain form.
func (n ownedName) exact() bool {
	return n.bare || n.plain() == n.server+"__"+n.own && !strings.Contains(n.server+"_", "__")
}

func (n ownedName) hashed() string {
	sum := sha256.Sum256([]byte(n.server + "\x00" + n.own))
	suffix := fmt.Sprintf("_%x", sum[:4])
	name := n.plain()
	if len(name)+len(suffix) > maxName {
		name = clip(sanitize(n.server), serverPart) + "__" + sanitize(n.own)
	}
	return clip(name, maxName-len(suffix)) + suffix
}

func clip(s string, n int) string { return s[:min(n, len(s))] }

// listedNames gives each name its place in the merged view. The result does not
// depend on their order.
func listedNames(names []ownedName) []string {
	listed := make([]string, len(names))
	uses := make(map[string]int, len(names))
	for i, n := range names {
		listed[i] = n.plain()
		uses[listed[i]]++
	}
	for i, n := range names {
		if len(listed[i]) > maxName || uses[listed[i]] > 1 && !n.exact() {
			listed[i] = n.hashed()
		}
	}
	return listed
}
