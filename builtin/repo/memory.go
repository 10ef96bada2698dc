package repo

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// garbageRoom is how much garbage may gather between collections.
const garbageRoom = 24 << 20

// limitGarbage keeps the heap near the size of what is in use. By default Go
// lets it grow to twice that, which with a large index doubles the process for
// nothing: filters hold no pointers, so collecting more often is cheap.
func limitGarbage(ctx context.Context) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for {
		metrics.Read(live)
		debug.SetGCPercent(int(min(max(100*garbageRoom/(live[0].Value.Uint64()+1), 10), 100)))
		if !nextCollection(ctx) {
			return
		}
	}
}

// nextCollection waits for the garbage collector to run, and reports false if ctx ends first.
func nextCollection(ctx context.Context) bool {
	collected := make(chan struct{})
	runtime.AddCleanup(new([32]byte), func(c chan struct{}) { close(c) }, collected)
	select {
	case <-collected:
		return true
	case <-ctx.Done():
		return false
	}
}
