package gateway

import (
	"sync"
	"time"

	"contextd/proto/wire"
)

// maxRounds ends an exchange whose server never stops asking.
const maxRounds = 32

// retrying serves an old client from a modern server: what the server returns
// as input_required is asked of the client, and the call is made again.
type retrying struct {
	// original is the params of the first call.
	original wire.Object
	rounds   int
}

func (x *exchange) gatherInput(result wire.Object) {
	if x.rounds++; x.rounds > maxRounds {
		x.finish(outcome{errorObject: wire.Errorf(codeUnavailable, "the server %q still wanted input after %d rounds", x.upstream.opts.Name, maxRounds).Bytes()})
		return
	}
	params := x.original
	if state := result.Get("requestState"); state != nil {
		params = params.With("requestState", state)
	}
	requests := wire.Members(result.Get("inputRequests"))
	if len(requests) == 0 {
		// The server is busy, and asks only to be called later.
		time.AfterFunc(time.Duration(x.rounds)*50*time.Millisecond, func() { x.send(params) })
		return
	}
	var mu sync.Mutex
	var responses wire.Object
	for _, request := range requests {
		q := &question{method: wire.String(wire.Get(request.Value, "method")), params: wire.Get(request.Value, "params")}
		q.onAnswer = func(result, errorObject []byte) {
			if errorObject != nil {
				// The modern era has no way to pass a refusal to the server.
				reason := wire.AsError(errorObject)
				x.finish(outcome{errorObject: wire.Errorf(codeUnavailable, "the server %q needs %s, which failed: %s", x.upstream.opts.Name, q.method, reason.Message).Bytes()})
				x.cancel(nil)
				return
			}
			mu.Lock()
			responses = responses.With(request.Key, result)
			all := responses
			mu.Unlock()
			if len(all) == len(requests) {
				x.send(params.With("inputResponses", all.Bytes()))
			}
		}
		if q.method == "roots/list" && x.upstream.opts.Roots == nil {
			q.answer(object("roots", []string{}).Bytes(), nil)
		} else {
			x.ask(q)
		}
	}
}
