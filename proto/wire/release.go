package wire

import (
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"
)

// The heap is the whole process's, so these are too.
var (
	garbage atomic.Int64
	release = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Hour, debug.FreeOSMemory) })
)

// ReleaseSoon notes a message, and returns the memory of large or many messages
// to the system once they stop coming. An idle Go program would hold it for minutes.
func ReleaseSoon(size int) {
	const quiet, worthwhile, bookkeeping = time.Second, 256 << 10, 512
	if garbage.Add(int64(size+bookkeeping)) >= worthwhile {
		garbage.Store(0)
		release().Reset(quiet)
	}
}
