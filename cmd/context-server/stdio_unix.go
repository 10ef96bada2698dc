//go:build unix

package main

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"

	"contextd/proto/wire"
)

// standardStreams has Go's poller wait on a client's pipes, where otherwise a
// thread would. A terminal is left as it is, since the shell shares it.
func standardStreams() (io.Reader, io.Writer) {
	polled := func(file *os.File) io.ReadWriter {
		info, err := file.Stat()
		fd := file.Fd()
		if err != nil || info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0 || unix.SetNonblock(int(fd), true) != nil {
			return file
		}
		return wire.Quick(os.NewFile(fd, file.Name()))
	}
	return polled(os.Stdin), polled(os.Stdout)
}

// awaitHangUp waits until nothing can read stdout any more. Without it, a client
// that died during a call that never ends would leave its shim behind.
func awaitHangUp() bool {
	for {
		fds := []unix.PollFd{{Fd: int32(unix.Stdout), Events: unix.POLLHUP}}
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		}
	}
}
