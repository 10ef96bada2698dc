package gateway

import (
	"fmt"
	"sync"

	"contextd/proto/wire"
)

// question is a request from a server, or from the gateway, to a client.
type question struct {
	method string
	params []byte
	// onAnswer is called at most once, with a result or an error object.
	onAnswer func(result, errorObject []byte)

	mu     sync.Mutex
	closed bool
	// onWithdraw tells whoever holds the question that it needs no answer.
	onWithdraw func()
}

func (q *question) close() (wasOpen bool, onWithdraw func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	wasOpen, q.closed = !q.closed, true
	return wasOpen, q.onWithdraw
}

func (q *question) answer(result, errorObject []byte) {
	if open, _ := q.close(); open {
		q.onAnswer(result, errorObject)
	}
}

func (q *question) refuse(code int, format string, args ...any) {
	q.answer(nil, wire.Errorf(code, format, args...).Bytes())
}

func (q *question) withdraw() {
	if open, onWithdraw := q.close(); open && onWithdraw != nil {
		onWithdraw()
	}
}

// hold registers onWithdraw, and reports false if the question is already closed.
func (q *question) hold(onWithdraw func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.onWithdraw = onWithdraw
	return !q.closed
}

// refuseUnless refuses a question that a client's capabilities do not cover.
func (q *question) refuseUnless(capabilities []byte) (refused bool) {
	var path []string
	switch q.method {
	case "sampling/createMessage":
		path = []string{"sampling"}
	case "roots/list":
		path = []string{"roots"}
	case "elicitation/create":
		if path = []string{"elicitation"}; wire.String(wire.Get(q.params, "mode")) == "url" {
			path = append(path, "url")
		}
	}
	if path == nil || wire.IsObject(wire.Get(capabilities, path...)) {
		return false
	}
	q.refuse(wire.CodeMethodNotFound, "the client does not support %s", q.method)
	return true
}

// onRequest finds the client that an old server's request is meant for.
func (u *Upstream) onRequest(m wire.Message, cause int64) {
	if m.Method == "ping" {
		_ = u.link.Send(wire.Reply(m.ID, emptyObject())...)
		return
	}
	key := wire.Key(m.ID)
	var caller *call
	q := &question{method: m.Method, params: m.Params}
	q.onAnswer = func(result, errorObject []byte) {
		u.mu.Lock()
		delete(u.questions, key)
		u.showsLife(caller, false)
		u.mu.Unlock()
		if errorObject != nil {
			_ = u.link.Send(wire.Failure(m.ID, errorObject)...)
		} else {
			_ = u.link.Send(wire.Reply(m.ID, wire.Pieces{result})...)
		}
	}

	u.mu.Lock()
	if u.Err() != nil {
		u.mu.Unlock()
		return
	}
	u.questions[key] = q
	callers := u.callers(cause)
	var onlyClient *Session
	if len(callers) == 1 {
		caller = callers[0]
		u.showsLife(caller, true)
	}
	if len(u.sessions) == 1 {
		for onlyClient = range u.sessions {
		}
	}
	if len(callers) > 1 && m.Method != "roots/list" {
		u.turns = true
	}
	u.mu.Unlock()

	switch {
	case m.Method == "roots/list":
		u.onRootsRequest(q, callers)
	case caller != nil:
		caller.x.ask(q)
	case len(callers) > 1:
		q.refuse(wire.CodeInternal, "calls of several clients are running, and contextd cannot tell which one %s is meant for; they take turns from now on, so call again", m.Method)
	case onlyClient != nil && !onlyClient.isModern():
		onlyClient.ask(q, onlyClient.out)
	default:
		q.refuse(wire.CodeInternal, "no call is running, and contextd cannot tell which client %s is meant for", m.Method)
	}
}

// onRootsRequest answers from the roots that the process is pinned to: a server
// keeps them, so they must be those of every client that shares it.
func (u *Upstream) onRootsRequest(q *question, callers []*call) {
	var caller *Client
	if len(callers) == 1 {
		client := callers[0].x.session.describe()
		caller = &client
	}
	var roots []byte
	if u.opts.Roots != nil {
		roots = u.opts.Roots(caller)
		if len(callers) == 0 {
			u.editCatalog(func(c Catalog) *Catalog {
				c.AsksRoots = true
				return &c
			})
		}
	}
	switch {
	case roots != nil:
		q.answer(object("roots", roots).Bytes(), nil)
	case u.opts.Roots != nil && caller != nil && caller.RootsOnRequest:
		callers[0].x.ask(q)
	default:
		q.refuse(wire.CodeMethodNotFound, "the client has no roots")
	}
}

func (u *Upstream) onCancelled(params wire.Object) {
	key := wire.Key(params.Get("requestId"))
	u.mu.Lock()
	q := u.questions[key]
	delete(u.questions, key)
	for _, c := range u.calls {
		u.showsLife(c, false)
	}
	u.mu.Unlock()
	if q != nil {
		q.withdraw()
	}
}

// ask sends a question to an old client, under an id of ours. The session's
// own id is part of it, so that a late answer means nothing to a later daemon.
func (s *Session) ask(q *question, via sender) {
	if q.refuseUnless(s.capabilities()) {
		return
	}
	s.mu.Lock()
	s.lastQuestion++
	id := wire.Quote(fmt.Sprintf("contextd-%s-%d", s.id, s.lastQuestion))
	open := s.questions != nil
	if open {
		s.questions[wire.Key(id)] = q
	}
	s.mu.Unlock()
	if !open {
		q.refuse(wire.CodeInternal, "the client has left")
		return
	}
	var params wire.Pieces
	if q.params != nil {
		params = wire.Pieces{q.params}
	}
	via.send(wire.Request(id, q.method, params))
	withdraw := func() {
		if s.takeQuestion(id) != nil {
			s.out.send(wire.Request(nil, "notifications/cancelled", object("requestId", id).Pieces()))
		}
	}
	if !q.hold(withdraw) {
		withdraw()
	}
}

func (s *Session) takeQuestion(id []byte) *question {
	s.mu.Lock()
	defer s.mu.Unlock()
	q := s.questions[wire.Key(id)]
	delete(s.questions, wire.Key(id))
	return q
}
