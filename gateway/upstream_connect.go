package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"contextd/proto/wire"
)

// Connect initialises a server, in either era, and reads its lists. It closes
// the link if that fails. ctx bounds only the handshake.
func Connect(ctx context.Context, link Link, opts UpstreamOptions) (*Upstream, error) {
	u := &Upstream{
		opts: opts, link: link,
		traffic:  traffic{calls: map[int64]*call{}, limit: opts.MaxConcurrent, lastUsed: time.Now()},
		sessions: map[*Session]struct{}{}, watchers: map[string]*watch{}, questions: map[string]*question{},
	}
	u.ctx, u.end = context.WithCancelCause(context.Background())
	u.catalog.Store(&Catalog{})
	go u.read()
	err := u.handshake(ctx)
	if err == nil {
		err = u.loadLists(ctx)
	}
	if err != nil {
		u.Close(err)
		return nil, err
	}
	return u, nil
}

// capabilities are those of every client put together: one that lacks sampling
// or elicitation refuses it when it is asked.
func (u *Upstream) capabilities() []byte {
	all := object("sampling", object(), "elicitation", object("form", object(), "url", object()))
	if u.opts.Roots != nil {
		all = all.With("roots", encode(object("listChanged", true)))
	}
	return all.Bytes()
}

// probeWait is how long a server that works in the old era has to offer the modern one.
const probeWait = 5 * time.Second

// handshake tries the old era first. The modern probe hangs or kills some old
// servers, and a server of both eras that elicits in the old way can no longer
// do so once it has agreed to the modern revision.
func (u *Upstream) handshake(ctx context.Context) error {
	switch pinned := u.opts.ProtocolVersion; {
	case pinned == modernRevision:
		return u.discover(ctx)
	case isOldRevision(pinned):
		return u.initialize(ctx, pinned)
	case pinned != "":
		return fmt.Errorf("protocolVersion %q is none of %q", pinned, Revisions())
	}
	err := u.initialize(ctx, lastOldRevision)
	if link, remote := u.link.(interface{ Sessionless() bool }); err == nil && remote && link.Sessionless() {
		// Without a session the old era has no notifications, questions or
		// cancellation, so here the modern one can only do better.
		ctx, cancel := context.WithTimeout(ctx, probeWait)
		defer cancel()
		u.modern.Store(u.discover(ctx) == nil)
	}
	if !isRefusal(err) {
		return err
	}
	modernErr := u.discover(ctx)
	if modernErr == nil || errors.Is(modernErr, ErrNeedsLogin) {
		return modernErr
	}
	if wireErr := new(wire.Error); errors.As(err, &wireErr) && wireErr.Code == codeUnsupportedRevision {
		return modernErr
	}
	return err
}

func (u *Upstream) initialize(ctx context.Context, revision string) error {
	result, err := u.request(ctx, "initialize", object("protocolVersion", revision, "capabilities", u.capabilities(), "clientInfo", ownInfo()))
	if isRefusal(err) {
		return fmt.Errorf("initialize failed: %w", err)
	}
	if err != nil {
		return err
	}
	revision = wire.String(wire.Get(result, "protocolVersion"))
	if !isOldRevision(revision) {
		return fmt.Errorf("it answered initialize with the unknown protocol version %q", revision)
	}
	u.editCatalog(func(c Catalog) *Catalog {
		c.Revision, c.Handshake = revision, result
		return &c
	})
	u.notify("notifications/initialized", nil)
	return nil
}

func (u *Upstream) discover(ctx context.Context) error {
	u.modern.Store(true)
	raw, err := u.request(ctx, "server/discover", nil)
	if isRefusal(err) {
		return fmt.Errorf("server/discover failed: %w", err)
	}
	if err != nil {
		return err
	}
	result := wire.Members(raw)
	supported := result.Get("supportedVersions")
	if !slices.ContainsFunc(wire.Elements(supported), func(v []byte) bool { return wire.String(v) == modernRevision }) {
		return fmt.Errorf("it supports only the protocol versions %s", supported)
	}
	info := wire.Get(result.Get("_meta"), metaServerInfo)
	if info == nil {
		info = object("name", u.opts.Name, "version", "").Bytes()
	}
	handshake := oldResult("server/discover", result).Without("supportedVersions").With("serverInfo", info)
	catalog := u.editCatalog(func(c Catalog) *Catalog {
		c.Revision, c.Handshake = modernRevision, handshake.Bytes()
		return &c
	})
	var changes wire.Object
	for l := range listCount {
		if catalog.offers(l.spec().capability, "listChanged") {
			changes = changes.With(l.listenKey(), encode(true))
		}
	}
	if changes != nil {
		u.listen(changes, u.refetchAll)
	}
	return nil
}
