package gateway

import (
	"context"
	"errors"
	"fmt"
	"time"

	"contextd/proto/wire"
)

const (
	// maxPages ends a list whose cursors never do.
	maxPages = 1000
	// sideListWait is how long a start waits for lists other than the tools.
	sideListWait = 2 * time.Second
	listTimeout  = time.Minute
)

// listState keeps the catalogue in step with the server. Upstream.mu guards it.
type listState struct {
	// live is set once the handshake is over and lists may be fetched.
	live  bool
	stale [listCount]bool
	// fetching is non-nil during a fetch, and is closed when the list is fresh.
	fetching [listCount]chan struct{}
	errs     [listCount]error
	// connected is set once Connect has returned, and changes are news.
	connected bool
	announced [listCount]int
}

func (u *Upstream) editCatalog(edit func(Catalog) *Catalog) *Catalog {
	u.mu.Lock()
	before := u.Catalog()
	after := edit(*before)
	u.catalog.Store(after)
	news := u.lists.connected && (before.Digests != after.Digests || before.announced != after.announced || before.AsksRoots != after.AsksRoots)
	u.mu.Unlock()
	if news && u.opts.CatalogChanged != nil {
		u.opts.CatalogChanged()
	}
	return after
}

func (u *Upstream) loadLists(ctx context.Context) error {
	u.mu.Lock()
	u.lists.live = true
	u.mu.Unlock()
	u.refetchAll()
	if !u.awaitFresh(ctx, toolList) {
		return fmt.Errorf("no answer to tools/list: %w", context.Cause(ctx))
	}
	ctx, cancel := context.WithTimeout(ctx, sideListWait)
	defer cancel()
	for l := range listCount {
		u.awaitFresh(ctx, l)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.lists.connected = true
	if err := u.Err(); err != nil {
		return err
	}
	return u.lists.errs[toolList]
}

func (u *Upstream) refetchAll() {
	for l := range listCount {
		u.refetch(l, false)
	}
}

// refetch has a list read again. announced says that the server asked for it.
func (u *Upstream) refetch(l list, announced bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if !u.lists.live || !u.Catalog().offers(l.spec().capability) {
		return
	}
	u.lists.stale[l] = true
	if announced && u.lists.connected {
		u.lists.announced[l]++
	}
	if u.lists.fetching[l] == nil {
		u.lists.fetching[l] = make(chan struct{})
		go u.fetchWhileStale(l)
	}
}

func (u *Upstream) fetchWhileStale(l list) {
	for round := 0; ; round++ {
		u.mu.Lock()
		stale, announced := u.lists.stale[l], u.lists.announced[l]
		u.lists.stale[l] = false
		// A server that announces a change with every answer is never fresh.
		// Those who wait get what there is, and it is asked less often.
		restless := round > 0 && round%3 == 0
		if !stale || restless {
			close(u.lists.fetching[l])
			u.lists.fetching[l] = make(chan struct{})
		}
		if !stale {
			u.lists.fetching[l] = nil
			u.mu.Unlock()
			return
		}
		u.mu.Unlock()
		if restless {
			select {
			case <-time.After(250 * time.Millisecond):
			case <-u.Done():
			}
		}

		definitions, err := u.fetch(l)
		if err == nil {
			items, digest, withheld := usable(l, definitions)
			u.editCatalog(func(c Catalog) *Catalog {
				*c.items(l), c.Digests[l], c.announced[l] = items, digest, announced
				if l == toolList {
					c.Withheld = withheld
				}
				return &c
			})
		} else if u.Err() == nil {
			u.stray([]byte(err.Error()))
		}
		u.mu.Lock()
		u.lists.errs[l] = err
		u.mu.Unlock()
	}
}

func (u *Upstream) fetch(l list) ([][]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
	defer cancel()
	var definitions [][]byte
	var params wire.Object
	seen, size := map[string]bool{}, 0
	for len(seen) < maxPages && size < wire.MaxBytes {
		result, err := u.request(ctx, l.spec().method, params)
		if wireErr := new(wire.Error); errors.As(err, &wireErr) && wireErr.Code == wire.CodeMethodNotFound {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s failed: %w", l.spec().method, err)
		}
		page := wire.Members(result)
		definitions, size = append(definitions, wire.Elements(page.Get(l.spec().field))...), size+len(result)
		cursor := wire.String(page.Get("nextCursor"))
		if cursor == "" || seen[cursor] {
			break
		}
		seen[cursor], params = true, object("cursor", page.Get("nextCursor"))
	}
	return definitions, nil
}

// awaitFresh waits for a fetch in progress, so that a client that lists after
// a change sees it. It reports false if ctx ended first.
func (u *Upstream) awaitFresh(ctx context.Context, l list) bool {
	u.mu.Lock()
	fetching := u.lists.fetching[l]
	u.mu.Unlock()
	if fetching == nil {
		return true
	}
	select {
	case <-fetching:
		return true
	case <-ctx.Done():
		return false
	}
}
