package index

import (
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"contextd/builtin/repo/sieve"
)

const (
	// tick is how often events are taken in while nobody searches.
	tick = 2 * time.Second
	// A slow sweep finds what raises no event. It takes at most a 200th of the time.
	minSweepGap, sweepShare = 30 * time.Second, 200
	// Filters are saved when this share of them is new, and not too often.
	saveShare, minSaveGap = 20, time.Minute
)

// background is the state of the goroutine that keeps the index up.
type background struct {
	*Index
	store   *store // nil if nothing is saved
	saveErr error
	workers sync.Pool

	files               int // at the last survey
	unsaved, total      int // bytes of filters
	nextSave, nextSweep time.Time
	status              string
}

func (ix *Index) run() {
	defer close(ix.done)
	bg := &background{Index: ix, store: newStore(ix.opts.CacheDir, ix.walker.Tree.Path()), nextSweep: time.Now().Add(minSweepGap)}
	bg.load()
	if bg.store != nil {
		bg.store.prune()
	}
	for ix.ctx.Err() == nil {
		wake, pause := ix.wake, tick
		if busy := bg.step(); busy {
			wake, pause = nil, ix.opts.Settle
		}
		select {
		case <-ix.ctx.Done():
		case <-wake:
		case <-time.After(pause):
		}
	}
	bg.save()
	ix.mu.Lock()
	defer ix.mu.Unlock()
	if ix.catalog != nil {
		ix.catalog.stopWatching()
	}
}

// load lists the tree while it reads the saved filters, and keeps those that still fit their file.
func (bg *background) load() {
	defer close(bg.loaded)
	bg.report("listing files")
	var saved snapshot
	var reading sync.WaitGroup
	if bg.store != nil {
		reading.Go(func() { saved = bg.store.load(bg.opts.MaxBytes) })
	}
	bg.mu.Lock()
	defer bg.mu.Unlock()
	bg.catalog = newCatalog(bg.walker, bg.opts)
	err := bg.refresh(true)
	reading.Wait()
	if err != nil {
		return // the next step meets it again, and reports it
	}
	if saved.bank != nil {
		bg.catalog.bank = saved.bank
	}
	records := saved.records
	for _, f := range bg.catalog.files {
		for len(records) > 0 && records[0].path < f.path {
			records = records[1:]
		}
		if len(records) > 0 && records[0].path == f.path && records[0].stamp == f.stamp && !f.link {
			bg.catalog.assign(f, records[0].slot)
		}
	}
	bg.catalog.unfiltered.Store(true)
}

// step does the work that is due, and reports whether more will be shortly.
func (bg *background) step() (busy bool) {
	t, changed, err := bg.look()
	switch {
	case bg.ctx.Err() != nil:
		return false
	case errors.Is(err, errTooLarge):
		if bg.report(count("not indexed: over %d files, so searches scan", bg.opts.MaxEntries)) {
			debug.FreeOSMemory()
		}
		return false
	case err != nil:
		bg.report(fmt.Sprintf("not indexed: %v", err))
		return false
	}
	if changed {
		bg.total = t.bytes
	}
	if busy = len(t.jobs) > 0; busy {
		b := bg.build(t)
		bg.total, bg.unsaved, t.declined = bg.total+b.added, bg.unsaved+b.added, t.declined+b.declined
		// A few files that are always changing do not keep it from being ready.
		if b.postponed > t.files/100 || bg.ctx.Err() != nil {
			return true
		}
	}
	if time.Now().After(bg.nextSave) {
		bg.save()
	}
	if changed {
		status := count("index ready: %d files", t.files)
		if t.files == 1 {
			status = "index ready: 1 file"
		}
		if t.declined > t.files/100 && bg.total > bg.opts.MaxBytes-sieve.MaxFilter {
			status += count(", of which %d are over its memory cap and are scanned", t.declined)
		}
		if bg.saveErr != nil {
			status += fmt.Sprintf(" (not saved: %v)", bg.saveErr)
		}
		bg.report(status)
	}
	return busy
}

// look takes in what has happened, and surveys the files if any may want a filter.
func (bg *background) look() (t tally, changed bool, err error) {
	bg.mu.Lock()
	defer bg.mu.Unlock()
	c := bg.catalog
	if c == nil {
		return t, false, errTooLarge
	}
	c.takeEvents()
	began := time.Now()
	// Without a watcher each query sweeps, and nothing is gained by more.
	sweep := c.watcher != nil && began.After(bg.nextSweep)
	if sweep || c.lost || c.root.need > needNothing || c.root.below {
		if err := bg.refresh(sweep); err != nil {
			return t, false, err
		}
	}
	if sweep {
		bg.nextSweep = time.Now().Add(max(minSweepGap, sweepShare*time.Since(began)))
	}
	if !c.unfiltered.Load() && len(c.files) == bg.files {
		return t, false, nil
	}
	bg.files = len(c.files)
	return c.survey(), true, nil
}

func (bg *background) save() {
	if bg.store == nil || bg.unsaved == 0 || bg.unsaved < bg.total/saveShare {
		return
	}
	bg.mu.Lock()
	if bg.catalog == nil {
		bg.mu.Unlock()
		return
	}
	saved := snapshot{bank: bg.catalog.bank, records: make([]record, 0, len(bg.catalog.files))}
	for _, f := range bg.catalog.files {
		if f.slot != sieve.Unknown {
			saved.records = append(saved.records, record{f.path, f.stamp, f.slot})
		}
	}
	bg.mu.Unlock()
	bg.nextSave = time.Now().Add(minSaveGap)
	if bg.saveErr = bg.store.save(saved); bg.saveErr == nil {
		bg.unsaved = 0
	}
}

// report passes a status on if it is new, and says whether it was.
func (bg *background) report(status string) bool {
	if status == bg.status {
		return false
	}
	bg.status = status
	bg.opts.Report(status)
	return true
}

func count(format string, n int) string {
	return message.NewPrinter(language.English).Sprintf(format, n)
}
