package gateway

import (
	"bytes"
	"fmt"
	"strings"

	"contextd/proto/wire"
)

// introduce records what a client says of itself: once in the old era, and with
// every request in the modern one.
func (s *Session) introduce(revision string, info, capabilities []byte) {
	if !wire.IsObject(info) {
		info = nil
	}
	if !wire.IsObject(capabilities) {
		capabilities = []byte("{}")
	}
	s.mu.Lock()
	news := s.revision != revision || !bytes.Equal(s.info, info) || !bytes.Equal(s.caps, capabilities)
	if news {
		s.revision, s.info, s.caps = revision, bytes.Clone(info), bytes.Clone(capabilities)
		s.name = wire.String(wire.Get(info, "name"))
	}
	s.mu.Unlock()
	if news {
		s.gateway.opts.Changed()
	}
}

func (s *Session) initialize(r *request) {
	revision := wire.String(r.params.Get("protocolVersion"))
	if !isOldRevision(revision) {
		revision = lastOldRevision
	}
	s.introduce(revision, r.params.Get("clientInfo"), r.params.Get("capabilities"))
	s.greet(r, func(handshake wire.Object) {
		r.reply(handshake.With("protocolVersion", wire.Quote(revision)))
	})
}

func (s *Session) discover(r *request) {
	s.greet(r, func(handshake wire.Object) {
		meta := wire.Members(handshake.Get("_meta")).With(metaServerInfo, handshake.Get("serverInfo"))
		r.reply(withMeta(handshake.Without("protocolVersion", "serverInfo"), meta).With("supportedVersions", encode(Revisions())))
	})
}

// greet passes the view's handshake, in the old era's shape, to reply. The
// merged view's waits for no server.
func (s *Session) greet(r *request, reply func(wire.Object)) {
	t := s.table()
	if t.problem != nil {
		r.fail(t.problem)
		return
	}
	if t.only == nil {
		reply(mergedHandshake(t))
		return
	}
	if catalog := t.only.Known(); catalog != nil {
		reply(serverHandshake(catalog, t.only.Info().Name))
		return
	}
	go func() {
		// A client that connects is a reason to try a failed server again.
		u, err := t.only.Connect(r.ctx)
		if err != nil {
			r.fail(cannotStart(t.only, err))
			return
		}
		reply(serverHandshake(u.Catalog(), t.only.Info().Name))
	}()
}

func serverHandshake(catalog *Catalog, name string) wire.Object {
	handshake := wire.Members(catalog.Handshake)
	if !wire.IsObject(handshake.Get("serverInfo")) {
		handshake = handshake.With("serverInfo", object("name", name, "version", "").Bytes())
	}
	// Whatever the server says, its tools change when the user disables one.
	capabilities := wire.Members(handshake.Get("capabilities"))
	if catalog.offers("tools") {
		capabilities = capabilities.With("tools", wire.Members(capabilities.Get("tools")).With("listChanged", encode(true)).Bytes())
	}
	return handshake.With("capabilities", capabilities.Bytes())
}

func mergedHandshake(t *table) wire.Object {
	changing := object("listChanged", true)
	handshake := object(
		"protocolVersion", lastOldRevision,
		"capabilities", object("tools", changing, "prompts", changing, "resources", changing.With("subscribe", encode(true)), "completions", object(), "logging", object()),
		"serverInfo", ownInfo(),
	)
	var sections []string
	for _, m := range t.members {
		if m.catalog == nil {
			continue
		}
		text := strings.TrimSpace(wire.String(wire.Get(m.catalog.Handshake, "instructions")))
		switch {
		case text == "":
		case m.info.Builtin:
			sections = append(sections, text)
		default:
			sections = append(sections, fmt.Sprintf("Instructions of the server %q, whose tools begin with %s__:\n%s", m.info.Name, sanitize(m.info.Name), text))
		}
	}
	if sections == nil {
		return handshake
	}
	return handshake.With("instructions", wire.Quote(strings.Join(sections, "\n\n")))
}
