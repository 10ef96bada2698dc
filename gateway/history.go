package gateway

import (
	"bytes"
	"strings"
	"sync"
	"time"

	"contextd/proto"
)

// The history holds arguments and results, so it stays in memory, and small.
const (
	historyCalls = 1000
	historyBytes = 8 << 20
	// A payload over wholePayload keeps only its first clippedPayload bytes.
	wholePayload   = 512 << 10
	clippedPayload = 64 << 10
)

// History is the recent calls of all clients.
type History struct {
	// observe hears of each call as it starts and ends, in order.
	observe func(proto.Call)

	mu      sync.Mutex
	lastID  uint64
	records []*record
	bytes   int
}

// record is one call. A nil record stands for a request that is not recorded.
type record struct {
	history *History
	// History.mu guards the rest.
	call              proto.Call
	arguments, result payload
	evicted           bool
}

type payload struct {
	text    []byte
	clipped bool
}

// keep copies, because text may be a small part of a large message.
func keep(text []byte) payload {
	if len(text) > wholePayload {
		return payload{bytes.Clone(text[:clippedPayload]), true}
	}
	return payload{text: bytes.Clone(text)}
}

func (h *History) begin(call proto.Call, arguments []byte) *record {
	call.Started, call.Outcome, call.Name = time.Now(), proto.Running, strings.Clone(clip(call.Name, 512))
	r := &record{history: h, call: call, arguments: keep(arguments)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID++
	r.call.ID = h.lastID
	h.records = append(h.records, r)
	h.grow(len(r.arguments.text))
	h.observe(r.call)
	return r
}

func (r *record) end(o outcome) {
	if r == nil {
		return
	}
	verdict, text := proto.Succeeded, o.raw
	switch {
	case o.errorObject != nil:
		verdict, text = proto.Errored, o.errorObject
	case o.result == nil:
		verdict = proto.Cancelled
	case o.isError:
		verdict = proto.Errored
	}
	result, h := keep(text), r.history
	h.mu.Lock()
	defer h.mu.Unlock()
	if r.call.Outcome != proto.Running {
		return
	}
	r.call.Outcome, r.call.ResultBytes = verdict, len(text)
	r.call.DurationMS = float64(time.Since(r.call.Started).Microseconds()) / 1000
	if !r.evicted {
		r.result = result
		h.grow(len(result.text))
	}
	h.observe(r.call)
}

func (h *History) grow(n int) {
	for h.bytes += n; len(h.records) > historyCalls || h.bytes > historyBytes; h.records[0], h.records = nil, h.records[1:] {
		oldest := h.records[0]
		h.bytes -= len(oldest.arguments.text) + len(oldest.result.text)
		oldest.evicted, oldest.arguments = true, payload{}
	}
}

// Recent passes the calls, oldest first, to use. No call starts or ends until
// use returns, so a watcher that it adds misses none.
func (h *History) Recent(use func([]proto.Call)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	calls := make([]proto.Call, len(h.records))
	for i, r := range h.records {
		calls[i] = r.call
	}
	use(calls)
}

// Detail returns a call with its payloads, if it is still kept.
func (h *History) Detail(id uint64) (proto.CallDetail, bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	age := h.lastID - id
	if id > h.lastID || age >= uint64(len(h.records)) {
		return proto.CallDetail{}, false
	}
	r := h.records[len(h.records)-1-int(age)]
	return proto.CallDetail{
		Call:      r.call,
		Arguments: string(r.arguments.text), ArgumentsClipped: r.arguments.clipped,
		Result: string(r.result.text), ResultClipped: r.result.clipped,
	}, true
}
