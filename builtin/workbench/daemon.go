package workbench

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"contextd/builtin/workbench/tabs"
	"contextd/proto"
	"contextd/proto/api"
)

// daemon runs programs for the workbench, so that they have its logs and its
// promise of no orphans.
type daemon struct{ *api.Client }

// attach tells the daemon the tabs' origin, which holds until the result is closed.
func (d daemon) attach(ctx context.Context, origin string) (io.Closer, error) {
	return d.Stream(ctx, http.MethodPost, "/api/workbench/attach", proto.WorkbenchAttachment{Origin: origin})
}

// listenWait is how long a start waits for a port, short of the minute after
// which most clients give up on a call.
const listenWait = 50 * time.Second

func (d daemon) startBackend(ctx context.Context, launch proto.BackendLaunch, wait time.Duration) (backend proto.Backend, err error) {
	launch.WaitMS = int(wait.Milliseconds())
	err = d.Do(ctx, http.MethodPost, "/api/backends", launch, &backend)
	return backend, err
}

func (d daemon) backends(ctx context.Context) (backends []proto.Backend, err error) {
	err = d.Do(ctx, http.MethodGet, "/api/backends", nil, &backends)
	return backends, err
}

func (d daemon) stopBackend(ctx context.Context, name string) (backend proto.Backend, err error) {
	err = d.Do(ctx, http.MethodPost, "/api/backends/stop?name="+url.QueryEscape(name), nil, &backend)
	return backend, err
}

func (s *server) stopBackendsOf(tab *tabs.Tab) {
	if err := s.daemon.Do(context.Background(), http.MethodDelete, "/api/backends?tab="+url.QueryEscape(tab.ID), nil, nil); err != nil {
		s.log.Warn("could not stop a closed tab's backends", "tab", tab.Name, "error", err)
	}
}

// running tells whether a backend has a process.
func running(backend proto.Backend) bool {
	return backend.State == proto.Starting || backend.State == proto.Ready
}

// describeBackend gives a backend the names that ContextUI's callers know.
func describeBackend(backend proto.Backend) object {
	description := object{"serverName": backend.Name, "running": running(backend), "state": backend.State, "port": backend.Port}
	if running(backend) {
		description["pid"], description["uptime"] = backend.PID, int(time.Since(backend.Started).Seconds())
	}
	if backend.State == proto.Starting {
		description["note"] = "It runs, but does not listen yet; check on it later."
	}
	if backend.Error != "" {
		description["error"] = backend.Error
	}
	if len(backend.Output) > 0 {
		description["output"] = backend.Output
	}
	return description
}
