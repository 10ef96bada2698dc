package wire

import (
	"syscall"
	"unsafe"
)

func readNow(fd uintptr, p []byte) (int, error)  { return transfer(syscall.SYS_READ, fd, p) }
func writeNow(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p) }

// transfer goes round Go's scheduler. An ordinary system call wakes its monitor
// thread in case the call blocks. These cannot, and in a process that sleeps
// between messages the waking costs more than relaying the message does.
func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
