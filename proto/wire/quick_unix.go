//go:build unix

package wire

import (
	"cmp"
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
	calm, _ := w.(interface{ tryWrite([]byte) int })
	return func(p []byte) (n int) {
		switch {
		case len(p) == 0 || len(p) > smallBuffer:
		case calm != nil:
			n = calm.tryWrite(p)
		case raw != nil:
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
		return &quickReader{polled: raw, read: readNow}
	}
	return r
}

type quickReader struct {
	// polled becomes readable when read has something to take.
	polled syscall.RawConn
	read   func(polled uintptr, p []byte, quick bool) (int, error)
	// busy is set when the last read did not have to wait.
	busy bool
}

func (q *quickReader) Read(p []byte) (n int, err error) {
	if len(p) == 0 {
		return 0, nil
	}
	waited := false
	waitErr := q.polled.Read(func(fd uintptr) bool {
		// Sustained work must wake the runtime's monitor, which is what preempts it.
		n, err = q.read(fd, p, !q.busy && len(p) <= smallBuffer)
		empty := errors.Is(err, unix.EAGAIN)
		waited = waited || empty
		q.busy = !waited
		return !empty
	})
	if n <= 0 {
		return 0, cmp.Or(waitErr, err, io.EOF)
	}
	return n, nil
}
