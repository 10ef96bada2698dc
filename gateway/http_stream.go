package gateway

import (
	"crypto/rand"
	"net/http"
	"slices"
	"sync"
	"time"

	"contextd/proto/wire"
)

// keepAlive is how often a quiet response shows life, so that clients' header
// and read timeouts leave a long call alone.
const keepAlive = 15 * time.Second

// httpStream is one HTTP response: plain JSON if the reply is all that it ever
// carries, and otherwise server-sent events.
type httpStream struct {
	id    string
	ended <-chan struct{}
	wake  chan struct{}
	// committed is set once the response is a stream of events.
	committed bool

	mu     sync.Mutex
	queue  []wire.Pieces
	queued int
	// over is set when nothing more can be put.
	over    bool
	replied bool
	code    int
}

func (hs *httpSession) newStream() *httpStream {
	return &httpStream{id: rand.Text(), ended: hs.ctx.Done(), wake: make(chan struct{}, 1)}
}

func (h *httpStream) isOver() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.over
}

func (h *httpStream) put(message wire.Pieces) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.over {
		return false
	}
	defer signal(h.wake)
	if h.queued += message.Len(); h.queued > maxQueued {
		h.over, h.queue = true, nil
		return false
	}
	h.queue = append(h.queue, message)
	return true
}

func (h *httpStream) send(message wire.Pieces) { h.put(message) }

func (h *httpStream) finish(reply wire.Pieces, code int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if reply != nil && !h.over {
		h.queue, h.replied, h.code = append(h.queue, reply), true, code
	}
	h.over = true
	signal(h.wake)
}

// serve writes the response, and returns at its end or when the client has gone.
func (h *httpStream) serve(w http.ResponseWriter, r *http.Request, modern bool) {
	defer h.finish(nil, 0)
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for quiet := false; ; {
		h.mu.Lock()
		messages, over, replied, code := h.queue, h.over, h.replied, h.code
		h.queue, h.queued = nil, 0
		h.mu.Unlock()
		switch {
		case !h.committed && over && len(messages) == 0:
			w.WriteHeader(http.StatusAccepted)
			return
		case !h.committed && replied && len(messages) == 1:
			writeJSON(w, statusOf(code, modern), messages[0])
			return
		case h.committed || quiet || len(messages) > 0:
			if h.committed = true; writeEvents(w, messages) != nil || over {
				return
			}
		}
		select {
		case <-h.wake:
		case <-ticker.C:
			quiet = true
		case <-h.ended:
			h.finish(nil, 0)
		case <-r.Context().Done():
			return
		}
	}
}

// statusOf gives the HTTP status that the modern era ties to an error code.
func statusOf(code int, modern bool) int {
	const missingCapability = -32021
	switch {
	case modern && code == wire.CodeMethodNotFound:
		return http.StatusNotFound
	case modern && slices.Contains([]int{wire.CodeInvalidRequest, wire.CodeInvalidParams, missingCapability, codeUnsupportedRevision}, code):
		return http.StatusBadRequest
	}
	return http.StatusOK
}

func writeEvents(w http.ResponseWriter, messages []wire.Pieces) error {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	var text wire.Pieces
	for _, message := range messages {
		text = append(append(append(text, []byte("event: message\ndata: ")), message...), []byte("\n\n"))
	}
	if text == nil {
		text = wire.Pieces{[]byte(":\n\n")}
	}
	return writePieces(w, text)
}

// writePieces gives up on a client that has stopped reading.
func writePieces(w http.ResponseWriter, text wire.Pieces) error {
	control := http.NewResponseController(w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	for _, piece := range text {
		for chunk := range slices.Chunk(piece, 1<<20) {
			_ = control.SetWriteDeadline(time.Now().Add(2 * stallTime))
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
	}
	return control.Flush()
}
