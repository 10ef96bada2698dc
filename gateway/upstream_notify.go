package gateway

import (
	"context"
	"maps"
	"slices"
	"time"

	"contextd/proto/wire"
)

// onNotification sends a server's notification to those whom it concerns.
func (u *Upstream) onNotification(m wire.Message, cause int64) {
	params := wire.Members(m.Params)
	switch m.Method {
	case "notifications/progress":
		u.mu.Lock()
		c := u.calls[callID(params.Get("progressToken"))]
		wanted := c != nil && c.wantsProgress && !c.cancelled
		u.showsLife(c, false)
		u.mu.Unlock()
		if wanted {
			c.x.progress(params)
		}
	case "notifications/cancelled":
		u.onCancelled(params)
	case toolList.changedMethod(), promptList.changedMethod(), resourceList.changedMethod():
		for l := range listCount {
			if l.changedMethod() == m.Method {
				u.refetch(l, true)
			}
		}
	case "notifications/resources/updated":
		u.onResourceUpdated(params)
	case "notifications/subscriptions/acknowledged":
		u.onAcknowledged(params)
	default:
		// Said during a call, it is for the caller. Otherwise it is for all.
		u.mu.Lock()
		callers := u.callers(cause)
		var everyone []*Session
		if len(callers) == 0 {
			everyone = slices.Collect(maps.Keys(u.sessions))
		}
		u.mu.Unlock()
		for _, c := range callers {
			c.x.notify(m)
		}
		for _, s := range everyone {
			if s.hears(m, u, s.logLevel()) && !s.isModern() {
				s.out.send(wire.Pieces{m.Raw})
			}
		}
	}
}

// attach makes a session one of those who hear what the server says to no one.
func (u *Upstream) attach(s *Session, attached bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if attached {
		u.sessions[s] = struct{}{}
	} else {
		delete(u.sessions, s)
	}
}

func (u *Upstream) needsVerbose() bool {
	return !u.verbose.Load() && !u.modern.Load() && u.Catalog().offers("logging")
}

// makeVerbose asks an old server, which has one level for all of its clients,
// for every log message. Each session then applies its own level.
func (u *Upstream) makeVerbose(ctx context.Context) {
	if !u.needsVerbose() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	_, _ = u.request(ctx, "logging/setLevel", object("level", "debug")) // a server that refuses logs as before
	u.verbose.Store(true)
}

// severity ranks a log level, and is negative for a word that is none.
func severity(level string) int {
	return slices.Index([]string{"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"}, level)
}

// hears reports whether a notification that belongs to no list, subscription or
// progress token is for this session, whose log level is given.
func (s *Session) hears(m wire.Message, from *Upstream, level string) bool {
	switch m.Method {
	case "notifications/message":
		if level == "" && from.verbose.Load() {
			level = "info" // the debug messages are another client's doing
		}
		return severity(wire.String(wire.Get(m.Params, "level"))) >= severity(level)
	case "notifications/elicitation/complete":
		return true
	}
	return s.view.Server != ""
}
