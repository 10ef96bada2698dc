package tree

import (
	"errors"

	"golang.org/x/sys/unix"
)

// openBeneath has the kernel check the whole path in one call.
func openBeneath(dir int, real string, flags int) (int, error) {
	how := unix.OpenHow{Flags: uint64(flags), Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(dir, real, &how)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) { // before Linux 5.6, or in a sandbox
		return openStepwise(dir, real, flags)
	}
	return fd, err
}
