package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"contextd/e2e/harness"
)

// mayImport lists, for each folder, the folders of ours that it may depend on.
var mayImport = map[string][]string{
	"proto":                 {},
	"gateway":               {"proto"},
	"builtin":               {"proto"},
	"webui":                 {"proto"},
	"daemon":                {"proto", "gateway", "builtin", "webui"},
	"cmd/contextd":          {"proto", "gateway", "builtin", "webui", "daemon"},
	"cmd/context-server":    {"proto"},
	"cmd/context-server-ui": {"proto"},
	"packaging":             {"proto"},
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func TestImportRules(t *testing.T) {
	t.Parallel()
	list := exec.Command("go", "list", "-f", `{{.ImportPath}}|{{join .Imports " "}}|{{join .Deps " "}}`, "./...")
	list.Dir = harness.SourceDir()
	output, err := list.Output()
	harness.Check(t, err)
	for line := range strings.Lines(string(output)) {
		fields := strings.Split(strings.TrimPrefix(line, "contextd/"), "|")
		name, imports, deps := fields[0], strings.Fields(fields[1]), strings.Fields(fields[2])
		var allowed []string
		for folder, others := range mayImport {
			if within(name, folder) {
				allowed = append([]string{folder}, others...)
			}
		}
		if within(name, "e2e") {
			continue
		}
		if allowed == nil {
			t.Errorf("%s has no import rule", name)
		}
		for _, dep := range deps {
			own, ours := strings.CutPrefix(dep, "contextd/")
			if ours && !slices.ContainsFunc(allowed, func(folder string) bool { return within(own, folder) }) {
				t.Errorf("%s may not depend on %s", name, own)
			}
			if name == "cmd/context-server" && (dep == "net/http" || strings.Contains(dep, "modelcontextprotocol")) {
				t.Errorf("the shim stays small without %s", dep)
			}
		}
		if within(name, "gateway") && (slices.Contains(imports, "os") || slices.Contains(imports, "os/exec")) {
			t.Errorf("%s starts no process and reads no file", name)
		}
	}
}
