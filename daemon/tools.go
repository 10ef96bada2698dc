package daemon

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"contextd/daemon/config"
	"contextd/proto"
)

func (d *daemon) setUpTools() {
	d.handle("GET /api/tools", func(r *http.Request) (any, error) {
		root, err := projectRoot(r.FormValue("root"))
		if err != nil {
			return nil, err
		}
		if r.FormValue("refresh") != "" {
			d.gateway.Relist(proto.View{Root: root})
		}
		return d.gateway.Tools(r.Context(), proto.View{Root: root}, nil), nil
	})
	d.handle("POST /api/switch", d.switchTool)
	d.handle("GET /api/calls/{id}", func(r *http.Request) (any, error) {
		id, _ := strconv.ParseUint(r.PathValue("id"), 10, 64) // No call has the id 0.
		if call, kept := d.gateway.History().Detail(id); kept {
			return call, nil
		}
		return nil, notFound("call %s is not in the history, which keeps only the most recent", r.PathValue("id"))
	})
}

// switchTool turns a tool or a server on or off, and says which it was.
func (d *daemon) switchTool(r *http.Request) (any, error) {
	var change proto.Switch
	err := decode(r, &change)
	if err != nil {
		return nil, err
	}
	if change.Root, err = projectRoot(change.Root); err != nil {
		return nil, err
	}
	if change.Server == "" {
		if change.Server, change.Tool, err = d.findSwitch(r.Context(), change.Name, change.Root); err != nil {
			return nil, err
		}
	}
	if change.Server == proto.WorkbenchServer && change.Tool == "" {
		return change, d.config.Set(change.Enabled, "workbench", "enabled")
	}
	return change, d.config.Edit(func(edit *config.Edit) error { return d.applySwitch(edit, change) })
}

func (d *daemon) applySwitch(edit *config.Edit, change proto.Switch) error {
	entry, configured := d.entryIn(change.Root, change.Server)
	switch {
	case change.Tool != "":
		return edit.SetToolDisabled(change.Server, change.Tool, !change.Enabled)
	case configured && !change.Enabled:
		return edit.SetServerKey(entry.Project, entry.Name, "disabled", true)
	case configured:
		if err := edit.SetServerKey(entry.Project, entry.Name, "disabled", nil); err != nil {
			return err
		}
	case !change.Enabled:
		return edit.SetToolDisabled(change.Server, config.AllTools, true)
	}
	return edit.SetToolDisabled(change.Server, config.AllTools, false)
}

// findSwitch says what a name that a person typed stands for.
func (d *daemon) findSwitch(ctx context.Context, name, root string) (server, tool string, err error) {
	if d.hasServer(ctx, root, name) {
		return name, "", nil
	}
	for _, group := range d.gateway.Tools(ctx, proto.View{Root: root}, nil) {
		for _, tool := range group.Tools {
			if tool.Name == name {
				return group.Server, tool.OwnName, nil
			}
		}
	}
	return "", "", notFound("no tool or server is named %q here: `contextd tools` lists the tools, and `contextd status` the servers", name)
}

// hasServer counts disabled and registered servers too.
func (d *daemon) hasServer(ctx context.Context, root, name string) bool {
	if _, configured := d.entryIn(root, name); configured || name == proto.RepoServer || name == proto.WorkbenchServer {
		return true
	}
	groups := d.gateway.Tools(ctx, proto.View{Root: root, Only: []string{name}}, nil)
	return slices.ContainsFunc(groups, func(group proto.ToolGroup) bool { return group.Server == name })
}

// entryIn finds the entry of that name which applies in a root.
func (d *daemon) entryIn(root, name string) (config.Server, bool) {
	for _, entry := range d.config.Current().ServersFor(root) {
		if entry.Name == name {
			return entry, true
		}
	}
	return config.Server{}, false
}
