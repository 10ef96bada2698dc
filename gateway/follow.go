package gateway

import (
	"maps"
	"slices"

	"contextd/proto/wire"
)

// follow keeps a session in step with its servers for as long as it lives: it
// announces changed lists, and carries its log level and subscriptions over to
// a server that has restarted.
func (s *Session) follow() {
	defer close(s.followed)
	attached := map[*Upstream]bool{}
	for {
		select {
		case <-s.wake:
		case <-s.ctx.Done():
			for u := range attached {
				u.attach(s, false)
			}
			s.unsubscribe(func(subscriptionKey) bool { return true })
			return
		}
		t := s.table()
		s.announce(t)

		ready := map[*Upstream]bool{}
		for _, m := range t.members {
			u := m.server.Ready()
			if u == nil || s.transport == "" {
				continue
			}
			if ready[u] = true; !attached[u] {
				u.attach(s, true)
				if s.logLevel() != "" {
					go u.makeVerbose(s.ctx)
				}
			}
			s.renewSubscriptions(m.info.Name, u)
		}
		for u := range attached {
			if !ready[u] {
				u.attach(s, false)
			}
		}
		attached = ready
	}
}

// noteSeen records the lists as the client now knows them; unless it has just
// been sent them, only if there is no record yet. Before that, a server's
// arrival is no news to it.
func (s *Session) noteSeen(t *table, sent bool, lists ...list) {
	s.mu.Lock()
	for _, l := range lists {
		if _, known := s.seen[l]; sent || !known {
			s.seen[l] = t.digests[l]
		}
	}
	s.mu.Unlock()
	if sent {
		signal(s.wake) // the table may have changed since t
	}
}

func (s *Session) announce(t *table) {
	var changed []list
	s.mu.Lock()
	for l, digest := range s.seen {
		if digest != t.digests[l] {
			s.seen[l] = t.digests[l]
			changed = append(changed, min(l, resourceList)) // templates have no notification of their own
		}
	}
	modern, listeners := s.revision == modernRevision, slices.Collect(maps.Keys(s.listeners))
	s.mu.Unlock()
	slices.Sort(changed)
	for _, l := range slices.Compact(changed) {
		if !modern {
			s.out.send(wire.Request(nil, l.changedMethod(), nil))
		}
		for _, r := range listeners {
			if r.listensTo(l) {
				r.out.send(r.subscribed(l.changedMethod(), nil))
			}
		}
	}
}
