package clients

import (
	"regexp"
	"slices"
	"strings"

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

// replaceInputs turns each ${input:api-key}, which only VS Code can ask for,
// into ${API_KEY}, and tells replaced.
func replaceInputs(value string, replaced func(input, variable string)) string {
	for from := 0; ; {
		start := strings.Index(value[from:], "${input:")
		if start < 0 {
			return value
		}
		start += from
		id, rest, closed := strings.Cut(value[start+len("${input:"):], "}")
		if from = start + 1; !closed {
			return value
		}
		variable := strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, strings.ToUpper(id))
		if variable == "" || variable[0] <= '9' {
			variable = "INPUT_" + variable
		}
		replaced("${input:"+id+"}", variable)
		value = value[:start] + "${" + variable + "}" + rest
	}
}

// variablesOf lists the variables that an entry takes from its client.
func variablesOf(entry config.Server) []string {
	names := slices.Clone(entry.InheritEnv)
	_, _ = entry.Expand(func(name string) (string, bool) { // Only the names matter.
		names = append(names, name)
		return "set", true
	}, "/")
	slices.Sort(names)
	return slices.Compact(names)
}
