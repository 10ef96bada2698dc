package gateway

import (
	"strings"
	"sync"

	"contextd/proto/wire"
)

// subscriptionKey tells a session's subscriptions apart. listener is nil for
// those of an old client.
type subscriptionKey struct {
	uri      string
	listener *request
}

// subscription is one client's interest in one resource. It outlives the
// server's process.
type subscription struct {
	session *Session
	key     subscriptionKey
	to      route

	mu sync.Mutex
	// upstream is where the subscription is in force, or about to be.
	upstream *Upstream
	ended    bool
}

func (sub *subscription) updated(uri string, params wire.Object) {
	if prefix := strings.TrimSuffix(sub.to.listed, sub.to.own); prefix != "" {
		params = params.With("uri", wire.Quote(prefix+uri))
	}
	const method = "notifications/resources/updated"
	if r := sub.key.listener; r != nil {
		r.out.send(r.subscribed(method, params))
	} else {
		sub.session.out.send(wire.Request(nil, method, params.Pieces()))
	}
}

// moveTo puts the subscription in force on u, or with nil ends it.
func (sub *subscription) moveTo(u *Upstream) error {
	sub.mu.Lock()
	old := sub.upstream
	if sub.ended || u != nil && u == old {
		sub.mu.Unlock()
		return nil
	}
	sub.upstream, sub.ended = u, u == nil
	sub.mu.Unlock()
	if old != nil {
		old.unsubscribe(sub.to.own, sub)
	}
	if u == nil {
		return nil
	}
	err := u.subscribe(sub.session.ctx, sub.to.own, sub)
	sub.mu.Lock()
	moved := sub.upstream != u
	sub.mu.Unlock()
	if moved {
		u.unsubscribe(sub.to.own, sub)
	}
	return err
}

func (s *Session) subscribe(r *request, key subscriptionKey, to route) error {
	u, err := to.server.Connect(r.ctx)
	if err != nil {
		return cannotStart(to.server, err)
	}
	sub := &subscription{session: s, key: key, to: to}
	if err := sub.moveTo(u); err != nil {
		return err
	}
	s.mu.Lock()
	unwanted := s.subscriptions[key] != nil || s.pending == nil
	if !unwanted {
		s.subscriptions[key] = sub
	}
	s.mu.Unlock()
	if unwanted {
		return sub.moveTo(nil)
	}
	signal(s.wake) // the server may have restarted meanwhile
	return nil
}

func (s *Session) unsubscribe(matches func(subscriptionKey) bool) {
	var ended []*subscription
	s.mu.Lock()
	for key, sub := range s.subscriptions {
		if matches(key) {
			ended = append(ended, sub)
			delete(s.subscriptions, key)
		}
	}
	s.mu.Unlock()
	for _, sub := range ended {
		_ = sub.moveTo(nil)
	}
}

func (s *Session) renewSubscriptions(server string, u *Upstream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sub := range s.subscriptions {
		if sub.to.server.Info().Name == server {
			go func() { _ = sub.moveTo(u) }() // no request waits to be told of a refusal
		}
	}
}

// changeSubscription serves an old client's resources/subscribe or unsubscribe.
func (s *Session) changeSubscription(r *request, t *table) {
	uri, ok := r.text("uri")
	if !ok {
		return
	}
	key, lane := subscriptionKey{uri: uri}, "subscription "+uri
	if r.method == "resources/unsubscribe" {
		s.inLane(lane, true, func() {
			s.unsubscribe(func(other subscriptionKey) bool { return other == key })
			r.reply(nil)
		})
		return
	}
	s.lookUp(r, t, resourceList, uri, func(to route) {
		s.inLane(lane, false, func() {
			if err := s.subscribe(r, key, to); err != nil {
				r.fail(err)
				return
			}
			r.reply(nil)
		})
	})
}

// listen serves a modern client's subscriptions/listen until it is cancelled.
func (s *Session) listen(r *request) {
	wanted := wire.Members(r.params.Get("notifications"))
	if wanted == nil {
		r.fail(wire.Errorf(wire.CodeInvalidParams, `subscriptions/listen needs the object param "notifications"`))
		return
	}
	// Nothing may overtake the acknowledgement.
	gate := &gatedStream{stream: r.out}
	listener := &request{id: r.id, params: r.params, out: gate}
	defer s.unsubscribe(func(key subscriptionKey) bool { return key.listener == listener })

	var granted wire.Object
	for _, l := range []list{toolList, promptList, resourceList} {
		if r.listensTo(l) {
			granted = granted.With(l.listenKey(), encode(true))
		}
	}
	var uris []string
	if wanted := wire.Elements(wanted.Get("resourceSubscriptions")); wanted != nil {
		s.awaitLists(r.ctx, s.table(), resourceList)
		for _, quoted := range wanted {
			uri := wire.String(quoted)
			to, ok := s.table().find(resourceList, uri)
			if !ok {
				to, ok = s.table().guessResource(uri, s.lastCalled())
			}
			if ok && s.subscribe(r, subscriptionKey{uri, listener}, to) == nil {
				uris = append(uris, uri)
			}
		}
	}
	if uris != nil {
		granted = granted.With("resourceSubscriptions", encode(uris))
	}

	s.mu.Lock()
	s.listeners[listener] = struct{}{}
	s.mu.Unlock()
	gate.open(r.subscribed("notifications/subscriptions/acknowledged", object("notifications", granted)))
	<-r.ctx.Done()
	s.mu.Lock()
	delete(s.listeners, listener)
	s.mu.Unlock()
}

func (r *request) listensTo(l list) bool {
	return string(wire.Get(r.params.Get("notifications"), l.listenKey())) == "true"
}

// subscribed builds a notification that belongs to this listen.
func (r *request) subscribed(method string, params wire.Object) wire.Pieces {
	return wire.Request(nil, method, withMeta(params, wire.Members(params.Get("_meta")).With(metaSubscription, r.id)).Pieces())
}

// gatedStream holds messages back until it is opened.
type gatedStream struct {
	stream
	mu     sync.Mutex
	opened bool
	held   []wire.Pieces
}

func (g *gatedStream) send(message wire.Pieces) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.opened {
		g.stream.send(message)
	} else {
		g.held = append(g.held, message)
	}
}

func (g *gatedStream) open(first wire.Pieces) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stream.send(first)
	for _, message := range g.held {
		g.stream.send(message)
	}
	g.opened, g.held = true, nil
}
