package main

import (
	"bufio"
	"io"

	"contextd/proto/wire"
)

// lineWriter writes a small line and its end in one call, and a large one uncopied.
type lineWriter struct {
	to    io.Writer
	try   func([]byte) int
	lines *bufio.Writer
}

func newLineWriter(to io.Writer) *lineWriter {
	w := &lineWriter{to: to, try: wire.TryWriter(to)}
	w.lines = bufio.NewWriter(w)
	return w
}

func (w *lineWriter) write(line []byte) error {
	_, _ = w.lines.Write(line) // Flush reports the error
	_ = w.lines.WriteByte('\n')
	return w.lines.Flush()
}

// Write takes what the buffer passes on.
func (w *lineWriter) Write(p []byte) (int, error) {
	n := w.try(p)
	if n == len(p) {
		return n, nil
	}
	rest, err := w.to.Write(p[n:])
	return n + rest, err
}
