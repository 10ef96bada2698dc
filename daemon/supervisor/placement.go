package supervisor

import (
	"errors"
	"time"

	"contextd/gateway"
	"contextd/proto"
)

// failureMemory is how long after a server has failed new clients leave it be.
const failureMemory = time.Minute

var (
	errRemoved = errors.New("it was removed from the config, or disabled")
	errChanged = errors.New("its config has changed")
)

// placement says whom an instance serves. Supervisor.mu guards it.
type placement struct {
	holders map[*binding]bool
	// owner is the one client of a client-scoped instance. Until it has one, the
	// instance is the spare of all its holders, and the first to call takes it.
	owner *binding
	// roots are those that it has been told if pinned, else its first client's.
	roots  rootSet
	pinned bool
	// started is set once it has been ordered to start, and served once a client
	// has settled on it.
	started, served bool
	// wanted is as of the last tidy, and lastWanted when that ceased.
	wanted     bool
	lastWanted time.Time
}

// fits reports whether sharing an instance cannot change a client's answers.
func (s *Supervisor) fits(in *instance, b *binding) bool {
	l := b.launch.Load()
	switch {
	case in.isRetired() || in.launch.Load().key != l.key:
		return false
	case in.owner != nil && in.owner != b:
		return false
	case !l.offersRoots() || l.client.Survey:
		return true
	case in.pinned || in.owner == nil && s.cache.traits(l.entryKey).AsksRoots:
		return in.roots.key == rootsOf(l.client).key
	}
	return true
}

// place puts a binding on an instance that fits it, which may be a new one.
func (s *Supervisor) place(b *binding) {
	l := b.launch.Load()
	if l.entry.Disabled || s.closed {
		b.moveTo(nil)
		return
	}
	in := b.instance.Load()
	if in == nil || !s.fits(in, b) {
		in = s.fitting(b)
		b.moveTo(in)
	}
	if l.entry.Dev {
		in.owner = b
	}
	var callable *instance
	if in.owner == b || l.Scope != proto.ScopeClient {
		callable = in
	}
	b.callable.Store(callable)
	if b.lease.wantsWarm() {
		in.served = true
		// Which process such a client needs is not known before its first call.
		if undecided := l.client.RootsOnRequest && l.offersRoots() && s.cache.traits(l.entryKey).AsksRoots; !undecided {
			in.warm(l)
		}
	}
}

func (s *Supervisor) fitting(b *binding) *instance {
	var best *instance
	for _, in := range s.instances {
		if s.fits(in, b) && (best == nil || in.started && !best.started) {
			best = in
		}
	}
	if best == nil {
		best = s.newInstance(b.launch.Load())
	}
	return best
}

func (b *binding) moveTo(in *instance) {
	old := b.instance.Load()
	if old == in {
		return
	}
	b.callable.Store(nil)
	b.instance.Store(in)
	if old != nil {
		delete(old.holders, b)
	}
	if in != nil {
		in.holders[b] = true
	}
	b.lease.changed()
}

// start orders a start. Unless it is running, the instance takes the launch of
// the client that asks, whose PATH or display may be the one that works.
func (in *instance) start(l *launch) (ticket uint64) {
	if sn := in.now(); !in.started || sn.failing || sn.state == proto.Stopped {
		in.launch.Store(l)
	}
	in.started = true
	return in.send(order{kind: orderStart})
}

// warm starts a server ahead of its first call, unless a person has stopped it.
func (in *instance) warm(l *launch) {
	sn := in.now()
	if !l.entry.Lazy && (!in.started || sn.state == proto.Failed && time.Since(sn.since) > failureMemory) {
		in.start(l)
	}
}

// claim prepares an instance for a client's call. A spare becomes that client's
// own, and a new spare takes its place.
func (s *Supervisor) claim(in *instance, b *binding) {
	in.called.Store(true)
	l := b.launch.Load()
	if l.Scope != proto.ScopeClient || in.owner != nil {
		return
	}
	in.owner = b
	for holder := range in.holders {
		s.place(holder)
	}
	b.lease.changed()
	if l.err == nil && !in.now().failing {
		s.keepWarm(l)
	}
}

// keepWarm starts an instance of a launch for no client in particular.
func (s *Supervisor) keepWarm(l *launch) *instance {
	nobody := &binding{}
	nobody.launch.Store(l)
	in := s.fitting(nobody)
	in.warm(l)
	return in
}

// predecessors returns a channel for each process that in replaces, which is
// closed when that is gone.
func (s *Supervisor) predecessors(in *instance) (gone []<-chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := in.launch.Load()
	for _, other := range s.instances {
		if other != in && other.isRetired() && other.name == in.name && other.launch.Load().root == l.root && l.Scope != proto.ScopeClient {
			gone = append(gone, other.done)
		}
	}
	// A write that an earlier daemon's server is still making would undo ours.
	if l.MaxConcurrent == 1 && l.kind == proto.KindStdio {
		gone = append(gone, s.swept)
	}
	return gone
}

// announce tells an instance's clients, and the status, that it has changed.
func (s *Supervisor) announce(in *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for holder := range in.holders {
		holder.lease.changed()
	}
	s.options.Changed()
}

// learn caches a catalogue. If its tools call for another scope, the instance
// is replaced.
func (s *Supervisor) learn(in *instance, catalog *gateway.Catalog) {
	l := in.launch.Load()
	names := make([]string, len(catalog.Tools))
	for i, tool := range catalog.Tools {
		names[i] = tool.Name
	}
	news := s.cache.learn(l, traits{Tools: tellingTools(names)})
	s.mu.Lock()
	roots := in.roots
	s.mu.Unlock()
	s.cache.storeCatalog(l, roots, catalog)
	if news {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.resolveAgain()
	}
}

// resolveAgain follows a change of the config, the login shell or what is known
// about a server. Instances whose launch is still the same are left running.
func (s *Supervisor) resolveAgain() {
	if s.closed {
		return
	}
	before := append([]*instance(nil), s.instances...)
	for l := range s.leases {
		l.resolve()
		l.changed()
	}
	for _, in := range before {
		if !in.isRetired() {
			s.renew(in)
		}
	}
	s.startShared()
	s.tidy()
}

// renew updates an instance's launch, or replaces the instance if it must.
func (s *Supervisor) renew(in *instance) {
	old := in.launch.Load()
	next := s.resolveNamed(in.name, old.client)
	if next != nil && next.key == old.key {
		in.launch.Store(next)
		return
	}
	// Whoever still holds it has just been found to fit it.
	for holder := range in.holders {
		in.launch.Store(holder.launch.Load())
		return
	}
	if next == nil {
		in.retire(errRemoved)
		return
	}
	in.retire(errChanged)
	if in.now().state != proto.Stopped && in.owner == nil && !next.entry.Dev {
		if successor := s.keepWarm(next); len(successor.holders) == 0 && !in.wanted {
			successor.served, successor.lastWanted = in.served, in.lastWanted
		}
	}
}

// startShared starts each shared server that has no instance and is not lazy.
func (s *Supervisor) startShared() {
	for _, entry := range s.config.ServersFor("") {
		if entry.Disabled || entry.Lazy || len(s.named(entry.Name)) > 0 {
			continue
		}
		if l := s.resolve(entry, gateway.Client{}, s.loginEnv); l.Scope == proto.ScopeShared {
			s.keepWarm(l)
		}
	}
}

// named returns a server's instances, but for the retired ones.
func (s *Supervisor) named(name string) (found []*instance) {
	for _, in := range s.instances {
		if in.name == name && !in.isRetired() {
			found = append(found, in)
		}
	}
	return found
}
