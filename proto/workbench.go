package proto

import (
	"strings"
	"time"
)

// IsWorkbenchOrigin reports whether an Origin header is that of a workbench
// tab. Every tab has a subdomain of the workbench's own origin, base, so that
// the browser gives it a process to itself. An empty base admits nothing.
func IsWorkbenchOrigin(base, origin string) bool {
	site, ok := strings.CutPrefix(base, "http://")
	return ok && strings.HasPrefix(origin, "http://") && strings.HasSuffix(origin, "."+site)
}

// WorkbenchSocket is where the workbench serves its live view to the daemon.
// It shares the private folder of the daemon's socket, and is no longer.
func (e Endpoint) WorkbenchSocket() string { return strings.TrimSuffix(e.Socket, ".sock") + ".wb" }

// WorkbenchAttachment is what the workbench tells the daemon as it starts. The
// request stays open, and its end tells the daemon that the workbench is gone.
type WorkbenchAttachment struct {
	Origin string `json:"origin"`
}

// BackendLaunch asks the daemon to run a program that serves HTTP.
type BackendLaunch struct {
	Name    string   `json:"name"`
	Command string   `json:"command"`
	Args    []string `json:"args"`
	Env     []string `json:"env"`
	Dir     string   `json:"dir"`
	// Port is where it will listen on loopback, or 0 if that is not known.
	Port int `json:"port"`
	// Tab is the tab whose closing stops it, if any.
	Tab string `json:"tab"`
	// Revision changes with the program's source. One that runs already is kept
	// if this is the same, and else restarted.
	Revision string `json:"revision"`
	// WaitMS is how long the reply may wait for the port to open.
	WaitMS int `json:"wait_ms"`
}

// Backend describes a program that the workbench had started. It is Starting
// until its port opens, then Ready, and Stopped or Failed once it has exited.
type Backend struct {
	Name    string    `json:"name"`
	State   State     `json:"state"`
	PID     int       `json:"pid"`
	Port    int       `json:"port"`
	Tab     string    `json:"tab"`
	Started time.Time `json:"started"`
	Error   string    `json:"error"`
	// Output holds its last lines.
	Output []string `json:"output"`
}

// ConnectRequest is an agent's wish to use an MCP server.
type ConnectRequest struct {
	Name string `json:"name"`
	// Command is a command line or a URL. A configured server needs none.
	Command string `json:"command"`
}

// Connection answers a ConnectRequest, and also a Decision.
type Connection struct {
	Name string `json:"name"`
	// State is "connected", "pending" or "denied".
	State string `json:"state"`
	// Approval is the id of the request, while that is pending.
	Approval string   `json:"approval,omitempty"`
	Tools    []string `json:"tools,omitempty"`
	Note     string   `json:"note,omitempty"`
}

// The states of a Connection.
const (
	Connected = "connected"
	Pending   = "pending"
	Denied    = "denied"
)

// Decision is a person's answer to an Approval.
type Decision struct {
	Approve bool `json:"approve"`
}
