package registry

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestTheGate(t *testing.T) {
	const tab = "http://tab.workbench.localhost:1234"
	api := &API{Token: "secret", IsWorkbenchTab: func(origin string) bool { return origin == tab }}
	gate := api.admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, c := range []struct {
		sameUser            bool
		host, header, value string
		want                int
	}{
		{true, "127.0.0.1:1234", "Sec-Fetch-Mode", "cors", 200}, // as Node's fetch sends
		{true, "localhost:1234", "Origin", tab, 200},
		{false, "127.0.0.1:1234", "Authorization", "Bearer secret", 200},
		{false, "127.0.0.1:1234", "Authorization", "Bearer wrong", 401},
		{false, "127.0.0.1:1234", "Origin", tab, 401},
		{true, "rebound.invalid:1234", "Authorization", "Bearer secret", 403},
		{true, "127.0.0.1:1234", "Origin", "null", 403},
		{true, "127.0.0.1:1234", "Sec-Fetch-Site", "cross-site", 403},
	} {
		ctx := context.WithValue(t.Context(), sameUserKey{}, func() bool { return c.sameUser })
		r, w := httptest.NewRequestWithContext(ctx, http.MethodGet, "/health", nil), httptest.NewRecorder()
		r.Host = c.host
		r.Header.Set(c.header, c.value)
		if gate.ServeHTTP(w, r); w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}

func TestAPeerIsOursOnlyWhileItHoldsItsSocket(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	ours, theirs := conn.RemoteAddr().(*net.TCPAddr).AddrPort(), conn.LocalAddr().(*net.TCPAddr).AddrPort()
	if !ownsPeer(ours, theirs) {
		t.Error("this process was taken for another user's")
	}
	// The kernel shows a closed socket as root's, whoever sent the request on it.
	if conn.Close(); ownsPeer(ours, theirs) {
		t.Error("a closed socket was admitted")
	}
}
