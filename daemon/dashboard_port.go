package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"

	"contextd/proto"
)

// dashboardPort keeps the dashboard listening on loopback: on the configured
// port, or else on another that it remembers, so that open pages and the
// addresses in clients' settings keep working.
type dashboardPort struct {
	handler http.Handler
	memory  string
	log     *slog.Logger

	mu      sync.Mutex
	choice  portChoice
	server  *http.Server
	pending net.Listener // bound, but not served until the daemon runs
	running bool
	// trouble says why the port is not the configured one.
	trouble error
}

type portChoice struct {
	Configured int `json:"configured"`
	Port       int `json:"port"`
}

func (p *dashboardPort) listen(configured int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server != nil && p.choice.Configured == configured {
		return
	}
	p.close()
	listener, err := p.bind(configured)
	if err != nil {
		p.trouble = fmt.Errorf("the dashboard cannot listen: %w", err)
		return
	}
	p.choice = portChoice{configured, listener.Addr().(*net.TCPAddr).Port}
	if p.trouble = nil; configured != 0 && p.choice.Port != configured && !isFree(configured) {
		p.trouble = fmt.Errorf("port %d is taken, so the dashboard is on %d", configured, p.choice.Port)
	}
	text, _ := json.Marshal(p.choice) // Two integers always encode.
	if err := os.WriteFile(p.memory, text, 0o600); err != nil {
		p.log.Warn("cannot remember the dashboard's port", "error", err)
	}
	p.server, p.pending = newHTTPServer(p.handler, p.log), listener
	p.serve()
}

func (p *dashboardPort) bind(configured int) (listener net.Listener, err error) {
	candidates := []int{configured, 0}
	var last portChoice
	if text, err := os.ReadFile(p.memory); err == nil && json.Unmarshal(text, &last) == nil && last.Configured == configured {
		candidates = []int{last.Port, configured, 0}
	}
	for _, port := range candidates {
		if listener, err = listenOnLoopback(port); err == nil {
			break
		}
	}
	return listener, err
}

func listenOnLoopback(port int) (net.Listener, error) {
	return net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
}

func isFree(port int) bool {
	listener, err := listenOnLoopback(port)
	return err == nil && listener.Close() == nil
}

func (p *dashboardPort) serve() {
	if server, listener := p.server, p.pending; p.running && listener != nil {
		p.pending = nil
		go func() { _ = server.Serve(listener) }() // It returns only once closed.
	}
}

func (p *dashboardPort) close() {
	if p.pending != nil {
		p.pending.Close()
	}
	if p.server != nil {
		p.server.Close()
	}
	p.server, p.pending = nil, nil
}

func (p *dashboardPort) run(ctx context.Context) error {
	p.mu.Lock()
	p.running = true
	p.serve()
	p.mu.Unlock()
	<-ctx.Done()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = false
	p.close()
	return nil
}

func (p *dashboardPort) url() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil {
		return "", p.trouble
	}
	return fmt.Sprintf("http://127.0.0.1:%d", p.choice.Port), nil
}

func (p *dashboardPort) report(status *proto.Status) {
	status.Dashboard, _ = p.url() // The error is the trouble below.
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.trouble != nil {
		status.Warnings = append(status.Warnings, p.trouble.Error())
	}
}
