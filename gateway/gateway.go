// Package gateway carries MCP between many clients and many servers. It relays
// payloads as bytes and rewrites only ids, names, progress tokens and what
// differs between revisions. It starts no process and reads no file: servers
// come from a Directory.
//
// A call is read by ServeStream or ServeHTTP, checked in session.go, routed in
// dispatch.go by the client's table, put into the server's era in exchange.go,
// and written to the server in upstream_calls.go. Its reply is read in
// upstream.go and returns through the same exchange.
package gateway

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"contextd/proto"
)

// Options connect a Gateway to its surroundings. All are required.
type Options struct {
	// Changed is called, and must return at once, when the clients have changed.
	Changed func()
	// Called hears of each call as it starts and ends, and must return at once.
	Called func(proto.Call)
	// ResolveRoot gives the project of a folder that a client names as a root.
	ResolveRoot func(path string) (string, error)
}

// Gateway serves the servers of its directories to any number of clients.
type Gateway struct {
	opts    Options
	history *History
	seed    maphash.Seed
	http    httpSessions

	mu          sync.Mutex
	directories []Directory
	disabled    map[string][]string
	sessions    map[*Session]struct{}
}

// New returns a Gateway that has no servers yet.
func New(opts Options) *Gateway {
	return &Gateway{
		opts: opts, history: &History{observe: opts.Called}, seed: maphash.MakeSeed(),
		sessions: map[*Session]struct{}{}, http: httpSessions{byID: map[string]*httpSession{}},
	}
}

// AddDirectory adds a source of servers, before any client connects. Of two
// servers with one name, that of the earlier directory is served.
func (g *Gateway) AddDirectory(d Directory) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.directories = append(g.directories, d)
}

// SetDisabled replaces the disabled tools, by server and own name; "*" disables
// a whole server. It is in force for every client when it returns.
func (g *Gateway) SetDisabled(disabled map[string][]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.disabled = disabled
	for s := range g.sessions {
		s.changed()
	}
}

func (g *Gateway) disabledOf(server string) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.disabled[server]
}

// History returns the recent calls.
func (g *Gateway) History() *History { return g.history }

// Clients lists the connected clients, oldest first.
func (g *Gateway) Clients() []proto.ClientStatus {
	clients := []proto.ClientStatus{}
	for _, s := range g.allSessions() {
		if s.transport != "" {
			clients = append(clients, s.status())
		}
	}
	slices.SortFunc(clients, func(a, b proto.ClientStatus) int { return cmp.Or(a.Since.Compare(b.Since), cmp.Compare(a.ID, b.ID)) })
	return clients
}

// Close ends the sessions of HTTP clients, which no connection of theirs does.
func (g *Gateway) Close() { g.http.closeAll() }

func (g *Gateway) allSessions() []*Session {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Keys(g.sessions))
}

func (g *Gateway) add(s *Session) []Directory {
	g.mu.Lock()
	g.sessions[s] = struct{}{}
	directories := g.directories
	g.mu.Unlock()
	g.opts.Changed()
	return directories
}

func (g *Gateway) remove(s *Session) {
	g.mu.Lock()
	delete(g.sessions, s)
	g.mu.Unlock()
	g.opts.Changed()
}
