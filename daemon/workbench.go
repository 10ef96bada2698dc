package daemon

import (
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"

	"contextd/daemon/config"
	"contextd/proto"
)

// attachment is the running workbench's word that it is there.
type attachment = atomic.Pointer[proto.WorkbenchAttachment]

func (d *daemon) setUpWorkbench() {
	d.api.HandleFunc("POST /api/workbench/attach", d.attachWorkbench)

	proxy := &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "workbench"
			// The gate has checked the token, and it goes no further.
			r.Out.Header.Del("Authorization")
			r.Out.Header.Set("Sec-WebSocket-Protocol", "contextd")
		},
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", d.endpoint.WorkbenchSocket())
		}},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			writeJSON(w, http.StatusBadGateway, proto.APIError{Error: "the workbench does not answer: " + err.Error()})
		},
	}
	d.api.HandleFunc("/api/workbench/", func(w http.ResponseWriter, r *http.Request) {
		if err := d.wakeWorkbench(r.Context()); err != nil {
			writeError(w, err)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

// workbenchDir is the folder of the workflows.
func (d *daemon) workbenchDir(c *config.Config) string { return cmp.Or(c.Workbench.Dir, d.paths.data) }

// workbenchOrigin is the parent of the tabs' origins, or empty while no workbench runs.
func (d *daemon) workbenchOrigin() string {
	if attached := d.workbench.Load(); attached != nil {
		return attached.Origin
	}
	return ""
}

// attachWorkbench holds its request open for as long as the workbench lives.
func (d *daemon) attachWorkbench(w http.ResponseWriter, r *http.Request) {
	var attached proto.WorkbenchAttachment
	if err := decode(r, &attached); err != nil {
		writeError(w, err)
		return
	}
	// The server notices that a caller has left only once its body has been read.
	_, _ = io.Copy(io.Discard, r.Body)
	d.workbench.Store(&attached)
	if http.NewResponseController(w).Flush() == nil {
		<-r.Context().Done()
	}
	d.workbench.CompareAndSwap(&attached, nil)
	// Its tabs have gone with it. What an agent started outlives a crash, but not the off switch.
	off := !d.config.Current().Workbench.Enabled
	d.backends.StopAll(func(launch proto.BackendLaunch) bool { return off || launch.Tab != "" })
}

// wakeWorkbench starts the workbench for the dashboard, if no client has.
func (d *daemon) wakeWorkbench(ctx context.Context) error {
	d.config.Reload()
	if d.workbench.Load() != nil {
		return nil // Even while it is off, a person may watch what a client has opened for itself.
	}
	if !d.config.Current().Workbench.Enabled {
		return conflict("the workbench is off: run `contextd workbench`")
	}
	if err := d.supervisor.Start(proto.WorkbenchServer, ""); err != nil {
		return conflict("%w", err)
	}
	if err := d.supervisor.Settled(ctx, proto.WorkbenchServer); err != nil {
		return refusal{http.StatusBadGateway, err}
	}
	return nil
}
