package gateway

import (
	"strconv"
	"sync"

	"contextd/proto/wire"
)

// exchange is one client's call to one server, from its request to its final
// reply. When the two are of different eras and the server needs input, it
// spans several requests of the client, or several calls to the server.
type exchange struct {
	session  *Session
	upstream *Upstream
	method   string
	// modern is the client's era.
	modern       bool
	capabilities []byte
	logLevel     string
	record       *record

	mu sync.Mutex
	// request is nil while the exchange is parked, and after its end.
	request *request
	call    *call
	over    bool
	// asked holds the questions that an old client has been sent.
	asked []*question
	parking
	retrying
}

// relay sends a client's request to a server. params already has the server's
// own names; only what the server's era demands is changed here.
func (r *request) relay(u *Upstream, params wire.Object) {
	x := &exchange{
		session: r.session, upstream: u, method: r.method, modern: r.modern,
		capabilities: r.capabilities(), logLevel: r.logLevel(), record: r.record, request: r,
	}
	meta := r.meta
	switch serverIsModern := u.modern.Load(); {
	case serverIsModern:
		capabilities := x.capabilities
		if u.opts.Roots == nil {
			capabilities = wire.Members(capabilities).Without("roots").Bytes()
		}
		if r.modern {
			meta = meta.With(metaCapabilities, capabilities)
		} else {
			meta = modernMeta(meta, r.session.clientInfo(), capabilities)
		}
		if x.logLevel != "" {
			meta = meta.With(metaLogLevel, wire.Quote(x.logLevel))
		}
		params = withMeta(params, meta)
		x.original = params
	case r.modern:
		if params.Get("requestState") != nil {
			r.fail(errUnknownState())
			return
		}
		// The capabilities stay: a server that knows the key learns what this
		// caller can do, and any other ignores it.
		params = withMeta(params, meta.Without(metaRevision, metaClientInfo, metaLogLevel))
	}
	if r.bind(x) {
		x.send(params)
	}
}

func (x *exchange) send(params wire.Object) {
	x.mu.Lock()
	if x.over {
		x.mu.Unlock()
		return
	}
	c := &call{method: x.method, params: params, x: x, done: x.onReply, wantsProgress: x.request.progressToken() != nil}
	x.call = c
	x.mu.Unlock()
	x.upstream.submit(c)
}

// onReply turns the server's reply into the client's era.
func (x *exchange) onReply(m wire.Message, err error) {
	serverIsModern := x.upstream.modern.Load()
	switch {
	case err != nil:
		x.finish(outcome{errorObject: asWireError(err).Bytes()})
	case m.Error != nil:
		if x.modern && wire.AsError(m.Error).Code == codeOldResourceNotFound && x.method == "resources/read" {
			m.Error = wire.Members(m.Error).With("code", []byte(strconv.Itoa(wire.CodeInvalidParams))).Bytes()
		}
		x.finish(outcome{errorObject: m.Error})
	default:
		result := wire.Members(m.Result)
		o := outcome{result: wire.Pieces{m.Result}, raw: m.Result, isError: string(result.Get("isError")) == "true"}
		switch {
		case x.modern == serverIsModern || result == nil:
		case x.modern:
			o.result = modernResult(x.method, result).Pieces()
		case wire.String(result.Get("resultType")) == "input_required":
			x.gatherInput(result)
			return
		default:
			o.result = oldResult(x.method, result).Pieces()
		}
		x.finish(o)
	}
}

func (x *exchange) finish(o outcome) {
	x.mu.Lock()
	r := x.request
	if r == nil && !x.over {
		x.held = &o // for the client's retry
	} else {
		x.request, x.over = nil, true
	}
	x.mu.Unlock()
	x.record.end(o)
	if r != nil {
		x.refuseUnanswered()
		r.finish(o)
	}
}

// cancel ends an exchange that its client no longer waits for.
func (x *exchange) cancel(reason []byte) {
	x.mu.Lock()
	c, asked := x.call, x.asked
	x.request, x.over, x.asked = nil, true, nil
	x.mu.Unlock()
	x.record.end(outcome{})
	if c != nil {
		x.upstream.cancel(c, reason)
	}
	x.refuseUnanswered()
	for _, q := range asked {
		if open, takeBack := q.close(); open {
			if takeBack != nil {
				takeBack()
			}
			q.onAnswer(nil, errCallCancelled())
		}
	}
}

func errCallCancelled() []byte {
	return wire.Errorf(wire.CodeInternal, "the call has ended without an answer from its client").Bytes()
}

func (x *exchange) current() *request {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.request
}

func (x *exchange) progress(params wire.Object) {
	if r := x.current(); r != nil && r.progressToken() != nil {
		r.out.send(wire.Request(nil, "notifications/progress", params.With("progressToken", r.progressToken()).Pieces()))
	}
}

// notify passes on what the server said during this call.
func (x *exchange) notify(m wire.Message) {
	if x.modern && m.Method == "notifications/message" && x.logLevel == "" {
		return
	}
	if r := x.current(); r != nil && x.session.hears(m, x.upstream, x.logLevel) {
		r.out.send(wire.Pieces{m.Raw})
	}
}

// ask puts a server's question to the client that made this call.
func (x *exchange) ask(q *question) {
	if x.modern {
		x.askByParking(q)
		return
	}
	x.mu.Lock()
	r := x.request
	if r != nil {
		x.asked = append(x.asked, q)
	}
	x.mu.Unlock()
	if r == nil {
		q.answer(nil, errCallCancelled())
		return
	}
	x.session.ask(q, r.out)
}
