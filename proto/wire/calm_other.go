//go:build !linux

package wire

import "io"

// Calm returns conn. It has work to do only on Linux.
func Calm(conn io.ReadWriteCloser) io.ReadWriteCloser { return conn }
