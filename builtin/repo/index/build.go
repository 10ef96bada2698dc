package index

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"contextd/builtin/repo/secret"
	"contextd/builtin/repo/sieve"
	"contextd/builtin/repo/text"
	"contextd/builtin/repo/tree"
)

// maxFileSize is the largest file that gets a filter. Larger ones are mostly
// logs and dumps, whose filters would be full, or out of date at once.
const maxFileSize = 64 << 20

// job is a file that wants a filter, as the catalog knew it.
type job struct {
	file    *file
	version uint32
}

// tally is the state of the filters.
type tally struct {
	files, declined int
	bytes           int // in filters
	jobs            []job
}

// survey finds the files that want a filter, and frees the filters that no
// file has any more. The caller holds the lock.
func (c *catalog) survey() tally {
	c.unfiltered.Store(false)
	t := tally{files: len(c.files)}
	c.bank.Retain(func(keep func(sieve.Slot) bool) {
		for _, f := range c.files {
			if keep(f.slot); f.declined {
				t.declined++
			} else if f.slot == sieve.Unknown && !f.link {
				t.jobs = append(t.jobs, job{f, f.version})
			}
		}
	})
	t.bytes = c.bank.Bytes()
	return t
}

// build is one pass over the files that want a filter.
type build struct {
	*background
	jobs  []job
	began time.Time
	next  atomic.Int64

	// Index.mu guards the rest.
	added               int // bytes of filters
	postponed, declined int // files
	full                bool
}

func (bg *background) build(t tally) *build {
	b := &build{background: bg, jobs: t.jobs, began: time.Now()}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 4, 1+len(t.jobs)/64) {
		workers.Go(b.work)
	}
	finished := make(chan struct{})
	go func() {
		workers.Wait()
		close(finished)
	}()
	progress := time.NewTicker(300 * time.Millisecond)
	defer progress.Stop()
	for {
		select {
		case <-finished:
			return b
		case <-progress.C:
			left := max(len(b.jobs)-int(b.next.Load()), 1)
			bg.report(fmt.Sprintf("indexing %d%%", 100*(t.files-left)/t.files))
		}
	}
}

func (b *build) work() {
	w, _ := b.workers.Get().(*worker)
	if w == nil {
		w = &worker{}
	}
	defer b.workers.Put(w)
	for full := false; b.ctx.Err() == nil; {
		i := int(b.next.Add(1)) - 1
		if i >= len(b.jobs) {
			return
		}
		var made outcome
		if !full {
			made = w.read(b, b.jobs[i].file.path)
		}
		full = b.install(b.jobs[i], made)
	}
}

// giveWay leaves the processors to searches, except for every third second,
// so that a client that never stops searching still gets its index.
func (b *build) giveWay() {
	for b.searches.Load() > 0 && b.ctx.Err() == nil && time.Since(b.began)%(3*time.Second) < 2*time.Second {
		time.Sleep(2 * time.Millisecond)
	}
}

// outcome is what reading a file gave. The zero outcome declines the file.
type outcome struct {
	filter           sieve.Filter
	info             tree.Info
	binary, tooFresh bool
}

type worker struct {
	reader  text.Reader
	builder sieve.Builder
}

func (w *worker) read(b *build, path string) outcome {
	// Filters are saved, and one would give away something of a secret's text.
	if secret.Shaped(path) {
		return outcome{}
	}
	now := time.Now()
	f, err := b.walker.Tree.Open(path)
	if err != nil {
		return outcome{}
	}
	defer f.Close()
	if f.Size > maxFileSize {
		return outcome{}
	}
	// This is git's rule for racy files. Because the stamp is older than a
	// clock tick, any write that the read below misses will change it.
	if f.SettlesAt(b.opts.Settle).After(now) {
		return outcome{tooFresh: true}
	}
	w.reader.Reset(f)
	for {
		b.giveWay()
		block, err := w.reader.Next()
		if err == nil {
			w.builder.Add(block.Data)
			if !block.Last {
				continue
			}
		}
		filter := w.builder.Finish()
		if err != nil {
			return outcome{binary: errors.Is(err, text.ErrBinary), info: f.Info}
		}
		return outcome{filter: filter, info: f.Info}
	}
}

// install gives a file its filter, unless it has changed since the survey. A
// change that is not yet known will take the filter away at the next refresh.
func (b *build) install(j job, made outcome) (full bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, f := b.catalog, j.file
	if c == nil {
		return true
	}
	if made.tooFresh || f.version != j.version {
		b.postponed++
		c.unfiltered.Store(true)
		return b.full
	}
	slot, stored := sieve.Skipped, made.binary
	if made.filter.Size > 0 {
		slot, stored = c.bank.Put(made.filter, b.opts.MaxBytes)
		b.full = b.full || !stored
	}
	if stored {
		c.observe(f, made.info)
		c.assign(f, slot)
		b.added += made.filter.Size
	} else {
		f.declined = true
		b.declined++
	}
	return b.full
}
