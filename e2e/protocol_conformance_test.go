package e2e

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"contextd/e2e/harness"
)

// The official suite, run on the Go SDK's fixture as a stdio child.
func TestConformance(t *testing.T) {
	t.Parallel()
	fixture := filepath.Join(harness.BinDir(), "everything-server")
	if output, err := exec.Command("go", "build", "-o", fixture, "github.com/modelcontextprotocol/go-sdk/conformance/everything-server").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	for _, c := range []struct {
		name, revision, pinned string
		passes                 int
		fails                  []string
	}{
		{"old", lastOldRevision, "", 30, nil},
		{"modern", harness.Modern, harness.Modern, 37, nil},
		// The fixture speaks both eras, and so is initialised in the old one, in
		// which a question has no key. This scenario wants the fixture's own.
		{"modern on old", harness.Modern, "", 36, []string{"input-required-result-basic-elicitation"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			w := harness.New(t).Serve(harness.Object{"fixture": harness.Object{"command": fixture, "protocolVersion": c.pinned}})
			outcome := w.Finish(w.Command("node", harness.NodeFile(t, "@modelcontextprotocol/conformance/dist/index.js"),
				"server", "--url", mcpURL(w, "--server", "fixture"), "--requirements", c.revision))
			_, summary, _ := strings.Cut(outcome.Stdout, "=== SUMMARY ===")
			summary, unscored, _ := strings.Cut(summary, "Not scored")
			var passes, fails []string
			for _, line := range regexp.MustCompile(`(?m)^(✓|✗) ([\w-]+):`).FindAllStringSubmatch(summary, -1) {
				switch {
				case strings.Contains(unscored, " "+line[2]+" ("):
				case line[1] == "✓":
					passes = append(passes, line[2])
				default:
					fails = append(fails, line[2])
				}
			}
			if len(passes) != c.passes || !slices.Equal(fails, c.fails) {
				t.Errorf("%d pass, and these fail: %q\n%s\n%.1000s", len(passes), fails, summary, outcome.Stderr)
			}
		})
	}
}
