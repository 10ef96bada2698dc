package gateway

import (
	"context"
	"slices"
	"time"

	"contextd/proto/wire"
)

// firstListWait is how long a client's first list waits for
// servers never seen before. Many clients list once and ignore list_changed.
const firstListWait = 10 * time.Second

// list answers a list request from the catalogues, in one page.
func (s *Session) list(r *request, l list) {
	t := s.table()
	// A running server is asked itself, page by page. Not so for tools, some of
	// which may be disabled or unusable.
	if t.only != nil && l != toolList && (t.only.Ready() != nil || r.params.Get("cursor") != nil) {
		s.noteSeen(t, true, l)
		s.forward(r, route{server: t.only}, r.params)
		return
	}
	if wire.String(r.params.Get("cursor")) != "" {
		r.fail(wire.Errorf(wire.CodeInvalidParams, "the cursor is not one that %s has given", r.method))
		return
	}
	go func() {
		if t.only != nil {
			catalog, err := t.only.Catalog(r.ctx)
			if err != nil {
				r.fail(cannotStart(t.only, err))
				return
			}
			if !catalog.offers(l.spec().capability) {
				r.fail(wire.Errorf(wire.CodeMethodNotFound, "the server %q has no %s", s.view.Server, l.spec().capability))
				return
			}
		}
		s.awaitLists(r.ctx, t, l)
		t := s.table()
		s.noteSeen(t, true, l)
		r.reply(object(l.spec().field, wire.Array(t.definitions(l, r.modern))))
	}()
}

// awaitLists waits until the table is as complete and fresh as it can soon be.
func (s *Session) awaitLists(ctx context.Context, t *table, l list) {
	first, cancel := context.WithDeadline(ctx, s.firstListDeadline())
	defer cancel()
	fresh, cancel := context.WithTimeout(ctx, sideListWait)
	defer cancel()
	t.each(func(m member) {
		u := m.server.Ready()
		if u == nil {
			_, _ = m.server.Catalog(first) // a server that fails is left out, and the status says why
			return
		}
		// A server that promises no word of changes has to be asked each time.
		if l != toolList && !u.Catalog().offers(l.spec().capability, "listChanged") && !u.Busy() {
			u.refetch(l, false)
		}
		u.awaitFresh(fresh, l)
	})
	s.dirty.Store(true)
}

// firstListDeadline makes a hung server cost a client its ten seconds once, and
// not with each list. Later lists still give a new server a moment.
func (s *Session) firstListDeadline() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.firstList.IsZero() {
		s.firstList = time.Now()
	}
	if deadline := s.firstList.Add(firstListWait); time.Until(deadline) > time.Second {
		return deadline
	}
	return time.Now().Add(time.Second)
}

func (t *table) definitions(l list, modern bool) [][]byte {
	var definitions [][]byte
	for _, to := range t.lists[l] {
		if !to.disabled && (l != toolList || !t.compact || staysInCompactView(to)) {
			definitions = append(definitions, to.listedDefinition(l, modern, t.only == nil))
		}
	}
	if l == toolList && t.compact {
		definitions = append(definitions, compactTools(t)...)
	}
	return definitions
}

// listedDefinition is the server's definition under its listed name, less what
// would make a strict client reject the list that it is in.
func (to route) listedDefinition(l list, modern, merged bool) []byte {
	o := wire.Members(to.definition)
	size := len(o)
	if schema := o.Get("outputSchema"); !modern && schema != nil && wire.String(wire.Get(schema, "type")) != "object" {
		o = o.Without("outputSchema")
	}
	if merged {
		o = slices.DeleteFunc(o, func(m wire.Member) bool { return string(m.Value) == "null" })
	}
	if to.listed == to.own && len(o) == size {
		return to.definition
	}
	return o.With(l.spec().key, wire.Quote(to.listed)).Bytes()
}
