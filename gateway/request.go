package gateway

import (
	"context"
	"errors"
	"sync"

	"contextd/proto/wire"
)

// sender takes a notification or a request for a client, and never blocks.
type sender interface {
	send(message wire.Pieces)
}

// stream is the way back to a client: its socket, or one HTTP response.
type stream interface {
	sender
	// finish is called once for each message that the client sent, with its
	// reply and that reply's error code. reply is nil if none is due.
	finish(reply wire.Pieces, code int)
}

// outcome is how a request ends. The zero value is a cancellation.
type outcome struct {
	result      wire.Pieces
	errorObject []byte
	// raw and isError are the server's result, and its verdict, for the history.
	raw     []byte
	isError bool
}

// request is a client's request that has yet to be answered.
type request struct {
	session      *Session
	out          stream
	id           []byte
	method       string
	params, meta wire.Object
	size         int
	// modern is set if the request describes its own client in _meta.
	modern bool
	// ctx ends when the request is answered or cancelled.
	ctx context.Context
	end context.CancelFunc

	mu       sync.Mutex
	done     bool
	record   *record
	exchange *exchange
}

// check reads the params, and refuses what the gateway and a server might read
// differently: a second "name" would get round a disabled tool.
func (r *request) check(params []byte) error {
	r.params = wire.Members(params)
	r.meta = wire.Members(r.params.Get("_meta"))
	for _, o := range []wire.Object{r.params, r.meta} {
		if key := o.Repeated(); key != "" {
			return wire.Errorf(wire.CodeInvalidRequest, "the key %q is repeated in the params", key)
		}
	}
	revision := wire.String(r.meta.Get(metaRevision))
	if revision == "" || isOldRevision(revision) {
		return nil
	}
	r.modern = true
	if revision != modernRevision {
		return unsupportedRevision(revision)
	}
	if !wire.IsObject(r.meta.Get(metaCapabilities)) {
		return wire.Errorf(wire.CodeInvalidParams, "_meta lacks the object %q", metaCapabilities)
	}
	return nil
}

func (r *request) progressToken() []byte {
	if token := r.meta.Get("progressToken"); string(token) != "null" {
		return token
	}
	return nil
}

func (r *request) capabilities() []byte {
	if r.modern {
		return r.meta.Get(metaCapabilities)
	}
	return r.session.capabilities()
}

func (r *request) logLevel() string {
	if r.modern {
		return wire.String(r.meta.Get(metaLogLevel))
	}
	return r.session.logLevel()
}

// text returns a string param that the method requires, or fails the request.
func (r *request) text(key string) (string, bool) {
	value := wire.String(r.params.Get(key))
	if value == "" {
		r.fail(wire.Errorf(wire.CodeInvalidParams, "%s needs the string param %q", r.method, key))
	}
	return value, value != ""
}

// bind hands the request, and its place in the history, to an exchange. It
// reports false if the client has already cancelled it.
func (r *request) bind(x *exchange) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.done {
		r.exchange, r.record = x, nil
	}
	return !r.done
}

// reply answers with a result of the gateway's own.
func (r *request) reply(result wire.Object) {
	if r.modern {
		result = modernResult(r.method, result)
	}
	text := result.Bytes()
	r.finish(outcome{result: wire.Pieces{text}, raw: text, isError: string(result.Get("isError")) == "true"})
}

// replyText answers a tools/call with one block of text.
func (r *request) replyText(text string, isError bool) {
	r.reply(object("content", wire.Array([][]byte{object("type", "text", "text", text).Bytes()}), "isError", isError))
}

func (r *request) fail(err error) { r.finish(outcome{errorObject: asWireError(err).Bytes()}) }

func asWireError(err error) *wire.Error {
	if wireErr, ok := err.(*wire.Error); ok { //nolint:errorlint // a wrapper's words would be lost
		return wireErr
	}
	var refused refusal
	if errors.As(err, &refused) && refused.Error() == err.Error() {
		return refused.reason
	}
	return &wire.Error{Code: codeUnavailable, Message: err.Error()}
}

// finish sends the one reply that a request gets. It returns the exchange, if
// this call is the one that ended the request.
func (r *request) finish(o outcome) *exchange {
	r.mu.Lock()
	done, x, record := r.done, r.exchange, r.record
	r.done = true
	r.mu.Unlock()
	if done {
		return nil
	}
	r.session.forget(r)
	record.end(o)
	switch {
	case o.errorObject != nil:
		r.out.finish(wire.Failure(r.id, o.errorObject), wire.AsError(o.errorObject).Code)
	case o.result != nil:
		r.out.finish(wire.Reply(r.id, o.result), 0)
	default:
		r.out.finish(nil, 0)
	}
	r.end()
	return x
}

// cancel ends the request without a reply. reason is a JSON string, or nil.
func (r *request) cancel(reason []byte) {
	if x := r.finish(outcome{}); x != nil {
		x.cancel(reason)
	}
}
