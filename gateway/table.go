package gateway

import (
	"fmt"
	"hash/maphash"
	"net/url"
	"slices"
	"strings"
	"sync"

	"contextd/proto/wire"
)

// allTools, among a server's disabled tools, disables the server.
const allTools = "*"

// table is what one client sees at one moment, and where each name leads. It is
// never modified once made.
type table struct {
	members []member
	// only is the server of a view that has one, under its own names.
	only    Server
	compact bool
	// problem says why the view cannot be served.
	problem error
	lists   [listCount][]route
	byName  [listCount]map[string]route
	digests [listCount]uint64
}

type member struct {
	server   Server
	info     ServerInfo
	catalog  *Catalog
	disabled []string
}

// route leads from a listed name to a server's own.
type route struct {
	server      Server
	listed, own string
	definition  []byte
	disabled    bool
}

// changed is what a lease calls, possibly with locks held.
func (s *Session) changed() {
	s.dirty.Store(true)
	signal(s.wake)
}

func (s *Session) table() *table {
	s.tableMu.Lock()
	defer s.tableMu.Unlock()
	if s.dirty.Swap(false) {
		s.routes = s.buildTable()
	}
	return s.routes
}

func (s *Session) buildTable() *table {
	t := &table{compact: s.view.Compact && s.view.Server == ""}
	survey := s.describe().Survey
	for _, lease := range s.leases {
		for _, server := range lease.Servers() {
			m := member{server: server, info: server.Info(), catalog: server.Known()}
			m.disabled = s.gateway.disabledOf(m.info.Name)
			switch {
			case slices.ContainsFunc(t.members, func(other member) bool { return other.info.Name == m.info.Name }):
			case survey || !slices.Contains(m.disabled, allTools):
				t.members = append(t.members, m)
			case s.view.Server != "":
				t.problem = wire.Errorf(codeUnavailable, "the server %q is disabled: run `contextd enable %s`", m.info.Name, m.info.Name)
			}
		}
	}
	if s.view.Server != "" && len(t.members) > 0 {
		t.only = t.members[0].server
	} else if s.view.Server != "" && t.problem == nil {
		t.problem = wire.Errorf(codeUnavailable, "no server is named %q here: `contextd status` lists them, and `contextd add` adds one", s.view.Server)
	}
	// Most changes are of some server's state, and leave the names as they were.
	if old := s.routes; old != nil && (old.problem == nil) == (t.problem == nil) && slices.EqualFunc(old.members, t.members, sameMember) {
		return old
	}
	for l := range listCount {
		t.fill(l, s.gateway.seed)
	}
	return t
}

func sameMember(a, b member) bool {
	return a.server == b.server && a.info == b.info && a.catalog == b.catalog && slices.Equal(a.disabled, b.disabled)
}

func (t *table) fill(l list, seed maphash.Seed) {
	var routes []route
	var names []ownedName
	var digest maphash.Hash
	digest.SetSeed(seed)
	for _, m := range t.members {
		if m.catalog == nil {
			continue
		}
		items := *m.catalog.items(l)
		if len(items) > 0 || m.catalog.announced[l] > 0 {
			fmt.Fprintln(&digest, m.info.Name, m.catalog.Digests[l], m.catalog.announced[l])
		}
		for _, item := range items {
			to := route{server: m.server, listed: item.Name, own: item.Name, definition: item.Definition}
			if to.disabled = l == toolList && slices.Contains(m.disabled, item.Name); to.disabled {
				fmt.Fprintln(&digest, item.Name)
			}
			routes, names = append(routes, to), append(names, ownedName{m.info.Name, item.Name, m.info.Builtin})
		}
	}
	// Disabled tools are named too, so that disabling one shifts no other's name.
	if t.only == nil && l <= promptList {
		for i, name := range listedNames(names) {
			routes[i].listed = name
		}
	}
	t.byName[l] = make(map[string]route, len(routes))
	for i, to := range routes {
		if _, taken := t.byName[l][to.listed]; taken && l >= resourceList {
			to.listed = aliasPrefix(names[i].server) + to.own
		}
		if _, taken := t.byName[l][to.listed]; !taken {
			t.byName[l][to.listed] = to
			t.lists[l] = append(t.lists[l], to)
		}
	}
	t.digests[l] = digest.Sum64()
}

// aliasPrefix goes before a URI that an earlier server lists too.
func aliasPrefix(server string) string { return "contextd:" + url.PathEscape(server) + "/" }

func (t *table) find(l list, name string) (route, bool) {
	if to, ok := t.byName[l][name]; ok {
		return to, true
	}
	if t.only != nil {
		// The server may know names that it does not list, or ignore their case.
		disabled := l == toolList && slices.ContainsFunc(t.members[0].disabled, func(own string) bool {
			return strings.EqualFold(own, strings.TrimSpace(name))
		})
		return route{server: t.only, listed: name, own: name, disabled: disabled}, true
	}
	if l != resourceList {
		return route{}, false
	}
	if to, ok := t.byName[templateList][name]; ok {
		return to, true
	}
	for _, m := range t.members {
		if own, ok := strings.CutPrefix(name, aliasPrefix(m.info.Name)); ok {
			return route{server: m.server, listed: name, own: own}, true
		}
	}
	// Of the templates that begin as the URI does, the most particular one wins.
	best, length := route{listed: name, own: name}, 0
	for _, template := range t.lists[templateList] {
		if fixed, _, _ := strings.Cut(template.listed, "{"); len(fixed) > length && strings.HasPrefix(name, fixed) {
			best.server, length = template.server, len(fixed)
		}
	}
	return best, best.server != nil
}

// guessResource routes a URI that no list or template has, as a tool's result
// may link to: to the server called last, else to the only one with resources.
func (t *table) guessResource(uri, lastCalled string) (route, bool) {
	var candidates []Server
	for _, m := range t.members {
		if m.catalog == nil || !m.catalog.offers("resources") {
			continue
		}
		if m.info.Name == lastCalled {
			return route{server: m.server, listed: uri, own: uri}, true
		}
		candidates = append(candidates, m.server)
	}
	if len(candidates) != 1 {
		return route{}, false
	}
	return route{server: candidates[0], listed: uri, own: uri}, true
}

// likelyServer returns the server whose listed names begin as name does, or "".
// It decides only whom to wait for, never where a call goes.
func (t *table) likelyServer(name string) (server string) {
	for _, m := range t.members {
		prefix := sanitize(m.info.Name)
		matches := strings.HasPrefix(name, prefix+"__") || strings.HasPrefix(name, clip(prefix, serverPart)+"__")
		if matches && !m.info.Builtin && len(m.info.Name) > len(server) {
			server = m.info.Name
		}
	}
	return server
}

// each calls do for every member at once, and waits.
func (t *table) each(do func(member)) {
	var wg sync.WaitGroup
	for _, m := range t.members {
		wg.Go(func() { do(m) })
	}
	wg.Wait()
}

func (t *table) eachReady(do func(*Upstream)) {
	t.each(func(m member) {
		if u := m.server.Ready(); u != nil {
			do(u)
		}
	})
}
