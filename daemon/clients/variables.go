package clients

import (
	"regexp"

	"contextd/daemon/config"
)

// sameVariables is for the clients whose notation contextd shares.
func sameVariables(value string) string { return value }

// noVariables is for the clients that expand nothing. A ${NAME} there is meant
// for the server itself, as mcp-remote's headers are.
func noVariables(value string) string { return config.Literal(value) }

// bareVariables is for Gemini CLI, which also expands $NAME.
func bareVariables(value string) string {
	return regexp.MustCompile(`\$([A-Za-z_]\w*)`).ReplaceAllString(value, "$${$1}")
}
