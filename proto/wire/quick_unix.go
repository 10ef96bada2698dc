//go:build unix

package wire

import (
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

// nonBlocking returns a stream's descriptor, or nil if a call on it could block.
func nonBlocking(stream any) syscall.RawConn {
	conn, ok := stream.(syscall.Conn)
	if !ok {
		return nil
	}
	raw, err := conn.SyscallConn()
	var flags int
	if err != nil || raw.Control(func(fd uintptr) { flags, err = unix.FcntlInt(fd, unix.F_GETFL, 0) }) != nil || err != nil || flags&unix.O_NONBLOCK == 0 {
		return nil
	}
	return raw
}

// TryWriter returns a function that writes as much of a small message as fits
// without waiting. An error writes nothing, and is met again by w's own Write.
func TryWriter(w io.Writer) func([]byte) int {
	raw := nonBlocking(w)
	return func(p []byte) (n int) {
		if raw != nil && 0 < len(p) && len(p) <= smallBuffer {
			_ = raw.Write(func(fd uintptr) bool {
				n, _ = writeNow(fd, p)
				return true
			})
		}
		return max(n, 0)
	}
}

// QuickReader returns a reader of r that takes lone small messages at less cost.
func QuickReader(r io.Reader) io.Reader {
	if raw := nonBlocking(r); raw != nil {
		return &quickReader{plain: r, raw: raw}
	}
	return r
}

type quickReader struct {
	plain io.Reader
	raw   syscall.RawConn
	// busy is set when the last read did not have to wait.
	busy bool
}

func (q *quickReader) Read(p []byte) (n int, err error) {
	// Sustained work must wake the runtime's monitor, which is what preempts it.
	if q.busy || len(p) > smallBuffer || len(p) == 0 {
		q.busy = false
		return q.plain.Read(p)
	}
	q.busy = true
	waitErr := q.raw.Read(func(fd uintptr) bool {
		n, err = readNow(fd, p)
		empty := errors.Is(err, unix.EAGAIN)
		q.busy = q.busy && !empty
		return !empty
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case n <= 0:
		return q.plain.Read(p) // It words the end of the stream, or the error.
	}
	return n, nil
}
