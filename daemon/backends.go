package daemon

import (
	"net/http"
	"slices"

	"contextd/daemon/backends"
	"contextd/daemon/config"
	"contextd/daemon/supervisor"
	"contextd/proto"
)

func (d *daemon) setUpBackends() {
	d.backends = backends.New(backends.Options{Start: d.startProgram, Freed: d.registry.DropPort})
	d.followConfig(func(c *config.Config) {
		// With a workbench running, its end does this.
		if !c.Workbench.Enabled && d.workbench.Load() == nil {
			go d.backends.StopAll(func(proto.BackendLaunch) bool { return true })
		}
	})

	d.handle("GET /api/backends", func(*http.Request) (any, error) { return d.backends.List(), nil })
	d.handle("POST /api/backends", func(r *http.Request) (any, error) {
		var launch proto.BackendLaunch
		if err := decode(r, &launch); err != nil {
			return nil, err
		}
		if d.workbench.Load() == nil {
			return nil, conflict("backends belong to the workbench, which is not running")
		}
		backend, err := d.backends.Start(r.Context(), launch)
		if err != nil {
			return nil, conflict("%w", err)
		}
		return backend, nil
	})
	d.handle("POST /api/backends/stop", func(r *http.Request) (any, error) {
		backend, err := d.backends.Stop(r.URL.Query().Get("name"))
		if err != nil {
			return nil, notFound("%w", err)
		}
		return backend, nil
	})
	d.handle("DELETE /api/backends", func(r *http.Request) (any, error) {
		tab := r.URL.Query().Get("tab")
		if tab == "" {
			return nil, badRequest("tab is missing")
		}
		d.backends.StopAll(func(launch proto.BackendLaunch) bool { return launch.Tab == tab })
		return nil, nil
	})
}

func (d *daemon) startProgram(program supervisor.Program) (*supervisor.Running, error) {
	// A namesake of an MCP server would share its log, and be stopped with it.
	if slices.Contains(d.serverNames(), program.Name) {
		program.Name += "-backend"
	}
	program.Env = append(slices.Clip(program.Env), "CONTEXTD_REGISTRY_TOKEN="+d.registryToken)
	if url := d.registryURL(); url != "" {
		program.Env = append(program.Env, "CONTEXTD_REGISTRY_URL="+url)
	}
	return d.supervisor.StartProgram(program)
}
