package gateway

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"contextd/proto"
	"contextd/proto/wire"
)

// dispatch is where every request of a client begins.
func (s *Session) dispatch(r *request) {
	oldOnly := slices.Contains([]string{"initialize", "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe"}, r.method)
	modernOnly := r.method == "server/discover" || r.method == "subscriptions/listen"
	switch {
	case r.modern && oldOnly:
		r.fail(wire.Errorf(wire.CodeMethodNotFound, "protocol version %s has no %s", modernRevision, r.method))
		return
	case !r.modern && modernOnly:
		r.fail(wire.Errorf(wire.CodeInvalidParams, "%s needs %q in _meta", r.method, metaRevision))
		return
	case r.modern:
		s.introduce(modernRevision, r.meta.Get(metaClientInfo), r.meta.Get(metaCapabilities))
	}
	switch r.method {
	case "initialize":
		s.initialize(r)
	case "server/discover":
		s.discover(r)
	case "ping":
		r.reply(nil)
	default:
		if !r.resume() {
			r.takeRoots()
			s.whenSettled(r, func() { s.route(r) })
		}
	}
}

// isRouted reports whether the gateway decides who may use a method, and how.
func isRouted(method string) bool {
	family, _, _ := strings.Cut(strings.ToLower(method), "/")
	return slices.Contains([]string{"initialize", "tools", "prompts", "resources", "logging", "subscriptions"}, family)
}

func (s *Session) route(r *request) {
	t := s.table()
	if t.problem != nil {
		r.fail(t.problem)
		return
	}
	if l, ok := listByMethod(r.method); ok {
		s.list(r, l)
		return
	}
	s.noteSeen(t, false, toolList, promptList, resourceList, templateList)
	switch r.method {
	case "tools/call":
		s.callTool(r, t)
	case "prompts/get":
		if name, ok := r.text("name"); ok {
			s.lookUp(r, t, promptList, name, func(to route) { s.forward(r, to, r.params.With("name", wire.Quote(to.own))) })
		}
	case "resources/read":
		if uri, ok := r.text("uri"); ok {
			s.lookUp(r, t, resourceList, uri, func(to route) { s.forward(r, to, r.params.With("uri", wire.Quote(to.own))) })
		}
	case "completion/complete":
		s.complete(r, t)
	case "resources/subscribe", "resources/unsubscribe":
		s.changeSubscription(r, t)
	case "subscriptions/listen":
		go s.listen(r)
	case "logging/setLevel":
		s.setLevel(r, t)
	default:
		if t.only == nil || strings.EqualFold(r.method, "tools/call") {
			r.fail(wire.Errorf(wire.CodeMethodNotFound, "the method %q is unknown", r.method))
			return
		}
		s.forward(r, route{server: t.only}, r.params)
	}
}

func (s *Session) callTool(r *request, t *table) {
	name, ok := r.text("name")
	if !ok {
		return
	}
	if arguments := r.params.Get("arguments"); arguments != nil && !wire.IsObject(arguments) && string(arguments) != "null" {
		r.fail(wire.Errorf(wire.CodeInvalidParams, "the arguments of %q must be an object", name))
		return
	}
	if t.compact && s.callCompactTool(r, t, name) {
		return
	}
	s.lookUp(r, t, toolList, name, func(to route) {
		if to.disabled {
			r.replyText(fmt.Sprintf("ToolNotFoundError: the tool %q is disabled; the user can turn it on with `contextd enable`", name), true)
			return
		}
		params := r.params
		if to.own != name {
			params = params.With("name", wire.Quote(to.own))
		}
		s.forward(r, to, params)
	})
}

func (s *Session) complete(r *request, t *table) {
	ref := wire.Members(r.params.Get("ref"))
	l, key := promptList, "name"
	if wire.String(ref.Get("type")) == "ref/resource" {
		l, key = resourceList, "uri"
	}
	s.lookUp(r, t, l, wire.String(ref.Get(key)), func(to route) {
		switch catalog := to.server.Known(); {
		case t.only != nil:
			s.forward(r, to, r.params)
		case catalog != nil && !catalog.offers("completions") && catalog.Revision >= lastBatchRevision:
			// The merged view promises completion for all of its servers.
			r.reply(object("completion", object("values", []string{})))
		default:
			s.forward(r, to, r.params.With("ref", ref.With(key, wire.Quote(to.own)).Bytes()))
		}
	})
}

func (s *Session) setLevel(r *request, t *table) {
	level := wire.String(r.params.Get("level"))
	if severity(level) < 0 {
		r.fail(wire.Errorf(wire.CodeInvalidParams, "%q is not a log level", level))
		return
	}
	if t.only != nil {
		if catalog := t.only.Known(); catalog != nil && !catalog.offers("logging") {
			r.fail(wire.Errorf(wire.CodeMethodNotFound, "the server %q has no logging", s.view.Server))
			return
		}
	}
	s.mu.Lock()
	s.level = level
	s.mu.Unlock()
	go func() {
		t.eachReady(func(u *Upstream) { u.makeVerbose(r.ctx) })
		r.reply(nil)
	}()
}

// lookUp passes the route of a listed name to found, or answers that there is
// none. A name that is not in the table may yet be: its server may be starting,
// or have just announced a change.
func (s *Session) lookUp(r *request, t *table, l list, name string, found func(route)) {
	if to, ok := t.find(l, name); ok {
		found(to)
		return
	}
	s.inLane("?"+t.likelyServer(name), false, func() {
		cause := s.awaitCandidates(r.ctx, l, name)
		t := s.table()
		to, ok := t.find(l, name)
		if !ok && l == resourceList {
			to, ok = t.guessResource(name, s.lastCalled())
		}
		switch {
		case ok:
			found(to)
		case l == toolList:
			r.replyText(fmt.Sprintf("ToolNotFoundError: no tool is named %q%s", name, cause), true)
		case l == promptList:
			r.fail(wire.Errorf(wire.CodeInvalidParams, "no prompt is named %q%s", name, cause))
		default:
			code := codeOldResourceNotFound
			if r.modern {
				code = wire.CodeInvalidParams
			}
			r.fail(&wire.Error{Code: code, Message: fmt.Sprintf("no server offers the resource %q", name), Data: object("uri", name).Bytes()})
		}
	})
}

// awaitCandidates waits for the servers that might have a name, and returns the
// end of a sentence that says why the name may be missing.
func (s *Session) awaitCandidates(ctx context.Context, l list, name string) string {
	t := s.table()
	if l == resourceList {
		s.awaitLists(ctx, t, resourceList)
		return ""
	}
	likely := t.likelyServer(name)
	for _, m := range t.members {
		if m.info.Name != likely && (likely != "" || !m.info.Builtin) {
			continue
		}
		u := m.server.Ready()
		if u == nil && m.catalog == nil {
			var err error
			if u, err = m.server.Connect(ctx); err != nil {
				return ", and " + cannotStart(m.server, err).Error()
			}
		}
		if u != nil {
			wait, cancel := context.WithTimeout(ctx, sideListWait)
			u.awaitFresh(wait, l)
			cancel()
		}
	}
	s.dirty.Store(true)
	return "; list them again to see which there are"
}

// forward relays a request to its server, at once if that is ready.
func (s *Session) forward(r *request, to route, params wire.Object) {
	if r.askedForRoots(to.server) {
		return
	}
	name := to.server.Info().Name
	if mayAskForInput(r.method) {
		s.record(r, name, to.own)
	}
	u, wantsLogs := to.server.Ready(), r.logLevel() != ""
	if u != nil && !(wantsLogs && u.needsVerbose()) && s.laneIsEmpty(name) { //nolint:staticcheck // reads better than its De Morgan form
		r.relay(u, params)
		return
	}
	s.inLane(name, false, func() {
		u, err := to.server.Connect(r.ctx)
		if err != nil {
			r.fail(cannotStart(to.server, err))
			return
		}
		if wantsLogs {
			u.makeVerbose(r.ctx)
		}
		// Starting may have shown that the server wants roots.
		if !r.askedForRoots(to.server) {
			r.relay(u, params)
		}
	})
}

func cannotStart(server Server, err error) error {
	return wire.Errorf(codeUnavailable, "the server %q is not available: %v", server.Info().Name, err)
}

// inLane runs work after all earlier work of its lane. Requests that must wait
// thus keep their order, and hold up none that waits for something else. Work
// that is quick runs on the caller's goroutine if nothing is ahead of it.
func (s *Session) inLane(lane string, quick bool, work func()) {
	s.mu.Lock()
	ahead := s.lanes[lane]
	if quick && ahead == nil {
		s.mu.Unlock()
		work()
		return
	}
	done := make(chan struct{})
	s.lanes[lane] = done
	s.mu.Unlock()
	go func() {
		if ahead != nil {
			<-ahead
		}
		work()
		s.mu.Lock()
		if s.lanes[lane] == done {
			delete(s.lanes, lane)
		}
		s.mu.Unlock()
		close(done)
	}()
}

func (s *Session) laneIsEmpty(lane string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lanes[lane] == nil
}

func (s *Session) lastCalled() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lastServer
}

// record enters a request in the history.
func (s *Session) record(r *request, server, name string) {
	s.mu.Lock()
	s.calls++
	if r.method == "tools/call" {
		s.lastServer = server
	}
	call := proto.Call{Client: s.id, ClientName: s.name, Root: s.client.Root, Server: server, Method: r.method, Name: name, RequestBytes: r.size}
	s.mu.Unlock()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.done {
		r.record = s.gateway.history.begin(call, r.params.Get("arguments"))
	}
}
