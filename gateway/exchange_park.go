package gateway

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"contextd/proto/wire"
)

const (
	// parkedPrefix marks a requestState as ours.
	parkedPrefix = "contextd-parked-"
	// gatherTime lets questions that a server asks at once travel together.
	gatherTime = 20 * time.Millisecond
	// parkTime is how long a server's call is held for a client's retry.
	parkTime = 10 * time.Minute
)

// parking serves a modern client from an old server. The server's call stays
// open while its questions go to the client as an input_required result, and
// the client's retry answers them and takes the place of the first request.
type parking struct {
	unanswered []keyedQuestion
	keys       int
	// held is a reply that came while the client was away.
	held   *outcome
	expiry *time.Timer
}

type keyedQuestion struct {
	key string
	*question
}

func errUnknownState() error {
	return wire.Errorf(wire.CodeInvalidParams, "the requestState is unknown or has expired: make the call again without it")
}

func (x *exchange) askByParking(q *question) {
	if q.refuseUnless(x.capabilities) {
		return
	}
	if !mayAskForInput(x.method) || !slices.Contains([]string{"elicitation/create", "sampling/createMessage", "roots/list"}, q.method) {
		q.refuse(wire.CodeMethodNotFound, "the client cannot be sent %s during %s", q.method, x.method)
		return
	}
	x.mu.Lock()
	over := x.over
	if !over {
		x.keys++
		x.unanswered = append(x.unanswered, keyedQuestion{fmt.Sprintf("input_%d", x.keys), q})
	}
	x.mu.Unlock()
	if over {
		q.answer(nil, errCallCancelled())
		return
	}
	time.AfterFunc(gatherTime, x.park)
}

// park sends the unanswered questions to the client, if it is there to take them.
func (x *exchange) park() {
	x.mu.Lock()
	r := x.request
	if r == nil || len(x.unanswered) == 0 {
		x.mu.Unlock()
		return
	}
	var requests wire.Object
	for _, q := range x.unanswered {
		params := q.params
		if params == nil {
			params = []byte("{}")
		}
		requests = requests.With(q.key, object("method", q.method, "params", params).Bytes())
	}
	state := parkedPrefix + rand.Text()
	x.request = nil
	x.expiry = time.AfterFunc(parkTime, func() {
		if x.session.unpark(state, x.method) != nil {
			x.cancel(wire.Quote("the client did not come back"))
		}
	})
	x.mu.Unlock()

	if !x.session.keepParked(state, x) {
		x.cancel(nil)
	}
	r.finish(outcome{result: inputRequired(requests, state).Pieces()})
}

func inputRequired(requests wire.Object, state string) wire.Object {
	return object("resultType", "input_required", "inputRequests", requests, "requestState", state)
}

// resume reports whether r is the retry of a parked exchange, and serves it if so.
func (r *request) resume() bool {
	state := wire.String(r.params.Get("requestState"))
	if !r.modern || !strings.HasPrefix(state, parkedPrefix) {
		return false
	}
	x := r.session.unpark(state, r.method)
	if x == nil {
		r.fail(errUnknownState())
		return true
	}
	if !r.bind(x) {
		x.cancel(nil)
		return true
	}
	responses := wire.Members(r.params.Get("inputResponses"))
	var answered []keyedQuestion
	x.mu.Lock()
	x.expiry.Stop()
	x.request = r
	held := x.held
	x.unanswered = slices.DeleteFunc(x.unanswered, func(q keyedQuestion) bool {
		if !wire.IsObject(responses.Get(q.key)) {
			return false
		}
		answered = append(answered, q)
		return true
	})
	x.mu.Unlock()

	for _, q := range answered {
		q.answer(responses.Get(q.key), nil)
	}
	if held != nil {
		x.finish(*held)
	}
	x.park()
	return true
}

func (x *exchange) refuseUnanswered() {
	x.mu.Lock()
	questions := x.unanswered
	x.unanswered = nil
	if x.expiry != nil {
		x.expiry.Stop()
	}
	x.mu.Unlock()
	for _, q := range questions {
		q.answer(nil, errCallCancelled())
	}
}

func (s *Session) keepParked(state string, x *exchange) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parked != nil {
		s.parked[state] = x
	}
	return s.parked != nil
}

func (s *Session) unpark(state, method string) *exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	x := s.parked[state]
	if x == nil || x.method != method {
		return nil
	}
	delete(s.parked, state)
	return x
}
