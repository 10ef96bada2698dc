package gateway

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"contextd/proto"
	"contextd/proto/wire"
)

// Caller is a part of the daemon that acts as a client.
type Caller struct {
	// Name is what the history shows.
	Name string
	View proto.View
	Env  []string
}

// replyStream keeps the reply to one request, and drops everything else.
type replyStream chan wire.Pieces

func (replyStream) send(wire.Pieces)                  {}
func (c replyStream) finish(reply wire.Pieces, _ int) { c <- reply }

// Request makes one request as a client would. A JSON-RPC error is returned as
// a *wire.Error.
func (g *Gateway) Request(ctx context.Context, caller Caller, method string, params json.RawMessage) (json.RawMessage, error) {
	out := make(replyStream, 1)
	s := g.open(Client{View: caller.View, Env: caller.Env}, "", 0, out)
	defer s.close()
	s.introduce(lastOldRevision, object("name", caller.Name, "version", proto.Version()).Bytes(), nil)
	var pieces wire.Pieces
	if params != nil {
		pieces = wire.Pieces{params}
	}
	s.handle(wire.Request([]byte("1"), method, pieces).Bytes(), out)
	select {
	case reply := <-out:
		members := wire.Members(reply.Bytes())
		if failure := members.Get("error"); failure != nil {
			return nil, wire.AsError(failure)
		}
		return members.Get("result"), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// Call calls a tool by the name that the caller's view lists, and returns its
// CallToolResult.
func (g *Gateway) Call(ctx context.Context, caller Caller, tool string, arguments json.RawMessage) (json.RawMessage, error) {
	if len(arguments) == 0 {
		arguments = []byte("{}")
	}
	if err := wire.Check(arguments); err != nil {
		return nil, wire.Errorf(wire.CodeInvalidParams, "the arguments: %v", err)
	}
	return g.Request(ctx, caller, "tools/call", object("name", tool, "arguments", []byte(arguments)).Bytes())
}

// Tools surveys every server of a project and all of its tools, enabled or not.
func (g *Gateway) Tools(ctx context.Context, view proto.View, env []string) []proto.ToolGroup {
	s := g.open(Client{View: view, Env: env, Survey: true}, "", 0, make(replyStream))
	defer s.close()
	s.learnRoots(false)

	ctx, cancel := context.WithTimeout(ctx, firstListWait)
	defer cancel()
	var failures sync.Map
	s.table().each(func(m member) {
		if u := m.server.Ready(); u != nil {
			u.awaitFresh(ctx, toolList)
		} else if _, err := m.server.Catalog(ctx); err != nil {
			failures.Store(m.info.Name, err.Error())
		}
	})
	s.dirty.Store(true)
	t := s.table()

	groups := make([]proto.ToolGroup, len(t.members))
	for i, m := range t.members {
		groups[i] = proto.ToolGroup{
			Server: m.info.Name, Builtin: m.info.Builtin, Merged: !m.info.Unmerged, Tools: []proto.Tool{},
			Enabled: !m.info.Disabled && !slices.Contains(m.disabled, allTools),
		}
		if failure, failed := failures.Load(m.info.Name); failed && groups[i].Enabled {
			groups[i].Error = failure.(string)
		}
		for _, to := range t.lists[toolList] {
			if to.server == m.server {
				groups[i].Tools = append(groups[i].Tools, proto.Tool{Name: to.listed, OwnName: to.own, Enabled: !to.disabled, Definition: to.definition})
			}
		}
	}
	return groups
}

// Relist has each running server of a view list everything again, for those
// that change without saying so.
func (g *Gateway) Relist(view proto.View) {
	s := g.open(Client{View: view, Survey: true}, "", 0, make(replyStream))
	defer s.close()
	s.learnRoots(false)
	s.table().each(func(m member) {
		if u := m.server.Ready(); u != nil {
			u.refetchAll()
		}
	})
}
