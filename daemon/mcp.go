package daemon

import (
	"context"
	"net/http"

	"contextd/daemon/config"
	"contextd/gateway"
	"contextd/proto"
)

func (d *daemon) setUpGateway() {
	d.gateway = gateway.New(gateway.Options{Changed: d.feed.statusChanged, Called: d.feed.called, ResolveRoot: proto.ResolveRoot})
	d.followConfig(func(c *config.Config) { d.gateway.SetDisabled(c.DisabledTools) })
	d.api.HandleFunc("/mcp", func(w http.ResponseWriter, r *http.Request) {
		view, err := viewOf(r)
		if err != nil {
			writeError(w, err)
			return
		}
		d.gateway.ServeHTTP(w, r, view)
	})
	d.runPart(func(ctx context.Context) error {
		<-ctx.Done()
		d.gateway.Close()
		return nil
	})
}

// viewOf reads from a query what the shim takes from its flags.
func viewOf(r *http.Request) (proto.View, error) {
	query := r.URL.Query()
	root, err := projectRoot(query.Get("root"))
	if err != nil {
		return proto.View{}, err
	}
	compact := query.Get("compact")
	view := proto.View{Root: root, Server: query.Get("server"), Only: proto.SplitNames(query.Get("only")), Compact: compact == "1" || compact == "true"}
	if err := view.Check(); err != nil {
		return view, badRequest("%w", err)
	}
	return view, nil
}
