package daemon

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"contextd/daemon/config"
	"contextd/daemon/login"
	"contextd/gateway"
	"contextd/gateway/remote"
	"contextd/proto"
)

const (
	// idlePerServer lets a burst of calls to one server reuse its connections.
	idlePerServer = 32
	// reconnectWait is how long a finished login waits for its server to be ready.
	reconnectWait = 10 * time.Second
)

func (d *daemon) setUpRemote(loginEnv []string) {
	adoptNetworkSettings(loginEnv)
	d.remoteTransport = http.DefaultTransport.(*http.Transport).Clone()
	d.remoteTransport.MaxIdleConnsPerHost = idlePerServer
	d.logins = login.NewStore(filepath.Join(d.paths.state, "logins"), d.remoteTransport)
	d.runPart(func(ctx context.Context) error {
		<-ctx.Done()
		d.logins.Close()
		return nil
	})
	d.handle("POST /api/servers/{name}/login", d.beginLogin)
	d.handle("GET /api/servers/{name}/login", d.awaitLogin)
	d.handle("DELETE /api/servers/{name}/login", d.logOut)
}

// adoptNetworkSettings takes the proxy and the trusted certificates from the
// login shell, since the client that started the daemon may have had neither.
// Go reads them once, at the first request.
func adoptNetworkSettings(loginEnv []string) {
	wanted := []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"}
	for _, pair := range loginEnv {
		name, value, _ := strings.Cut(pair, "=")
		if slices.Contains(wanted, strings.ToUpper(name)) && os.Getenv(name) == "" {
			_ = os.Setenv(name, value) // It fails only for a name that these are not.
		}
	}
}

// dialRemote links the gateway to an entry whose variables have been expanded.
func (d *daemon) dialRemote(_ context.Context, entry config.Server) (gateway.Link, error) {
	return remote.Dial(remote.Options{
		URL: entry.URL, Type: entry.Type, Headers: entry.Headers,
		Login: d.logins.Account(entry), Transport: d.remoteTransport,
	})
}

// beginLogin answers with the page at which a person signs in.
func (d *daemon) beginLogin(r *http.Request) (any, error) {
	var caller proto.Login
	if err := decode(r, &caller); err != nil {
		return nil, err
	}
	entry, root, err := d.remoteEntry(r)
	if err != nil {
		return nil, err
	}
	if entry, err = entry.Expand(lookupIn(slices.Concat(caller.Env, d.supervisor.LoginEnv())), root); err != nil {
		return nil, badRequest("%w", err)
	}
	page, err := d.logins.Begin(r.Context(), entry, func() {
		// A session belongs to whoever opened it, and so may the list of tools.
		if d.supervisor.Restart(entry.Name) == nil {
			ctx, cancel := context.WithTimeout(context.Background(), reconnectWait)
			defer cancel()
			_, _ = d.supervisor.Try(ctx, entry.Name, root, caller.Env) // The status shows a failure.
		}
	})
	if err != nil {
		return nil, refusal{http.StatusBadGateway, err}
	}
	return proto.URL{URL: page}, nil
}

// awaitLogin answers once the latest login has succeeded or failed.
func (d *daemon) awaitLogin(r *http.Request) (any, error) {
	entry, _, err := d.remoteEntry(r)
	if err != nil {
		return nil, err
	}
	if err := d.logins.Wait(r.Context(), entry); err != nil {
		return nil, conflict("%w", err)
	}
	return nil, nil
}

func (d *daemon) logOut(r *http.Request) (any, error) {
	entry, _, err := d.remoteEntry(r)
	if err != nil {
		return nil, err
	}
	if found, err := d.logins.Forget(entry.Project, entry.Name); err != nil {
		return nil, err
	} else if !found {
		return nil, notFound("there is no saved login for %q", entry.Name)
	}
	return nil, d.supervisor.Restart(entry.Name)
}

// remoteEntry finds the server that a request names, in the project that it names.
func (d *daemon) remoteEntry(r *http.Request) (entry config.Server, root string, err error) {
	if root, err = projectRoot(config.ExpandHome(r.URL.Query().Get("root"))); err != nil {
		return entry, "", err
	}
	name := r.PathValue("name")
	entry, found := d.entryIn(root, name)
	switch {
	case !found:
		err = notFound("no server is named %q here: `contextd status` lists the servers", name)
	case entry.Err != nil:
		err = badRequest("%w", entry.Err)
	case entry.URL == "":
		err = badRequest(`%q runs on this machine: only a server with a "url" has a login`, name)
	}
	return entry, root, err
}

// lookupIn finds the first value of a variable in a list of NAME=value.
func lookupIn(env []string) func(string) (string, bool) {
	return func(name string) (string, bool) {
		for _, pair := range env {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value, true
			}
		}
		return "", false
	}
}
