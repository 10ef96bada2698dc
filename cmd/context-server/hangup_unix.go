//go:build unix

package main

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// awaitHangUp waits until nothing can read stdout any more. Without it, a client
// that died during a call that never ends would leave its shim behind.
func awaitHangUp(stdout *os.File) bool {
	for {
		fds := []unix.PollFd{{Fd: int32(stdout.Fd()), Events: unix.POLLHUP}}
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return fds[0].Revents&(unix.POLLHUP|unix.POLLERR) != 0
		}
	}
}
