package harness

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
)

// No system hands these ports out by itself, so one that a test lets go stays
// free until the test wants it again. Port 0 does not promise that.
const firstPort, portCount = 20000, 10000

var portsTried atomic.Int64

// Listen opens a loopback port that the test may close, and have bound again.
func Listen(t testing.TB) (listener net.Listener) {
	t.Helper()
	Eventually(t, "a free port", func() bool {
		port := firstPort + (int64(os.Getpid())*101+portsTried.Add(1))%portCount
		var err error
		listener, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		return err == nil
	})
	return listener
}

// AwaitClosed waits until a closed listener refuses connections. A process that
// another test is starting holds a copy of it, from its fork to its exec.
func AwaitClosed(t testing.TB, listener net.Listener) {
	t.Helper()
	Eventually(t, "the port to close", func() bool {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
}

// FreePort returns a port for another process to listen on.
func FreePort(t testing.TB) int {
	t.Helper()
	listener := Listen(t)
	Check(t, listener.Close())
	AwaitClosed(t, listener)
	return listener.Addr().(*net.TCPAddr).Port
}

// HTTPServer serves on a port from Listen until the test ends.
func HTTPServer(t testing.TB, handler http.Handler) *httptest.Server {
	server := &httptest.Server{Listener: Listen(t), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	return server
}
