// Package api is the client of the daemon's control API, on its socket.
package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"

	"contextd/proto"
)

// Client talks to the daemon at one endpoint. It never starts one: while none
// runs, every method fails with proto.ErrNoDaemon.
type Client struct{ http *http.Client }

// Error is a reply that is not a success.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// New returns a client of the daemon at endpoint.
func New(endpoint proto.Endpoint) *Client {
	return &Client{http: &http.Client{Transport: &http.Transport{
		// Dialling a local socket is cheap, and an idle connection could outlive its daemon.
		DisableKeepAlives: true,
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn, err := endpoint.Dial()
			if err != nil {
				return nil, err
			}
			return netConn{conn}, nil
		},
	}}}
}

// netConn adds the addresses that net/http wants, and has no use for.
type netConn struct{ proto.Conn }

func (netConn) LocalAddr() net.Addr  { return &net.UnixAddr{Net: "unix"} }
func (netConn) RemoteAddr() net.Addr { return &net.UnixAddr{Net: "unix"} }

// Do sends in as JSON and decodes the reply into out. Either may be nil.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	body, err := c.Stream(ctx, method, path, in)
	if err != nil {
		return err
	}
	defer body.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(body).Decode(out); err != nil {
		return fmt.Errorf("reading the daemon's reply: %w", err)
	}
	return nil
}

// Stream is Do for a reply that the caller reads, and closes, itself.
func (c *Client) Stream(ctx context.Context, method, path string, in any) (io.ReadCloser, error) {
	var body bytes.Buffer
	if in != nil {
		encoder := json.NewEncoder(&body)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(in); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://localhost"+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := c.http.Do(request)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the daemon stopped before it answered")
	}
	if err != nil {
		// The URL that http adds to its errors means nothing to a user.
		return nil, errors.Unwrap(err)
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var failure proto.APIError
	if json.NewDecoder(reply.Body).Decode(&failure) != nil || failure.Error == "" {
		failure.Error = fmt.Sprintf("the daemon answered %s; if it is an older version, run `contextd stop` and try again", reply.Status)
	}
	return nil, &Error{Status: reply.StatusCode, Message: failure.Error}
}

// ServerPath is the path of a server's routes.
func ServerPath(name string) string { return "/api/servers/" + url.PathEscape(name) }
