package gateway

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"strings"

	"contextd/gateway/mcpheader"
	"contextd/proto"
	"contextd/proto/wire"
)

// ServeHTTP serves one request of Streamable HTTP, in either era, from a view.
// The caller has decided that the request may come in.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request, view proto.View) {
	if r.Method == http.MethodPost {
		g.post(w, r, view)
		return
	}
	if r.Header.Get(mcpheader.SessionID) == "" || r.Method != http.MethodGet && r.Method != http.MethodDelete {
		w.Header().Set("Allow", "POST")
		refuseHTTP(w, http.StatusMethodNotAllowed, nil, wire.Errorf(wire.CodeInvalidRequest, "without a session, only POST is allowed"))
		return
	}
	hs := g.existingSession(w, r, view, nil)
	if hs == nil {
		return
	}
	defer hs.release()
	if r.Method == http.MethodDelete {
		hs.close()
		w.WriteHeader(http.StatusNoContent)
		return
	}
	out := hs.newStream()
	out.committed = true
	hs.offer(out, true)
	out.serve(w, r, false)
}

func (g *Gateway) post(w http.ResponseWriter, r *http.Request, view proto.View) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		refuseHTTP(w, http.StatusUnsupportedMediaType, nil, wire.Errorf(wire.CodeInvalidRequest, "Content-Type must be application/json"))
		return
	}
	var body []byte
	err := error(&http.MaxBytesError{})
	if r.ContentLength <= wire.MaxBytes {
		body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, wire.MaxBytes))
	}
	if errors.As(err, new(*http.MaxBytesError)) {
		refuseHTTP(w, http.StatusRequestEntityTooLarge, nil, wire.Errorf(wire.CodeInvalidRequest, "%v", wire.ErrTooLong))
	}
	if err != nil {
		return
	}
	var m wire.Message
	if !wire.IsBatch(body) {
		if m, err = wire.Parse(body); err != nil {
			refuseHTTP(w, http.StatusBadRequest, m.ID, err)
			return
		}
	}
	meta := wire.Members(wire.Get(m.Params, "_meta"))
	header, claimed := r.Header.Get(mcpheader.ProtocolVersion), wire.String(meta.Get(metaRevision))
	if header != "" && !isOldRevision(header) || claimed != "" && !isOldRevision(claimed) {
		g.postModern(w, r, view, m, meta)
		return
	}

	var hs *httpSession
	if m.Method == "initialize" && m.IsRequest() {
		hs = g.http.acquire(g, "", view, true)
		w.Header().Set(mcpheader.SessionID, hs.key)
	} else if hs = g.existingSession(w, r, view, m.ID); hs == nil {
		return
	}
	defer hs.release()
	out := hs.newStream()
	if m.IsRequest() && m.Method != "initialize" {
		hs.offer(out, false)
	}
	if m.Raw == nil {
		hs.handleBatch(body, out)
	} else {
		hs.handleMessage(m, nil, out)
	}
	// In this era a broken connection does not cancel its request.
	out.serve(w, r, false)
}

func (g *Gateway) existingSession(w http.ResponseWriter, r *http.Request, view proto.View, id []byte) *httpSession {
	key := r.Header.Get(mcpheader.SessionID)
	if key == "" {
		refuseHTTP(w, http.StatusBadRequest, id, wire.Errorf(wire.CodeInvalidRequest, "the header %s is missing: begin with initialize", mcpheader.SessionID))
		return nil
	}
	hs := g.http.acquire(g, key, view, false)
	if hs == nil {
		refuseHTTP(w, http.StatusNotFound, id, wire.Errorf(wire.CodeInvalidRequest, "the session has ended: begin again with initialize"))
	}
	return hs
}

func (g *Gateway) postModern(w http.ResponseWriter, r *http.Request, view proto.View, m wire.Message, meta wire.Object) {
	if m.Raw != nil && !m.IsRequest() {
		w.WriteHeader(http.StatusAccepted) // with no session, nothing is there to be told
		return
	}
	if err := checkModernHeaders(r.Header, m, meta); err != nil {
		refuseHTTP(w, http.StatusBadRequest, m.ID, err)
		return
	}
	// The protocol has no sessions, but a server that holds a conversation's
	// state needs its client to stay the same from call to call.
	hasRoots := wire.Get(meta.Get(metaCapabilities), "roots") != nil
	key := string(encode([]any{view, wire.String(wire.Get(meta.Get(metaClientInfo), "name")), hasRoots}))
	hs := g.http.acquire(g, key, view, true)
	defer hs.release()
	if m.Method == "tools/call" {
		if err := checkParamHeaders(r.Header, hs.table(), wire.Members(m.Params)); err != nil {
			refuseHTTP(w, http.StatusBadRequest, m.ID, err)
			return
		}
	}
	out := hs.newStream()
	opened := hs.handleMessage(m, nil, out)
	out.serve(w, r, true)
	if opened != nil {
		opened.cancel(wire.Quote("the client closed the request"))
	}
}

// checkModernHeaders makes sure that what a proxy would read in the headers is
// what the body says.
func checkModernHeaders(header http.Header, m wire.Message, meta wire.Object) error {
	revision := wire.String(meta.Get(metaRevision))
	switch given := header.Get(mcpheader.ProtocolVersion); {
	case revision == "" && given != modernRevision:
		return unsupportedRevision(given)
	case m.Raw == nil:
		return wire.Errorf(wire.CodeInvalidRequest, "protocol version %s has no batches", modernRevision)
	case revision == "":
		return wire.Errorf(wire.CodeInvalidParams, "_meta lacks %q", metaRevision)
	}
	if err := checkHeader(header, mcpheader.ProtocolVersion, &revision); err != nil {
		return err
	}
	if revision != modernRevision {
		return unsupportedRevision(revision)
	}
	if err := checkHeader(header, mcpheader.Method, &m.Method); err != nil {
		return err
	}
	if name, required := mcpheader.Name(m.Method, m.Params); required {
		return checkHeader(header, mcpheader.Target, &name)
	}
	return nil
}

func checkParamHeaders(header http.Header, t *table, params wire.Object) error {
	to, _ := t.find(toolList, wire.String(params.Get("name")))
	if to.definition == nil {
		return nil
	}
	for name, want := range mcpheader.Params(wire.Get(to.definition, "inputSchema"), params.Get("arguments")) {
		if err := checkHeader(header, name, want); err != nil {
			return err
		}
	}
	return nil
}

// checkHeader fails unless a header has the wanted value, or with nil is absent.
func checkHeader(header http.Header, name string, want *string) error {
	values := header.Values(name)
	if want == nil && len(values) == 0 {
		return nil
	}
	if want != nil && len(values) == 1 {
		if got, err := mcpheader.Decode(strings.TrimSpace(values[0])); err == nil && got == *want {
			return nil
		}
	}
	return wire.Errorf(codeHeaderMismatch, "the header %s does not match the request's body", name)
}

func refuseHTTP(w http.ResponseWriter, status int, id []byte, err error) {
	writeJSON(w, status, wire.Failure(id, asWireError(err).Bytes()))
}

func writeJSON(w http.ResponseWriter, status int, message wire.Pieces) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = writePieces(w, message) // the client has gone
}
