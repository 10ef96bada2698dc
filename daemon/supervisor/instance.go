package supervisor

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"contextd/gateway"
	"contextd/proto"
)

// instance is one server process, or one remote connection, across its
// restarts. Its goroutine alone changes its state: others send it orders and
// read its snapshots.
type instance struct {
	supervisor *Supervisor
	id, name   string
	log        *serverLog
	// launch is what the next start uses. Its key never changes.
	launch   atomic.Pointer[launch]
	snapshot atomic.Pointer[snapshot]
	activity atomic.Pointer[string]
	// called is set once some client has needed more than its lists.
	called atomic.Bool

	mailMu  sync.Mutex
	mail    []order
	tickets uint64
	wake    chan struct{}
	// listsChanged tells the goroutine that the cached catalogue is out of date.
	listsChanged chan struct{}
	// retired is closed when it takes no more clients, and done once its tree is
	// gone as well.
	retired, done chan struct{}

	// Supervisor.mu guards the placement.
	placement
}

// snapshot is an instance's state at one moment. It is never modified.
type snapshot struct {
	state proto.State
	since time.Time
	// upstream is set when ready, and process while a local program runs.
	upstream *gateway.Upstream
	process  *process
	// catalog is the last one seen, or read from the cache.
	catalog  *gateway.Catalog
	restarts int
	// failure is the latest. failing says that it has not been ready since.
	failure *failure
	failing bool
	// obeyed is the ticket of the last order that this state accounts for.
	obeyed uint64
	// outdated is closed when there is a newer snapshot.
	outdated chan struct{}
}

type orderKind int

const (
	// orderStart starts it unless it is running, or about to by itself.
	orderStart orderKind = iota
	orderRestart
	orderStop
	// orderRetire stops it for good.
	orderRetire
)

type order struct {
	kind orderKind
	// cause is what the calls that it cuts short are told.
	cause  error
	ticket uint64
}

var errRetired = errors.New("the instance was replaced")

// newInstance adds a stopped instance.
func (s *Supervisor) newInstance(l *launch) *instance {
	s.lastID++
	in := &instance{
		supervisor: s, id: "s" + strconv.Itoa(s.lastID), name: l.entry.Name, log: s.logs.of(l.entry.Name),
		wake: make(chan struct{}, 1), listsChanged: make(chan struct{}, 1),
		retired: make(chan struct{}), done: make(chan struct{}),
		placement: placement{holders: map[*binding]bool{}, roots: rootsOf(l.client), lastWanted: time.Now()},
	}
	in.launch.Store(l)
	first := &snapshot{state: proto.Stopped, since: time.Now(), catalog: s.cache.catalog(l, in.roots), outdated: make(chan struct{})}
	if l.err != nil {
		first.state, first.failure, first.failing = proto.Failed, &failure{what: l.err.Error()}, true
	}
	in.snapshot.Store(first)
	s.instances = append(s.instances, in)
	s.running.Go((&lifecycle{instance: in, next: *first, shown: first.catalog}).run)
	return in
}

func (in *instance) now() *snapshot { return in.snapshot.Load() }

// live returns the connection if it can take a call, else nil.
func (sn *snapshot) live() *gateway.Upstream {
	if sn.upstream == nil || isClosed(sn.upstream.Done()) {
		return nil
	}
	return sn.upstream
}

func (sn *snapshot) known() *gateway.Catalog {
	if sn.upstream != nil {
		return sn.upstream.Catalog()
	}
	return sn.catalog
}

// send never blocks, so it may be called under Supervisor.mu.
func (in *instance) send(o order) (ticket uint64) {
	in.mailMu.Lock()
	defer in.mailMu.Unlock()
	in.tickets++
	o.ticket = in.tickets
	in.mail = append(in.mail, o)
	nudge(in.wake)
	return o.ticket
}

// receive returns the most drastic of the waiting orders, under the newest's
// ticket. Fifty calls to a failed server thus cause one more try, not fifty.
func (in *instance) receive() (o order, ok bool) {
	in.mailMu.Lock()
	defer in.mailMu.Unlock()
	for i, next := range in.mail {
		if o.kind == orderStop && next.kind != orderRetire {
			// A start that follows a stop must still happen.
			in.mail = in.mail[i:]
			nudge(in.wake)
			return o, true
		}
		if !ok || next.kind > o.kind {
			o, ok = next, true
		}
		o.ticket = next.ticket
	}
	in.mail = nil
	return o, ok
}

// retire stops it for good. The caller holds Supervisor.mu.
func (in *instance) retire(cause error) {
	if !in.isRetired() {
		close(in.retired)
		in.send(order{kind: orderRetire, cause: cause})
	}
}

func (in *instance) isRetired() bool { return isClosed(in.retired) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// outcome waits for the start that an order caused or joined. A patient caller
// sits out the backoff between tries; another takes the first failure.
func (in *instance) outcome(ctx context.Context, ticket uint64, patient bool) (*snapshot, error) {
	for {
		sn := in.now()
		switch {
		case sn.obeyed < ticket:
		case sn.live() != nil:
			return sn, nil
		case sn.state == proto.Failed, sn.state == proto.NeedsLogin, sn.state == proto.Backoff && !patient:
			return nil, unavailable(in.name, sn.failure)
		case sn.state == proto.Stopped && !in.isRetired():
			return sn, unavailable(in.name, errStopped)
		}
		select {
		case <-sn.outdated:
		case <-in.retired:
			return nil, errRetired
		case <-ctx.Done():
			return nil, unavailable(in.name, errors.New("it is still starting, and the wait for it ended: "+context.Cause(ctx).Error()))
		}
	}
}

func (in *instance) lastTicket() uint64 {
	in.mailMu.Lock()
	defer in.mailMu.Unlock()
	return in.tickets
}
