package wire

import "io"

// TryWriter returns a function that writes nothing, since any write may wait here.
func TryWriter(io.Writer) func([]byte) int { return func([]byte) int { return 0 } }

// QuickReader returns r.
func QuickReader(r io.Reader) io.Reader { return r }
