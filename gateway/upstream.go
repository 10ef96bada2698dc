package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"contextd/proto/wire"
)

// UpstreamOptions configure the connection to one server. Any func may be nil.
type UpstreamOptions struct {
	Name string
	// ProtocolVersion pins the revision; empty lets the server choose.
	ProtocolVersion string
	// MaxConcurrent limits the clients' calls in flight; 0 is no limit.
	MaxConcurrent int
	// Timeout fails a call that shows no progress for so long; 0 is never.
	Timeout time.Duration
	// Roots answers the server's roots/list with an array, or nil for none.
	// caller is the client whose call caused the request, if that is certain.
	// Without Roots the server is told that its client has no roots.
	Roots func(caller *Client) json.RawMessage
	// Stray receives what the server wrote that is not JSON-RPC.
	Stray          func(line []byte)
	CatalogChanged func()
	// Explain may replace the cause when the link ends, such as by an exit code.
	Explain func(cause error) error
}

// Upstream is the one initialised connection to a server, which all of its
// clients share.
type Upstream struct {
	opts    UpstreamOptions
	link    Link
	modern  atomic.Bool
	catalog atomic.Pointer[Catalog]
	// verbose is set once an old server has been asked for all its log messages.
	verbose atomic.Bool
	// ctx ends with the connection, and holds the cause.
	ctx context.Context
	end context.CancelCauseFunc

	mu sync.Mutex
	traffic
	lists     listState
	sessions  map[*Session]struct{}
	watchers  map[string]*watch
	questions map[string]*question
}

// Catalog returns what the server offers now.
func (u *Upstream) Catalog() *Catalog { return u.catalog.Load() }

// Done is closed when the connection has ended.
func (u *Upstream) Done() <-chan struct{} { return u.ctx.Done() }

// Err says why the connection has ended, or is nil.
func (u *Upstream) Err() error { return context.Cause(u.ctx) }

// Ping returns nil if the server answers at all: even an error shows life.
func (u *Upstream) Ping(ctx context.Context) error {
	method := "ping"
	if u.modern.Load() {
		method = "server/discover"
	}
	_, err := u.request(ctx, method, nil)
	if isRefusal(err) {
		return nil
	}
	return err
}

// Close ends the connection. Each call in flight fails once, with the cause.
func (u *Upstream) Close(cause error) {
	u.mu.Lock()
	if u.ctx.Err() != nil {
		u.mu.Unlock()
		return
	}
	u.end(cause)
	calls, questions := u.takeAll(), u.questions
	u.questions = nil
	u.mu.Unlock()

	_ = u.link.Close()
	for _, q := range questions {
		q.withdraw()
	}
	for _, c := range calls {
		what := "stopped before this call was sent"
		if c.id != 0 {
			what = "stopped while this call was running, and the call was not repeated"
		}
		c.done(wire.Message{}, fmt.Errorf("the server %q %s: %w", u.opts.Name, what, u.Err()))
	}
}

func (u *Upstream) read() {
	for {
		in, err := u.link.Receive()
		if err != nil {
			if errors.Is(err, io.EOF) {
				err = errors.New("it closed its output")
			}
			if u.opts.Explain != nil && u.ctx.Err() == nil {
				err = u.opts.Explain(err)
			}
			u.Close(err)
			return
		}
		if wire.IsBatch(in.Data) && wire.Check(in.Data) == nil && bytes.Contains(in.Data, []byte(`"jsonrpc"`)) {
			for _, element := range wire.Elements(in.Data) {
				u.receive(element, in.Cause)
			}
		} else {
			u.receive(in.Data, in.Cause)
		}
	}
}

func (u *Upstream) receive(line, cause []byte) {
	m, err := wire.Parse(line)
	switch {
	case err != nil:
		u.stray(line)
		u.salvage(m, line, err)
	case m.IsReply():
		if !u.settle(callID(m.ID), m, nil) {
			u.stray(fmt.Appendf(nil, "a reply was dropped: no call waits for the id %s", m.ID))
		}
	case m.IsRequest():
		u.onRequest(m, callID(cause))
	default:
		u.onNotification(m, callID(cause))
	}
}

// salvage fails the call whose reply is damaged, since it would otherwise wait
// for ever. JSON that a server merely logs to stdout must not count as a reply.
func (u *Upstream) salvage(m wire.Message, line []byte, problem error) {
	const marker = `{"jsonrpc"`
	if !wire.IsObject(line) || !bytes.Contains(line, []byte(marker[1:])) {
		return
	}
	if m.Method == "" {
		u.settle(callID(m.ID), m, fmt.Errorf("the server %q sent an unusable reply: %w", u.opts.Name, problem))
	}
	// A line that was left unfinished has the next message stuck to it.
	if i := max(bytes.LastIndex(line, []byte(marker)), bytes.LastIndex(line, []byte(`{"result"`))); i > 0 {
		if _, err := wire.Parse(line[i:]); err == nil {
			u.receive(line[i:], nil)
		}
	}
}

func (u *Upstream) stray(line []byte) {
	if u.opts.Stray != nil {
		u.opts.Stray(line)
	}
}

// callID reads one of our ids or progress tokens, and gives 0 for any other.
// Some servers echo a number as a string.
func callID(id []byte) int64 {
	if len(id) == 0 {
		return 0
	}
	n, _ := strconv.ParseInt(string(bytes.Trim(id, `"`)), 10, 64)
	return n
}

func (u *Upstream) notify(method string, params wire.Pieces) {
	_ = u.link.Send(wire.Request(nil, method, params)...) // a dead link is found by read
}

// request makes a call of the gateway's own. A server's error is a *wire.Error.
func (u *Upstream) request(ctx context.Context, method string, params wire.Object) ([]byte, error) {
	type outcome struct {
		result []byte
		err    error
	}
	replied := make(chan outcome, 1)
	c := u.ownCall(method, params, func(m wire.Message, err error) {
		if err == nil && m.Error != nil {
			err = refusal{wire.AsError(m.Error)}
		}
		replied <- outcome{m.Result, err}
	})
	select {
	case o := <-replied:
		if o.err != nil && !isRefusal(o.err) && u.Err() != nil {
			return nil, u.Err()
		}
		return o.result, o.err
	case <-ctx.Done():
		u.cancel(c, nil)
		return nil, fmt.Errorf("no answer to %s: %w", method, context.Cause(ctx))
	}
}

// refusal is an error that the server itself has sent.
type refusal struct{ reason *wire.Error }

func (r refusal) Error() string { return r.reason.Message }
func (r refusal) Unwrap() error { return r.reason }

func isRefusal(err error) bool { return errors.As(err, new(refusal)) }

func (u *Upstream) ownCall(method string, params wire.Object, done func(wire.Message, error)) *call {
	if u.modern.Load() {
		params = withMeta(params, modernMeta(nil, ownInfo(), u.capabilities()))
	}
	c := &call{method: method, params: params, done: done}
	u.submit(c)
	return c
}
