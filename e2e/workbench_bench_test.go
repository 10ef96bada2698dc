package e2e

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"contextd/e2e/harness"
)

// staticPage does with the workbench's libraries what the example does, with nothing to compile.
const staticPage = `<!doctype html><title>Static</title>
<script defer src="react.js"></script><script defer src="tailwind.js"></script><script defer src="icons.js"></script>
<div id="root"></div>
<script type="module">
const root = ReactDOM.createRoot(document.getElementById("root"));
ReactDOM.flushSync(() => root.render(React.createElement("h1", {className: "p-4 text-lg"}, React.createElement(PhosphorIcons.Palette), "Static")));
</script>`

// BenchmarkWorkbench opens the example and a static page by turns, each in a new tab of a running browser.
func BenchmarkWorkbench(b *testing.B) {
	w := openBench(harness.New(b))
	w.do("launch_workflow", "path", "workflows/Counter")
	// From the workbench's own address, the scripts are as well cached as a workflow's.
	libraries, _ := filepath.Glob(filepath.Join(w.Home, "cache", "workbench", "libraries-*"))
	w.Write(filepath.Join(w.dir, "html_apps", "static", "index.html"), strings.ReplaceAll(staticPage, `src="`, `src="/.contextd/`+filepath.Base(libraries[0])+"/"))

	open := func(heading, tool string, pairs ...any) time.Duration {
		defer w.do("close_workflow")
		began := time.Now()
		w.do(tool, pairs...)
		took := time.Since(began)
		harness.Contains(b, w.do("ui_get_element", "selector", "h1"), heading)
		return took
	}
	var workflow, static []time.Duration
	for range 21 {
		workflow = append(workflow, open("Palette", "launch_workflow", "path", "workflows/examples/Palette"))
		static = append(static, open("Static", "open_html_app", "id", "static"))
	}
	b.Logf("median launch to rendered: %.0f ms for the example, %.0f ms for the static page", percentileMS(workflow, 50), percentileMS(static, 50))
	b.ReportMetric(percentileMS(workflow, 50)/percentileMS(static, 50), "workflow/static")
}
