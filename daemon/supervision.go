package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"

	"contextd/daemon/supervisor"
	"contextd/proto"
)

const (
	// orderPatience is how long start, stop and restart wait for their outcome.
	// After that they answer with the state so far.
	orderPatience = 15 * time.Second

	defaultLogLines = 200
)

func (d *daemon) setUpSupervisor(loginEnv []string) {
	d.supervisor = supervisor.New(supervisor.Options{
		StateDir: d.paths.state, CacheDir: d.paths.cache, Home: d.endpoint.Home, WorkbenchDir: d.workbenchDir,
		LoginEnv: loginEnv, Log: d.log, Dial: d.dialRemote,
		Changed: d.feed.statusChanged, ListsChanged: d.feed.catalogChanged, Logged: d.feed.logged,
	})
	d.gateway.AddDirectory(d.supervisor)
	d.followConfig(d.supervisor.Apply)
	d.runPart(d.supervisor.Run)

	d.handle("POST /api/servers/{name}/start", d.order(d.supervisor.Start))
	d.handle("POST /api/servers/{name}/stop", d.order(func(name, _ string) error { return d.supervisor.Stop(name) }))
	d.handle("POST /api/servers/{name}/restart", d.order(func(name, _ string) error { return d.supervisor.Restart(name) }))
	d.api.HandleFunc("GET /api/servers/{name}/logs", d.serveLogs)
}

// order is a route that acts on a server, and answers with its instances.
func (d *daemon) order(give func(name, root string) error) func(*http.Request) (any, error) {
	return func(r *http.Request) (any, error) {
		name := r.PathValue("name")
		root, err := projectRoot(r.URL.Query().Get("root"))
		if err != nil {
			return nil, err
		}
		if err := give(name, root); errors.Is(err, supervisor.ErrUnknown) {
			return nil, err
		} else if err != nil {
			return nil, conflict("%w", err)
		}
		ctx, cancel := context.WithTimeout(r.Context(), orderPatience)
		defer cancel()
		if err := d.supervisor.Settled(ctx, name); err != nil && ctx.Err() == nil {
			return nil, refusal{http.StatusBadGateway, err}
		}
		return slices.DeleteFunc(d.supervisor.Status(false), func(s proto.ServerStatus) bool { return s.Name != name }), nil
	}
}

// serveLogs answers with an array of lines or, to follow, one JSON object a line.
func (d *daemon) serveLogs(w http.ResponseWriter, r *http.Request) {
	d.config.Reload()
	count := defaultLogLines
	if text := r.URL.Query().Get("lines"); text != "" {
		var err error
		if count, err = strconv.Atoi(text); err != nil || count < 0 {
			writeError(w, badRequest("lines must be a whole number from 0 up, not %q", text))
			return
		}
	}
	past, later, stop, err := d.supervisor.FollowLogs(r.PathValue("name"), count)
	if err != nil {
		writeError(w, err)
		return
	}
	defer stop()
	if follow, _ := strconv.ParseBool(r.URL.Query().Get("follow")); !follow {
		writeJSON(w, http.StatusOK, past)
		return
	}

	w.Header().Set("Content-Type", "application/x-ndjson")
	encoder := json.NewEncoder(w)
	// A failed write shows in the flush.
	for _, line := range past {
		_ = encoder.Encode(line)
	}
	for len(later) > 0 || http.NewResponseController(w).Flush() == nil {
		select {
		case line, open := <-later:
			if !open {
				return
			}
			_ = encoder.Encode(line)
		case <-r.Context().Done():
			return
		}
	}
}
