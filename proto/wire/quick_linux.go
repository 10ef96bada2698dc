package wire

import (
	"syscall"
	"unsafe"
)

func readNow(fd uintptr, p []byte, quick bool) (int, error) {
	return transfer(syscall.SYS_READ, fd, p, 0, quick)
}

func writeNow(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p, 0, true) }

// transfer makes a call that cannot block. If quick, it goes round Go's scheduler,
// which would wake its monitor thread in case the call did. In a process that sleeps
// between messages, that waking costs more than relaying the message does.
func transfer(call, fd uintptr, p []byte, flags uintptr, quick bool) (int, error) {
	var n uintptr
	var errno syscall.Errno
	if quick {
		n, _, errno = syscall.RawSyscall6(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	} else {
		n, _, errno = syscall.Syscall6(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	}
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
