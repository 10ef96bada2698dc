package supervisor

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"contextd/gateway"
	"contextd/proto"
)

const (
	// Each failed start adds 1 to an instance's score, and each crash after a good
	// start half of that. Time spent ready halves the score every scoreHalfLife.
	// The pause before the next try doubles with each point, and crashLoop ends it.
	scoreHalfLife = 30 * time.Second
	firstBackoff  = 50 * time.Millisecond
	crashLoop     = 4.5
	// remoteRetry is how often a remote server that has failed is tried unasked.
	remoteRetry = time.Minute
)

var errStopped = errors.New("it was stopped")

// lifecycle is what only an instance's goroutine touches.
type lifecycle struct {
	*instance
	// next becomes the snapshot when it is published.
	next  snapshot
	score float64
	// shown is the last catalogue that a published state had.
	shown *gateway.Catalog
}

// A step is one state. It returns the following one, or nil at the end.
type step func() step

func (c *lifecycle) run() {
	for current := step(c.resting); current != nil; {
		current = current()
	}
	c.log.closeFile()
	s := c.supervisor
	s.mu.Lock()
	s.instances = slices.DeleteFunc(s.instances, func(in *instance) bool { return in == c.instance })
	s.mu.Unlock()
	close(c.done)
	s.options.Changed()
}

// publish lets those who wait see the orders that have been obeyed.
func (c *lifecycle) publish() {
	sn := c.next
	sn.outdated = make(chan struct{})
	close(c.snapshot.Swap(&sn).outdated)
}

// enter publishes a new state, and tells the clients and the status.
func (c *lifecycle) enter(state proto.State) {
	if state != c.next.state {
		c.next.state, c.next.since = state, time.Now()
	}
	c.publish()
	c.supervisor.announce(c.instance)
	if catalog := c.next.known(); catalog != nil {
		if c.shown == nil || c.shown.Digests != catalog.Digests {
			c.supervisor.options.ListsChanged()
		}
		c.shown = catalog
	}
}

// takeOrder returns an order that interrupts a running or starting server.
func (c *lifecycle) takeOrder() (o order, interrupts bool) {
	o, ok := c.receive()
	if ok && o.kind == orderStart {
		c.next.obeyed = o.ticket
		c.publish()
	}
	return o, o.kind != orderStart
}

// obey carries out an order once nothing runs.
func (c *lifecycle) obey(o order) step {
	c.next.obeyed = max(c.next.obeyed, o.ticket)
	switch o.kind {
	case orderRetire:
		return nil
	case orderStop:
		c.score, c.next.failing = 0, false
		c.enter(proto.Stopped)
		return c.resting
	case orderRestart:
		c.score, c.next.failing, c.next.catalog = 0, false, nil
	}
	if c.next.state != proto.Stopped && c.launch.Load().err == nil {
		c.next.restarts++
	}
	return c.starting
}

// resting is stopped, failed or needs_login: only an order ends it.
func (c *lifecycle) resting() step {
	var retry <-chan time.Time
	if l := c.launch.Load(); c.next.state == proto.Failed && l.kind == proto.KindRemote && l.err == nil {
		retry = time.After(jittered(remoteRetry))
	}
	for {
		select {
		case <-retry:
			return c.obey(order{kind: orderStart})
		case <-c.wake:
			if o, ok := c.receive(); ok {
				return c.obey(o)
			}
		}
	}
}

func (c *lifecycle) starting() step {
	l := c.launch.Load()
	if l.err != nil {
		return c.failed(&failure{what: l.err.Error(), final: true}, 0)
	}
	c.enter(proto.Starting)
	a := c.begin(l)
	for spawned := a.spawned; ; {
		select {
		case <-spawned:
			spawned, c.next.process = nil, a.process
			c.enter(proto.Starting)
		case <-c.wake:
			if o, interrupts := c.takeOrder(); interrupts {
				return c.stopping(a, o)
			}
		case <-a.finished:
			if a.failure != nil {
				return c.crashed(a, a.failure, 1)
			}
			return c.started(a)
		}
	}
}

// started learns from a server's lists before any client may call it.
func (c *lifecycle) started(a *attempt) step {
	c.next.process, c.next.catalog = a.process, a.upstream.Catalog()
	c.supervisor.learn(c.instance, c.next.catalog)
	if o, interrupts := c.takeOrder(); interrupts {
		return c.stopping(a, o)
	}
	if c.launch.Load().entry.Lazy && !c.called.Load() {
		// It ran only to be listed. A call that comes now has sent its own order.
		return c.stopping(a, order{kind: orderStop, cause: errStopped})
	}
	c.next.upstream, c.next.failing = a.upstream, false
	c.enter(proto.Ready)
	return func() step { return c.ready(a) }
}

func (c *lifecycle) ready(a *attempt) step {
	var exited, hung <-chan struct{}
	if a.process != nil {
		exited, hung = a.process.exited, watchForHang(a.upstream, c.supervisor.options.PingInterval)
	}
	for {
		select {
		case <-c.wake:
			if o, interrupts := c.takeOrder(); interrupts {
				return c.stopping(a, o)
			}
		case <-c.listsChanged:
			c.noteLists(a.upstream.Catalog())
		case <-hung:
			what := fmt.Sprintf("it hung: it was idle and did not answer a ping within %s", c.supervisor.options.PingInterval)
			return c.crashed(a, &failure{what: what, stderr: a.output.tail()}, 0.5)
		case <-exited:
			// Its last replies may still be in the pipe.
			await(a.upstream.Done(), drainPatience)
			return c.crashed(a, a.process.explain(), 0.5)
		case <-a.upstream.Done():
			return c.crashed(a, a.describe(a.upstream.Err()), 0.5)
		}
	}
}

// noteLists keeps a changed catalogue for later clients, unless the change may
// belong to one client's conversation.
func (c *lifecycle) noteLists(catalog *gateway.Catalog) {
	if c.launch.Load().Scope != proto.ScopeClient || !c.called.Load() {
		c.next.catalog = catalog
		c.supervisor.learn(c.instance, catalog)
	}
	c.enter(proto.Ready)
}

func (c *lifecycle) stopping(a *attempt, o order) step {
	c.next.upstream = nil
	c.enter(proto.Stopping)
	a.end(o.cause)
	c.next.process = nil
	c.log.note("stopped: " + o.cause.Error())
	return c.obey(o)
}

// crashed shows the failure at once, and then waits for the rest of the tree.
func (c *lifecycle) crashed(a *attempt, f *failure, weight float64) step {
	if c.next.state == proto.Ready {
		c.score *= math.Exp2(-float64(time.Since(c.next.since)) / float64(scoreHalfLife))
	}
	c.next.upstream, c.next.process = nil, nil
	defer a.end(f)
	return c.failed(f, weight)
}

func (c *lifecycle) failed(f *failure, weight float64) step {
	c.score = min(c.score+weight, crashLoop)
	c.next.failure, c.next.failing = f, true
	c.log.note(f.what)
	switch {
	case errors.Is(f, gateway.ErrNeedsLogin):
		c.score = 0
		c.enter(proto.NeedsLogin)
	case f.final || c.score >= crashLoop:
		c.supervisor.options.Log.Warn("server failed", "server", c.name, "error", f.summary())
		c.enter(proto.Failed)
	default:
		c.enter(proto.Backoff)
		return c.backingOff
	}
	return c.resting
}

func (c *lifecycle) backingOff() step {
	pause := time.After(jittered(time.Duration(float64(firstBackoff) * math.Exp2(c.score))))
	for {
		select {
		case <-pause:
			return c.obey(order{kind: orderStart})
		case <-c.wake:
			// A remote server costs nothing to try, so a call does not wait for it.
			if c.launch.Load().kind == proto.KindRemote {
				if o, ok := c.receive(); ok {
					return c.obey(o)
				}
			} else if o, interrupts := c.takeOrder(); interrupts {
				return c.obey(o)
			}
		}
	}
}

func jittered(pause time.Duration) time.Duration { return pause*3/4 + rand.N(pause/2) }

// watchForHang pings a server while it is idle, and closes the channel if it
// stays silent. A server may be deaf during a call, so that is never a hang.
func watchForHang(u *gateway.Upstream, interval time.Duration) <-chan struct{} {
	hung := make(chan struct{})
	go func() {
		for !await(u.Done(), interval) {
			used := u.LastUsed()
			if u.Busy() || time.Since(used) < interval {
				continue
			}
			ctx, cancel := context.WithTimeout(context.Background(), interval)
			err := u.Ping(ctx)
			cancel()
			if err != nil && u.Err() == nil && !u.Busy() && u.LastUsed().Equal(used) {
				close(hung)
				return
			}
		}
	}()
	return hung
}
