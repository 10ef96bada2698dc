package e2e

import (
	"os"
	"path/filepath"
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
	scripts, _ := filepath.Glob(filepath.Join(w.Home, "cache", "workbench", "libraries-*", "*.js"))
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		harness.Check(b, err)
		w.Write(filepath.Join(w.dir, "html_apps", "static", filepath.Base(script)), string(text))
	}
	w.Write(filepath.Join(w.dir, "html_apps", "static", "index.html"), staticPage)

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
