package compile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-sourcemap/sourcemap"
)

// Tracer returns a function that rewrites each place in the script, in a
// stack trace or any other text, as a place in the workflow's sources. It
// drops the frames that lie in the page's libraries, which are under prefix.
func (b *Bundle) Tracer(prefix, scriptName string) func(string) string {
	place := regexp.MustCompile(regexp.QuoteMeta(prefix+scriptName) + `:(\d+):(\d+)`)
	sources, err := sourcemap.Parse("", b.sourceMap)
	return func(text string) string {
		if err != nil || !strings.Contains(text, prefix) {
			return text
		}
		text = place.ReplaceAllStringFunc(text, func(found string) string {
			numbers := place.FindStringSubmatch(found)
			line, _ := strconv.Atoi(numbers[1])
			column, _ := strconv.Atoi(numbers[2])
			file, _, line, column, ok := sources.Source(line, column-1)
			if !ok || !strings.Contains(file, "/") {
				return found
			}
			return fmt.Sprintf("%s:%d:%d", file, line, column+1)
		})
		var kept []string
		for line := range strings.SplitSeq(text, "\n") {
			if !strings.HasPrefix(line, "    at ") || !strings.Contains(line, prefix) {
				kept = append(kept, line)
			}
		}
		return strings.Join(kept, "\n")
	}
}
