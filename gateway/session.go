package gateway

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"contextd/proto"
	"contextd/proto/wire"
)

// maxPending is how many requests one client may have open.
const maxPending = 10_000

// Session is one connected client.
type Session struct {
	gateway   *Gateway
	id        string
	transport string
	pid       int
	view      proto.View
	since     time.Time
	// out takes what belongs to no request.
	out    sender
	leases []Lease
	ctx    context.Context
	end    context.CancelFunc
	// dirty says that the table must be rebuilt, and wake tells follow so.
	dirty atomic.Bool
	wake  chan struct{}
	// followed is closed when follow has cleaned up and returned.
	followed chan struct{}

	tableMu sync.Mutex
	routes  *table
	// settleMu keeps the leases from hearing of roots out of order.
	settleMu sync.Mutex

	mu       sync.Mutex
	client   Client
	revision string
	// info and caps are what the client has said of itself.
	info, caps []byte
	name       string
	level      string
	calls      int
	rootsState
	// pending, questions and parked are nil once the session is closed.
	pending      map[string]*request
	questions    map[string]*question
	parked       map[string]*exchange
	lastQuestion int
	// lanes holds, for each reason to wait, the last request that is waiting.
	lanes map[string]chan struct{}
	// lastServer took the last tool call, and so may have linked to a resource.
	lastServer string
	firstList  time.Time
	// seen is each list's digest as the client last knew it.
	seen          map[list]uint64
	listeners     map[*request]struct{}
	subscriptions map[subscriptionKey]*subscription
}

// open makes a session. transport is empty for one that the status leaves out.
func (g *Gateway) open(client Client, transport string, pid int, out sender) *Session {
	s := &Session{
		gateway: g, id: strings.ToLower(rand.Text()[:8]), transport: transport, pid: pid, view: client.View, since: time.Now(),
		out: out, wake: make(chan struct{}, 1), followed: make(chan struct{}), caps: []byte("{}"),
		pending: map[string]*request{}, questions: map[string]*question{}, parked: map[string]*exchange{},
		lanes: map[string]chan struct{}{}, seen: map[list]uint64{},
		listeners: map[*request]struct{}{}, subscriptions: map[subscriptionKey]*subscription{},
	}
	s.ctx, s.end = context.WithCancel(context.Background())
	client.ID = s.id
	s.client = client
	s.dirty.Store(true)
	for _, directory := range g.add(s) {
		s.leases = append(s.leases, directory.Open(client, s.changed))
	}
	go s.follow()
	return s
}

// close cancels all that the client has left open.
func (s *Session) close() {
	s.mu.Lock()
	pending, questions, parked := s.pending, s.questions, s.parked
	s.pending, s.questions, s.parked = nil, nil, nil
	s.mu.Unlock()
	if pending == nil {
		return
	}
	reason := wire.Quote("the client has left")
	for _, r := range pending {
		r.cancel(reason)
	}
	for _, x := range parked {
		x.cancel(reason)
	}
	s.end()
	for _, q := range questions {
		q.refuse(wire.CodeInternal, "the client has left")
	}
	<-s.followed
	s.settleMu.Lock()
	for _, lease := range s.leases {
		lease.Close()
	}
	s.settleMu.Unlock()
	s.gateway.remove(s)
}

// handle takes one line from the client. It never waits for a server.
func (s *Session) handle(line []byte, out stream) {
	if wire.IsBatch(line) {
		s.handleBatch(line, out)
		return
	}
	m, err := wire.Parse(line)
	s.handleMessage(m, err, out)
}

// handleMessage returns the request that a message has opened, if any.
func (s *Session) handleMessage(m wire.Message, parseErr error, out stream) *request {
	switch {
	case m.IsReply():
		// JSON-RPC has no reply to a reply, also not to a bad or unexpected one.
		if q := s.takeQuestion(m.ID); q != nil && parseErr != nil {
			q.refuse(wire.CodeInternal, "the client's answer was unusable: %v", parseErr)
		} else if q != nil {
			q.answer(m.Result, m.Error)
		}
		out.finish(nil, 0)
	case parseErr != nil:
		refuse(out, m.ID, parseErr)
	case m.IsRequest():
		r := &request{session: s, out: out, id: m.ID, method: m.Method, size: len(m.Raw)}
		err := r.check(m.Params)
		if err == nil {
			err = s.admit(r)
		}
		if err != nil {
			refuse(out, m.ID, err)
			return nil
		}
		s.dispatch(r)
		return r
	default:
		s.onNotification(m)
		out.finish(nil, 0)
	}
	return nil
}

func refuse(out stream, id []byte, err error) {
	wireErr := asWireError(err)
	out.finish(wire.Failure(id, wireErr.Bytes()), wireErr.Code)
}

func (s *Session) admit(r *request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := s.key(r)
	switch {
	case s.pending == nil:
		return wire.Errorf(codeUnavailable, "the session has ended")
	case s.pending[key] != nil:
		return wire.Errorf(wire.CodeInvalidRequest, "the id %s belongs to a request that is still open", r.id)
	case len(s.pending) >= maxPending:
		return wire.Errorf(codeUnavailable, "more than %d requests are open", maxPending)
	}
	r.ctx, r.end = context.WithCancel(context.Background())
	s.pending[key] = r
	return nil
}

// key names a request among those of its session. Stateless HTTP requests may
// come from several programs, whose ids mean nothing to each other.
func (s *Session) key(r *request) string {
	if response, ok := r.out.(*httpStream); ok && r.modern {
		return response.id
	}
	return wire.Key(r.id)
}

func (s *Session) forget(r *request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.pending, s.key(r))
}

func (s *Session) onNotification(m wire.Message) {
	switch m.Method {
	case "notifications/initialized", "notifications/roots/list_changed":
		s.learnRoots(m.Method != "notifications/initialized")
	case "notifications/cancelled":
		params := wire.Members(m.Params)
		s.mu.Lock()
		r := s.pending[wire.Key(params.Get("requestId"))]
		s.mu.Unlock()
		if r != nil {
			r.cancel(params.Get("reason"))
		}
	default:
		// A request's method without an id would reach the server unchecked.
		if only := s.table().only; only != nil && !isRouted(m.Method) {
			if u := only.Ready(); u != nil {
				_ = u.link.Send(m.Raw)
			}
		}
	}
}

func (s *Session) describe() Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.client
}

func (s *Session) capabilities() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.caps
}

func (s *Session) clientInfo() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.info == nil {
		return ownInfo()
	}
	return s.info
}

func (s *Session) logLevel() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.level
}

func (s *Session) isModern() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision == modernRevision
}

func (s *Session) status() proto.ClientStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return proto.ClientStatus{
		ID: s.id, Name: s.name, Version: wire.String(wire.Get(s.info, "version")), Transport: s.transport,
		Revision: s.revision, PID: s.pid, View: s.client.View, Since: s.since, Calls: s.calls,
	}
}
