package daemon

import (
	"log/slog"
	"net/http"
	"time"

	"contextd/daemon/approvals"
	"contextd/daemon/backends"
	"contextd/daemon/config"
	"contextd/daemon/login"
	"contextd/daemon/registry"
	"contextd/daemon/supervisor"
	"contextd/gateway"
	"contextd/proto"
)

// daemon holds the parts. Each is made by a setUp method, in a file of its own.
type daemon struct {
	core
	endpoint proto.Endpoint
	paths    paths
	log      *slog.Logger
	started  time.Time
	stop     func()
	// api serves the control API, on the socket and behind the dashboard's gate.
	api *http.ServeMux

	config     *config.Store
	feed       *feed
	gateway    *gateway.Gateway
	supervisor *supervisor.Supervisor

	logins          *login.Store
	remoteTransport *http.Transport
	registry        *registry.Registry
	registryPort    *registry.Port
	registryToken   string

	workbench attachment
	backends  *backends.Set
	approvals approvals.Queue
}

func (d *daemon) setUp(loginEnv []string) error {
	d.runPart(d.config.Run)
	d.setUpFeed()
	d.setUpGateway()
	d.setUpRemote(loginEnv)
	d.setUpSupervisor(loginEnv)
	d.setUpRegistry()
	d.setUpWorkbench()
	d.setUpWorkbenchFolder()
	d.setUpBackends()
	d.setUpApprovals()
	d.setUpStatus()
	d.setUpTools()
	d.setUpServers()
	d.setUpClients()

	d.setUpDashboard()
	return d.setUpSocket()
}
