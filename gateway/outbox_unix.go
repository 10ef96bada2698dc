//go:build unix

package gateway

import (
	"io"
	"syscall"

	"golang.org/x/sys/unix"

	"contextd/proto/wire"
)

func nonBlockingWriter(w io.Writer) func([]byte) int {
	never := func([]byte) int { return 0 }
	conn, ok := w.(syscall.Conn)
	if !ok {
		return never
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return never
	}
	var flags int
	if raw.Control(func(fd uintptr) { flags, err = unix.FcntlInt(fd, unix.F_GETFL, 0) }) != nil || err != nil || flags&unix.O_NONBLOCK == 0 {
		return never
	}
	return func(b []byte) (n int) {
		// An error writes nothing, and is met again by the blocking write.
		_ = raw.Write(func(fd uintptr) bool {
			n, _ = wire.WriteNow(fd, b)
			return true
		})
		return max(n, 0)
	}
}
