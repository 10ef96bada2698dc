package supervisor

import (
	"errors"
	"slices"
	"time"

	"contextd/proto"
)

// maxIdleVariants bounds the instances of one server and project that are kept
// for clients that have left, each with its own environment or roots.
const maxIdleVariants = 4

var errIdle = errors.New("no client needs it")

// tidy retires the instances that no client needs, and sets the timer for the
// next one. It follows every change of placement, so nothing has to poll.
func (s *Supervisor) tidy() {
	if s.closed {
		return
	}
	type family struct{ name, project, root string }
	families := map[family][]*instance{}
	for _, in := range s.instances {
		if l := in.launch.Load(); !in.isRetired() {
			key := family{in.name, l.entry.Project, l.root}
			families[key] = append(families[key], in)
		}
	}
	var next time.Time
	for _, members := range families {
		for in, expiry := range s.expiries(members, time.Now()) {
			if !expiry.After(time.Now()) {
				in.retire(errIdle)
			} else if next.IsZero() || expiry.Before(next) {
				next = expiry
			}
		}
	}
	if s.tidyTimer != nil {
		s.tidyTimer.Stop()
	}
	if !next.IsZero() {
		s.tidyTimer = time.AfterFunc(time.Until(next), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.tidy()
		})
	}
	s.options.Changed()
}

// expiries says when each of one server's instances in one project is to go.
// Those that stay are left out.
func (s *Supervisor) expiries(members []*instance, now time.Time) map[*instance]time.Time {
	var idle []*instance
	inUse := false
	for _, in := range members {
		wanted := len(in.holders) > 0 || in.isSpareFor(members)
		if wanted || in.wanted {
			in.lastWanted = now
		}
		in.wanted = wanted
		if !wanted {
			idle = append(idle, in)
		}
		inUse = inUse || wanted && in.served
	}
	slices.SortStableFunc(idle, func(a, b *instance) int { return b.lastWanted.Compare(a.lastWanted) })

	expiries := map[*instance]time.Time{}
	kept := 0
	for _, in := range idle {
		l := in.launch.Load()
		// While the workbench is off, it runs only for a client that has named it.
		private := in.owner != nil || in.pinned && in.roots.isPrivate() || in.name == proto.WorkbenchServer && !s.config.Workbench.Enabled
		// Such as one started with the daemon, whose clients all resolve otherwise.
		superseded := (inUse || kept > 0) && (!in.served || in.now().failing || l.Scope == proto.ScopeClient)
		if !in.started || private || superseded || kept == maxIdleVariants {
			expiries[in] = now
			continue
		}
		if kept++; kept > 1 || inUse || l.Scope != proto.ScopeShared && !s.staysWarm(l.root) {
			expiries[in] = in.lastWanted.Add(l.entry.IdleTimeout)
		}
	}
	return expiries
}

// isSpareFor reports whether in waits to follow an instance that a client owns.
func (in *instance) isSpareFor(members []*instance) bool {
	return in.started && in.owner == nil && slices.ContainsFunc(members, func(other *instance) bool {
		return other.owner != nil && len(other.holders) > 0 && other.launch.Load().key == in.launch.Load().key &&
			rootsOf(other.owner.lease.client).key == in.roots.key
	})
}

// staysWarm reports whether a project without clients is the one used last.
func (s *Supervisor) staysWarm(root string) bool {
	for l := range s.leases {
		if l.wantsWarm() && l.client.Root != "" && l.client.Root != root {
			return false
		}
	}
	return root == s.lastRoot
}
