package wire

import (
	"errors"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// Calm takes over a socket, and returns one that wakes its process only for
// input. If that cannot be done it returns conn.
//
// Go's poller also asks to hear when a socket can be written to, and Linux says
// so each time that the peer reads. That is a needless waking for every message.
// So the socket leaves that poller for an epoll of its own, which Go then polls.
func Calm(conn io.ReadWriteCloser) io.ReadWriteCloser {
	raw, fd := nonBlocking(conn), -1
	if raw == nil || raw.Control(func(old uintptr) { fd, _ = unix.FcntlInt(old, unix.F_DUPFD_CLOEXEC, 0) }) != nil || fd < 0 {
		return conn
	}
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil || errors.Join(
		unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN}),
		unix.SetNonblock(epoll, true),
	) != nil || unix.SetNonblock(fd, false) != nil {
		_, _ = unix.Close(fd), unix.Close(epoll)
		return conn
	}
	_ = conn.Close()
	s := &calmSocket{file: os.NewFile(uintptr(fd), "socket"), epoll: os.NewFile(uintptr(epoll), "epoll")}
	s.raw, _ = s.file.SyscallConn() // Only a nil file has none.
	s.polled, _ = s.epoll.SyscallConn()
	s.read = func(_ uintptr, p []byte, quick bool) (int, error) { return s.now(unix.SYS_RECVFROM, p, quick) }
	return s
}

type calmSocket struct {
	quickReader
	file, epoll *os.File
	raw         syscall.RawConn
}

// Write blocks a thread, where the socket's other calls ask not to wait.
func (s *calmSocket) Write(p []byte) (int, error) { return s.file.Write(p) }

func (s *calmSocket) tryWrite(p []byte) int {
	n, _ := s.now(unix.SYS_SENDTO, p, true)
	return n
}

func (s *calmSocket) now(call uintptr, p []byte, quick bool) (n int, err error) {
	// A closed socket moves nothing.
	_ = s.raw.Control(func(fd uintptr) { n, err = transfer(call, fd, p, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, quick) })
	return n, err
}

// Close also ends any call that is blocked on the socket.
func (s *calmSocket) Close() error {
	_ = s.raw.Control(func(fd uintptr) { _ = unix.Shutdown(int(fd), unix.SHUT_RDWR) })
	return errors.Join(s.epoll.Close(), s.file.Close())
}
