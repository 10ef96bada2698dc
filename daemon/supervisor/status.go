package supervisor

import (
	"cmp"
	"slices"

	"contextd/daemon/config"
	"contextd/gateway"
	"contextd/proto"
)

// Status describes every instance, and each server that has none. With measure
// the memory and CPU figures are taken now; otherwise they are the last taken.
func (s *Supervisor) Status(measure bool) []proto.ServerStatus {
	statuses, processes := s.describe()
	if measure {
		s.meter.measure(processes)
	}
	for i, p := range processes {
		if p != nil {
			statuses[i].PID = p.pid
			statuses[i].RSSBytes, statuses[i].CPUPercent = s.meter.last(p)
		}
	}
	builtinsFirst := func(status proto.ServerStatus) int {
		return slices.Index([]string{proto.WorkbenchServer, proto.RepoServer}, status.Name)
	}
	slices.SortStableFunc(statuses, func(a, b proto.ServerStatus) int {
		return cmp.Or(cmp.Compare(builtinsFirst(b), builtinsFirst(a)), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Root, b.Root))
	})
	return statuses
}

// describe returns the statuses, and beside each its process or nil.
func (s *Supervisor) describe() (statuses []proto.ServerStatus, processes []*process) {
	s.mu.Lock()
	defer s.mu.Unlock()
	add := func(status proto.ServerStatus, p *process) {
		if status.Clients == nil {
			status.Clients = []string{}
		}
		statuses, processes = append(statuses, status), append(processes, p)
	}
	// Those on their way out come last, so that a name's first entry is current.
	for _, leaving := range []bool{false, true} {
		for _, in := range s.instances {
			if sn := in.now(); in.isRetired() == leaving && (!leaving || sn.process != nil) {
				add(in.describe(sn), sn.process)
			}
		}
	}
	for _, entry := range append(s.builtinEntries(gateway.Client{}), s.config.Entries()...) {
		if !slices.ContainsFunc(statuses, func(status proto.ServerStatus) bool {
			return status.Name == entry.Name && status.Project == entry.Project
		}) {
			add(s.describeEntry(entry), nil)
		}
	}
	for _, r := range s.programs {
		status := proto.ServerStatus{ID: r.id, Name: r.name, Kind: proto.KindBackend, State: proto.Ready, Scope: proto.ScopeShared, Since: r.since}
		if r.released.Load() || isClosed(r.process.exited) {
			status.State = proto.Stopping
		}
		add(status, r.process)
	}
	return statuses, processes
}

func (in *instance) describe(sn *snapshot) proto.ServerStatus {
	l := in.launch.Load()
	status := proto.ServerStatus{
		ID: in.id, Name: in.name, Kind: l.kind, State: sn.state, Root: l.root, Scope: l.Scope, Project: l.entry.Project,
		Spare: l.Scope == proto.ScopeClient && in.owner == nil, Since: sn.since, Restarts: sn.restarts,
	}
	if in.isRetired() {
		status.State = proto.Stopping
	}
	if sn.failure != nil {
		status.LastError = sn.failure.summary()
	}
	if sn.failing {
		status.Stderr = sn.failure.stderr
	}
	if activity := in.activity.Load(); activity != nil && sn.process != nil {
		status.Activity = *activity
	}
	if catalog := sn.known(); catalog != nil {
		status.Revision, status.Tools, status.Withheld = catalog.Revision, len(catalog.Tools), catalog.Withheld
	}
	for holder := range in.holders {
		if c := holder.lease.client; c.ID != "" && !c.Survey && !status.Spare {
			status.Clients = append(status.Clients, c.ID)
		}
	}
	slices.Sort(status.Clients)
	return status
}

func (s *Supervisor) describeEntry(entry config.Server) proto.ServerStatus {
	status := proto.ServerStatus{
		ID: "e" + digest(entry.Project, entry.Name)[:8], Name: entry.Name, Kind: kindOf(entry), State: proto.Stopped,
		Scope: ChooseScope(entry, s.cache.traits(entryKey(entry)).Tools).Scope, Project: entry.Project, Disabled: entry.Disabled,
	}
	if entry.Err != nil {
		status.State, status.LastError = proto.Failed, entry.Err.Error()
	}
	return status
}
