package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	"contextd/daemon/config"
	"contextd/daemon/supervisor"
	"contextd/proto"
)

// maxRequestBody is far more than any entry, snippet or environment needs.
const maxRequestBody = 8 << 20

// refusal is an error with the HTTP status that it calls for.
type refusal struct {
	status int
	error
}

func (r refusal) Unwrap() error { return r.error }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

func notFound(format string, args ...any) error {
	return refusal{http.StatusNotFound, fmt.Errorf(format, args...)}
}

func conflict(format string, args ...any) error {
	return refusal{http.StatusConflict, fmt.Errorf(format, args...)}
}

// handle adds a route of the control API, whose reply is JSON.
func (d *daemon) handle(pattern string, answer func(*http.Request) (any, error)) {
	d.api.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		// Someone who saves the config and then runs a command means both.
		d.config.Reload()
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBody)
		body, err := answer(r)
		if err != nil {
			writeError(w, err)
			return
		}
		if body == nil {
			body = struct{}{}
		}
		writeJSON(w, http.StatusOK, body)
	})
}

// decode reads a request's JSON body. An empty body leaves into as it is.
func decode(r *http.Request, into any) error {
	if err := json.NewDecoder(r.Body).Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return badRequest("the request's body: %w", err)
	}
	return nil
}

// projectRoot checks a root that a request names. Empty means no project.
func projectRoot(root string) (string, error) {
	if root == "" {
		return "", nil
	}
	root, err := proto.RealFolder(root)
	if err != nil {
		return "", badRequest("%w", err)
	}
	return root, nil
}

func writeError(w http.ResponseWriter, err error) {
	r := refusal{status: http.StatusInternalServerError}
	switch {
	case errors.As(err, &r):
	case errors.Is(err, config.ErrNoServer), errors.Is(err, supervisor.ErrUnknown):
		r.status = http.StatusNotFound
	case errors.Is(err, config.ErrBroken):
		r.status = http.StatusConflict
	}
	writeJSON(w, r.status, proto.APIError{Error: err.Error()})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body) // It fails only when the caller has left.
}
