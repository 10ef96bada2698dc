package registry

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"
)

// retryEvery is how often a port that was taken is tried again.
const retryEvery = 2 * time.Second

// Port keeps an API listening on loopback. It never moves to a free port, as
// the dashboard does, because providers have the number in their code.
type Port struct {
	api     *API
	changed func()
	wake    chan struct{}

	mu     sync.Mutex
	number int
	server *http.Server
	url    string
	// pending is bound, but not served until the rest of the daemon runs.
	pending net.Listener
	trouble error
}

// NewPort returns a Port that calls changed whenever State may have changed.
func NewPort(api *API, changed func()) *Port {
	return &Port{api: api, changed: changed, wake: make(chan struct{}, 1)}
}

// Listen moves to a port, where 0 is any free one.
func (p *Port) Listen(number int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil || p.number != number {
		p.close()
		p.number = number
		p.bind()
		nudge(p.wake)
	}
}

// State returns the base URL, or else why there is none.
func (p *Port) State() (string, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.url, p.trouble
}

// Run serves until ctx ends.
func (p *Port) Run(ctx context.Context) error {
	for {
		var retry <-chan time.Time
		if !p.serve() {
			retry = time.After(retryEvery)
		}
		select {
		case <-retry:
		case <-p.wake:
		case <-ctx.Done():
			p.mu.Lock()
			defer p.mu.Unlock()
			p.close()
			return nil
		}
	}
}

// serve reports whether the port is ours.
func (p *Port) serve() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.server == nil {
		p.bind()
	}
	if server, listener := p.server, p.pending; listener != nil {
		p.pending = nil
		go func() { _ = server.Serve(listener) }() // it returns only once closed
	}
	return p.server != nil
}

func (p *Port) bind() {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", p.number))
	if err != nil {
		p.trouble = fmt.Errorf(`the tool registry is off until port %d is free, or "registry": {"port": …} names another: %w`, p.number, err)
		return
	}
	p.server, p.pending, p.url, p.trouble = p.api.Server(), listener, "http://"+listener.Addr().String(), nil
	p.changed()
}

func (p *Port) close() {
	if p.pending != nil {
		p.pending.Close()
	}
	if p.server != nil {
		p.server.Close()
	}
	p.server, p.pending, p.url = nil, nil, ""
}

// nudge wakes a loop, unless it is due to wake already.
func nudge(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
