package gateway

import (
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"contextd/proto"
	"contextd/proto/wire"
)

const (
	// rootsWait is how long requests wait for a client's roots.
	rootsWait = 3 * time.Second
	// rootsRound is the requestState, and the key, with which the gateway asks a
	// modern client for its roots.
	rootsRound = "contextd-roots"
)

// rootsState says whether a client's project and roots are known, which decide
// the processes that it may use. Session.mu guards it.
type rootsState struct {
	begun bool
	// learning is non-nil while the client is being asked, and is then closed.
	learning chan struct{}
	// told is set once a modern client has been asked.
	told bool
}

// learnRoots finds the client's roots, the first time or when they have changed.
func (s *Session) learnRoots(again bool) {
	s.mu.Lock()
	if s.begun && !again {
		s.mu.Unlock()
		return
	}
	hasRoots, modern := wire.IsObject(wire.Get(s.caps, "roots")), s.revision == modernRevision
	learning := make(chan struct{})
	s.begun, s.learning = true, learning
	s.mu.Unlock()

	if !hasRoots || modern {
		s.settle(learning, nil, hasRoots)
		return
	}
	// A late answer still counts, for the calls that come after it.
	giveUp := time.AfterFunc(rootsWait, func() { s.settle(learning, nil, false) })
	s.ask(&question{method: "roots/list", onAnswer: func(result, _ []byte) {
		if !giveUp.Stop() {
			learning = nil
		}
		s.settle(learning, wire.Get(result, "roots"), false)
	}}, s.out)
}

// settle tells the leases of the client's roots, and lets go the requests that
// wait on learning, which may be nil.
func (s *Session) settle(learning chan struct{}, roots []byte, onRequest bool) {
	if !wire.IsBatch(roots) {
		roots = nil
	}
	root := s.view.Root
	if root == "" {
		root = s.gateway.firstFolder(roots)
	}
	s.settleMu.Lock()
	defer s.settleMu.Unlock()
	s.mu.Lock()
	current := learning == nil || s.learning == learning
	if current {
		s.client.Root, s.client.Roots, s.client.RootsOnRequest = root, roots, onRequest
	}
	client := s.client
	s.mu.Unlock()
	if current && s.ctx.Err() == nil {
		for _, lease := range s.leases {
			lease.Settle(client)
		}
		s.changed()
		s.gateway.opts.Changed()
	}
	s.mu.Lock()
	if s.learning == learning {
		s.learning = nil
	}
	s.mu.Unlock()
	if learning != nil {
		close(learning)
	}
}

// firstFolder returns the first of the roots that is a folder here, or "".
func (g *Gateway) firstFolder(roots []byte) string {
	for _, root := range wire.Elements(roots) {
		u, err := url.Parse(wire.String(wire.Get(root, "uri")))
		if err != nil || u.Scheme != "file" || u.Host != "" && u.Host != "localhost" {
			continue
		}
		path := u.Path
		if drive := strings.TrimPrefix(path, "/"); filepath.VolumeName(drive) != "" {
			path = drive
		}
		if folder, err := g.opts.ResolveRoot(filepath.FromSlash(path)); err == nil && filepath.IsAbs(path) {
			return folder
		}
	}
	return ""
}

// whenSettled runs next, in order of arrival, once the client's roots are known.
func (s *Session) whenSettled(r *request, next func()) {
	s.learnRoots(false)
	s.mu.Lock()
	learning := s.learning
	s.mu.Unlock()
	s.inLane("", learning == nil, func() {
		if learning != nil {
			select {
			case <-learning:
			case <-r.ctx.Done():
				return
			}
		}
		next()
	})
}

// askedForRoots reports whether it has answered r by asking for the client's
// roots. A modern client tells them only to a call that asks, which is too late
// for a server that wants them as it starts, and for finding the project.
func (r *request) askedForRoots(server Server) bool {
	if !r.modern || !mayAskForInput(r.method) || r.params.Get("requestState") != nil {
		return false
	}
	s := r.session
	s.mu.Lock()
	unknown, noProject := s.client.RootsOnRequest && !s.told, s.client.Root == ""
	s.mu.Unlock()
	if !unknown {
		return false
	}
	catalog := server.Known()
	if (catalog == nil || !catalog.AsksRoots) && (!noProject || server.Info().Name != proto.RepoServer) {
		return false
	}
	r.reply(inputRequired(object(rootsRound, object("method", "roots/list", "params", object())), rootsRound))
	return true
}

// takeRoots reads the answer to askedForRoots, if r holds one, and makes r the
// call that it was at first.
func (r *request) takeRoots() {
	if !r.modern || wire.String(r.params.Get("requestState")) != rootsRound {
		return
	}
	s := r.session
	s.mu.Lock()
	s.begun, s.told = true, true
	s.mu.Unlock()
	s.settle(nil, wire.Get(r.params.Get("inputResponses"), rootsRound, "roots"), false)
	r.params = r.params.Without("requestState", "inputResponses")
}
