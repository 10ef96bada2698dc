package main

import (
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

func standardStreams() (io.Reader, io.Writer) { return os.Stdin, os.Stdout }

// awaitHangUp waits until nothing can read stdout any more. Without it, a client
// that died during a call that never ends would leave its shim behind. Windows
// tells of a pipe's closing only to a write, which may be of no bytes.
func awaitHangUp() bool {
	for {
		time.Sleep(time.Second)
		var written uint32
		if err := windows.WriteFile(windows.Stdout, nil, &written, nil); err != nil {
			return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE)
		}
	}
}
