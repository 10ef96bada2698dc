package gateway

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"contextd/proto/wire"
)

// linger is how long a cancelled call still counts as running. A server sends
// no reply to it, so there is no telling when its work has stopped; until then
// the next write must not start beside it, and what the server asks may be its.
const linger = time.Second

// call is one request to a server.
type call struct {
	method string
	params wire.Object
	// x is nil for a call of the gateway's own, which no limit holds back.
	x *exchange
	// done is called at most once, with the reply or why there is none.
	done func(wire.Message, error)
	// wantsProgress has the call's id put in as its progress token.
	wantsProgress bool
	// acknowledged is signalled when a subscriptions/listen has taken effect.
	acknowledged chan struct{}

	// Upstream.mu guards the rest. id is 0 until the call is sent.
	id        int64
	cancelled bool
	timer     *time.Timer
}

// traffic is a connection's calls. Upstream.mu guards it.
type traffic struct {
	lastID int64
	calls  map[int64]*call
	// running counts the clients' calls among calls, and waiting holds those
	// that limit or turns keep back.
	running int
	waiting []*call
	limit   int
	// turns lets only one client's calls run at a time. It is set once the
	// server has asked something that could have been meant for several.
	turns    bool
	lastUsed time.Time
}

// Busy reports whether some client's call is running or waiting.
func (u *Upstream) Busy() bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.running+len(u.waiting) > 0
}

// LastUsed is when a client's call last ended, or the connection was made.
func (u *Upstream) LastUsed() time.Time {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.lastUsed
}

func (u *Upstream) submit(c *call) {
	u.mu.Lock()
	defer u.mu.Unlock()
	switch {
	case c.cancelled:
	case u.Err() != nil:
		go c.done(wire.Message{}, fmt.Errorf("the server %q stopped before this call was sent: %w", u.opts.Name, u.Err()))
	case c.x == nil || len(u.waiting) == 0 && u.hasRoom(c):
		u.start(c)
	default:
		u.waiting = append(u.waiting, c)
	}
}

func (u *Upstream) hasRoom(c *call) bool {
	if u.limit > 0 && u.running >= u.limit {
		return false
	}
	if u.turns {
		for _, other := range u.calls {
			if other.x != nil && other.x.session != c.x.session {
				return false
			}
		}
	}
	return true
}

func (u *Upstream) admit() {
	for len(u.waiting) > 0 && u.hasRoom(u.waiting[0]) {
		c := u.waiting[0]
		u.waiting[0], u.waiting = nil, u.waiting[1:]
		u.start(c)
	}
}

func (u *Upstream) start(c *call) {
	u.lastID++
	c.id = u.lastID
	id := strconv.AppendInt(nil, c.id, 10)
	var params wire.Pieces
	switch {
	case c.wantsProgress:
		params = withMeta(c.params, wire.Members(c.params.Get("_meta")).With("progressToken", id)).Pieces()
	case c.params != nil:
		params = c.params.Pieces()
	}
	if err := u.link.Send(wire.Request(id, c.method, params)...); err != nil {
		go c.done(wire.Message{}, fmt.Errorf("the server %q did not take this call: %w", u.opts.Name, err))
		return
	}
	u.calls[c.id], c.params = c, nil
	if c.x == nil {
		return
	}
	u.running++
	if u.opts.Timeout > 0 {
		c.timer = time.AfterFunc(u.opts.Timeout, func() { u.expire(c) })
	}
}

func (u *Upstream) expire(c *call) {
	if u.cancel(c, wire.Quote("timeout")) {
		c.done(wire.Message{}, wire.Errorf(codeTimeout, "the server %q showed no progress on this call for its timeout of %s", u.opts.Name, u.opts.Timeout))
	}
}

// showsLife restarts a call's timeout, or holds it while a person is asked.
func (u *Upstream) showsLife(c *call, hold bool) {
	switch {
	case c == nil || c.timer == nil || c.cancelled:
	case hold:
		c.timer.Stop()
	default:
		c.timer.Reset(u.opts.Timeout)
	}
}

// settle ends a call, and reports whether there was one with that id.
func (u *Upstream) settle(id int64, reply wire.Message, err error) bool {
	u.mu.Lock()
	c := u.calls[id]
	if c == nil {
		u.mu.Unlock()
		return false
	}
	u.remove(c)
	wanted := !c.cancelled
	u.mu.Unlock()
	if wanted {
		c.done(reply, err)
	}
	return true
}

func (u *Upstream) remove(c *call) {
	delete(u.calls, c.id)
	if c.timer != nil {
		c.timer.Stop()
	}
	if c.x != nil {
		u.running--
		u.lastUsed = time.Now()
		u.admit()
	}
}

// cancel gives a call up, and reports whether it had yet to end. reason is a
// JSON string, or nil.
func (u *Upstream) cancel(c *call, reason []byte) bool {
	u.mu.Lock()
	defer u.mu.Unlock()
	if c.cancelled || c.id != 0 && u.calls[c.id] == nil {
		return false
	}
	c.cancelled = true
	if c.id == 0 {
		u.waiting = slices.DeleteFunc(u.waiting, func(other *call) bool { return other == c })
		u.admit()
		return true
	}
	if c.method != "initialize" {
		params := object("requestId", c.id)
		if wire.IsString(reason) {
			params = params.With("reason", reason)
		}
		u.notify("notifications/cancelled", params.Pieces())
	}
	if c.x == nil {
		u.remove(c)
		return true
	}
	if c.timer != nil {
		c.timer.Stop()
	}
	c.timer = time.AfterFunc(linger, func() { u.settle(c.id, wire.Message{}, nil) })
	return true
}

// takeAll empties the traffic, and returns the calls that someone waits for.
func (t *traffic) takeAll() []*call {
	calls := append(slices.Collect(maps.Values(t.calls)), t.waiting...)
	t.calls, t.waiting, t.running = nil, nil, 0
	return slices.DeleteFunc(calls, func(c *call) bool {
		if c.timer != nil {
			c.timer.Stop()
		}
		return c.cancelled
	})
}

// callers returns the calls that may have caused a message from the server:
// the one that the transport names, else each client's newest.
func (t *traffic) callers(cause int64) []*call {
	if c := t.calls[cause]; c != nil && c.x != nil {
		return []*call{c}
	}
	newest := make(map[*Session]*call)
	for _, c := range t.calls {
		if c.x == nil {
			continue
		}
		if best := newest[c.x.session]; best == nil || best.cancelled && !c.cancelled || best.cancelled == c.cancelled && c.id > best.id {
			newest[c.x.session] = c
		}
	}
	return slices.Collect(maps.Values(newest))
}
