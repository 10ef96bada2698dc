package gateway

import "io"

// Windows has no write that is sure not to block, so everything is queued.
func nonBlockingWriter(io.Writer) func([]byte) int { return func([]byte) int { return 0 } }
