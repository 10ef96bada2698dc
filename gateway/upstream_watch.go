package gateway

import (
	"context"
	"strings"
	"time"

	"contextd/proto/wire"
)

// watch is the one subscription to a resource that its subscribers share.
type watch struct {
	subscribers map[*subscription]struct{}
	// stop ends a modern server's listen for the resource.
	stop func()
}

// subscribe adds a subscriber. A server's refusal is returned as a *wire.Error.
func (u *Upstream) subscribe(ctx context.Context, uri string, sub *subscription) error {
	u.mu.Lock()
	w, shared := u.watchers[uri]
	if !shared {
		w = &watch{subscribers: map[*subscription]struct{}{}}
		u.watchers[uri] = w
	}
	w.subscribers[sub] = struct{}{}
	u.mu.Unlock()

	if !u.modern.Load() {
		// Asked again even if shared, so that each client gets the server's answer.
		_, err := u.request(ctx, "resources/subscribe", object("uri", uri))
		if err != nil {
			u.unsubscribe(uri, sub)
		}
		return err
	}
	if !u.Catalog().offers("resources", "subscribe") {
		u.unsubscribe(uri, sub)
		return wire.Errorf(wire.CodeMethodNotFound, "the server %q offers no subscriptions to resources", u.opts.Name)
	}
	if !shared {
		stop := u.listen(object("resourceSubscriptions", []string{uri}), func() { u.onResourceUpdated(object("uri", uri)) })
		u.mu.Lock()
		w.stop = stop
		left := u.watchers[uri] != w
		u.mu.Unlock()
		if left {
			stop()
		}
	}
	return nil
}

func (u *Upstream) unsubscribe(uri string, sub *subscription) {
	u.mu.Lock()
	w := u.watchers[uri]
	if w == nil {
		u.mu.Unlock()
		return
	}
	delete(w.subscribers, sub)
	last, stop := len(w.subscribers) == 0, w.stop
	if last {
		delete(u.watchers, uri)
	}
	if last && !u.modern.Load() && u.Err() == nil {
		// Sent under the lock, so that it cannot overtake the next subscribe.
		u.start(&call{method: "resources/unsubscribe", params: object("uri", uri), done: func(wire.Message, error) {}})
	}
	u.mu.Unlock()
	if last && stop != nil {
		stop()
	}
}

// listen keeps a modern server's subscriptions/listen open until stop is
// called. It returns when the server has acknowledged it, or is slow to.
// missed is called for each later stream, once that will carry further changes.
func (u *Upstream) listen(notifications wire.Object, missed func()) (stop func()) {
	ctx, stop := context.WithCancel(u.ctx)
	params := withMeta(object("notifications", notifications), modernMeta(nil, ownInfo(), u.capabilities()))
	tried := make(chan struct{}, 1)
	go func() {
		// A remote server's stream ends whenever a proxy tires of it.
		for pause, first := time.Second, true; ; pause, first = min(2*pause, time.Minute), false {
			u.listenOnce(ctx, params, func() {
				if signal(tried); !first {
					missed()
				}
			})
			signal(tried)
			select {
			case <-ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	}()
	select {
	case <-tried:
	case <-ctx.Done():
	case <-time.After(sideListWait):
	}
	return stop
}

// listenOnce returns when the stream or ctx has ended.
func (u *Upstream) listenOnce(ctx context.Context, params wire.Object, acknowledged func()) {
	ended := make(chan struct{})
	c := &call{method: "subscriptions/listen", params: params, acknowledged: make(chan struct{}, 1), done: func(wire.Message, error) { close(ended) }}
	for u.submit(c); ; {
		select {
		case <-c.acknowledged:
			acknowledged()
		case <-ended:
			return
		case <-ctx.Done():
			u.cancel(c, nil)
			return
		}
	}
}

// signal leaves one token in a channel that has room for one.
func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (u *Upstream) onAcknowledged(params wire.Object) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if c := u.calls[callID(wire.Get(params.Get("_meta"), metaSubscription))]; c != nil {
		signal(c.acknowledged)
	}
}

func (u *Upstream) onResourceUpdated(params wire.Object) {
	updated := wire.String(params.Get("uri"))
	params = withMeta(params, wire.Members(params.Get("_meta")).Without(metaSubscription))
	var subscribers []*subscription
	u.mu.Lock()
	for uri, w := range u.watchers {
		// An update may name something inside the resource subscribed to.
		if updated == uri || strings.HasPrefix(updated, strings.TrimSuffix(uri, "/")+"/") {
			for sub := range w.subscribers {
				subscribers = append(subscribers, sub)
			}
		}
	}
	u.mu.Unlock()
	for _, sub := range subscribers {
		sub.updated(updated, params)
	}
}
