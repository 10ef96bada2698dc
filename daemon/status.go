package daemon

import (
	"net/http"
	"os"
	"runtime"
	"slices"

	"contextd/daemon/config"
	"contextd/proto"
)

func (d *daemon) setUpStatus() {
	d.handle("GET /api/status", func(*http.Request) (any, error) { return d.status(true), nil })
	d.handle("GET /api/servers", func(*http.Request) (any, error) { return d.status(true).Servers, nil })
	d.handle("GET /api/projects", func(*http.Request) (any, error) { return d.projects(), nil })
	d.handle("POST /api/shutdown", func(*http.Request) (any, error) {
		d.stop()
		return nil, nil
	})
}

// status describes the whole daemon. With measure, the servers' memory and CPU
// are read now.
func (d *daemon) status(measure bool) proto.Status {
	current := d.config.Current()
	status := proto.Status{
		PID: os.Getpid(), Version: proto.Version(), Started: d.started, Goroutines: runtime.NumGoroutine(),
		Config: d.config.Path(), Warnings: append([]string{}, current.Warnings...), Workbench: current.Workbench.Enabled,
		Catalog: d.feed.catalog.Load(),
		Servers: append([]proto.ServerStatus{}, d.supervisor.Status(measure)...), Clients: d.gateway.Clients(),
		Providers: []proto.Provider{}, Approvals: []proto.Approval{},
	}
	if err := d.config.Err(); err != nil {
		status.ConfigError = err.Error()
	}
	for _, report := range d.reporters {
		report(&status)
	}
	return status
}

// projects lists the roots that a server runs in, or that the config names.
func (d *daemon) projects() []string {
	roots := []string{}
	for _, server := range d.supervisor.Status(false) {
		roots = append(roots, server.Root)
	}
	for key := range d.config.Current().Projects {
		if root, err := proto.RealFolder(config.ProjectFolder(key)); err == nil {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	return slices.DeleteFunc(slices.Compact(roots), func(root string) bool { return root == "" })
}
