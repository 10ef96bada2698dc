package wire

import (
	"errors"
	"io"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Quick returns a stream that reads and writes small messages without telling
// Go's scheduler, or stream itself unless that is a non-blocking file or socket.
//
// An ordinary system call wakes the runtime's monitor thread, in case the call
// blocks. These cannot block, and in a process that sleeps between messages that
// waking costs more than relaying the message does.
func Quick(stream io.ReadWriter) io.ReadWriter {
	conn, ok := stream.(syscall.Conn)
	if !ok {
		return stream
	}
	raw, err := conn.SyscallConn()
	var flags int
	if err != nil || raw.Control(func(fd uintptr) { flags, _ = unix.FcntlInt(fd, unix.F_GETFL, 0) }) != nil || flags&unix.O_NONBLOCK == 0 {
		return stream
	}
	return &quick{stream: stream, raw: raw}
}

func QuickReader(r io.Reader) io.Reader {
	if rw, ok := r.(io.ReadWriter); ok {
		return Quick(rw)
	}
	return r
}

type quick struct {
	stream io.ReadWriter
	raw    syscall.RawConn
	// busy is set when the last read did not have to wait.
	busy bool
}

func (q *quick) Read(p []byte) (n int, err error) {
	// The monitor also preempts goroutines, so sustained work must wake it.
	if q.busy || len(p) > smallBuffer || len(p) == 0 {
		q.busy = false
		return q.stream.Read(p)
	}
	q.busy = true
	waitErr := q.raw.Read(func(fd uintptr) bool {
		n, err = transfer(unix.SYS_READ, fd, p)
		empty := errors.Is(err, unix.EAGAIN)
		q.busy = q.busy && !empty
		return !empty
	})
	switch {
	case waitErr != nil:
		return 0, waitErr
	case n == 0 && err == nil:
		return 0, io.EOF
	}
	return n, err
}

func (q *quick) Write(p []byte) (n int, err error) {
	if 0 < len(p) && len(p) <= smallBuffer {
		// An error writes nothing, and is met again below.
		_ = q.raw.Write(func(fd uintptr) bool {
			n, _ = WriteNow(fd, p)
			return true
		})
		if n == len(p) {
			return n, nil
		}
	}
	rest, err := q.stream.Write(p[n:])
	return n + rest, err
}

func WriteNow(fd uintptr, p []byte) (int, error) { return transfer(unix.SYS_WRITE, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
