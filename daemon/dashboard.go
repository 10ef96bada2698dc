package daemon

import (
	"net/http"
	"path/filepath"
	"slices"

	"contextd/daemon/config"
	"contextd/proto"
	"contextd/webui"
)

// setUpDashboard serves the page, the control API and MCP on TCP, behind the gate.
func (d *daemon) setUpDashboard() {
	keys := &viewKeys{path: filepath.Join(d.paths.data, "urls.json")}
	ui := webui.New(webui.Options{
		API: d.api, MCP: d.api, Watch: d.feed.watch, StateDir: d.paths.state, Log: d.log,
		Keyed: func(key string) (http.Handler, bool) {
			view, ok := keys.viewFor(key)
			return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { d.gateway.ServeHTTP(w, r, view) }), ok
		},
	})
	port := &dashboardPort{handler: ui, memory: filepath.Join(d.paths.state, "dashboard.json"), log: d.log}
	d.followConfig(func(c *config.Config) { port.listen(c.DashboardPort) })
	d.runPart(port.run)
	d.addStatus(port.report)

	d.handle("POST /api/ui-code", func(*http.Request) (any, error) {
		base, err := port.url()
		return proto.URL{URL: base + "/#code=" + ui.NewCode()}, err
	})
	d.handle("GET /api/url", func(r *http.Request) (any, error) {
		view, err := viewOf(r)
		if err != nil {
			return nil, err
		}
		for _, name := range append(slices.Clone(view.Only), view.Server) {
			if name != "" && !d.hasServer(r.Context(), view.Root, name) {
				return nil, notFound("no server is named %q here: `contextd status` lists them", name)
			}
		}
		base, err := port.url()
		if err != nil {
			return nil, err
		}
		key, err := keys.keyFor(view)
		return proto.URL{URL: base + "/mcp/" + key}, err
	})
}
