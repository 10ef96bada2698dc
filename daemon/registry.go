package daemon

import (
	"crypto/rand"
	"path/filepath"

	"contextd/daemon/config"
	"contextd/daemon/registry"
	"contextd/proto"
)

func (d *daemon) setUpRegistry() {
	d.registryToken = rand.Text()
	d.registry = registry.New(registry.Options{
		StateFile: filepath.Join(d.paths.state, "providers.json"),
		Reserved:  d.serverNames, Changed: d.feed.catalogChanged, Log: d.log,
	})
	d.registryPort = registry.NewPort(&registry.API{
		Registry: d.registry, Gateway: d.gateway, Settings: switches{d}, Token: d.registryToken,
		IsWorkbenchTab: func(origin string) bool { return proto.IsWorkbenchOrigin(d.workbenchOrigin(), origin) },
	}, d.feed.statusChanged)
	d.gateway.AddDirectory(d.registry)
	d.followConfig(func(c *config.Config) {
		d.registry.Refresh()
		d.registryPort.Listen(c.RegistryPort)
	})
	d.addStatus(func(s *proto.Status) {
		var trouble error
		if s.Registry, trouble = d.registryPort.State(); trouble != nil {
			s.Warnings = append(s.Warnings, trouble.Error())
		}
		s.Providers = d.registry.Providers()
	})
	d.runPart(d.registry.Run)
	d.runPart(d.registryPort.Run)
}

// registryURL is empty while the registry has no port.
func (d *daemon) registryURL() string {
	url, _ := d.registryPort.State() // The status shows the error.
	return url
}

// serverNames lists the built-in servers and those of every project.
func (d *daemon) serverNames() []string {
	names := []string{proto.RepoServer, proto.WorkbenchServer}
	for _, entry := range d.config.Current().Entries() {
		names = append(names, entry.Name)
	}
	return names
}

// switches shows the registry what `contextd disable` has switched off.
type switches struct{ *daemon }

func (s switches) Disabled() []proto.Switch {
	s.config.Reload()
	current := s.config.Current()
	var off []proto.Switch
	for _, entry := range current.Servers {
		if entry.Disabled {
			off = append(off, proto.Switch{Server: entry.Name})
		}
	}
	for server, tools := range current.DisabledTools {
		for _, tool := range tools {
			if tool == config.AllTools {
				tool = ""
			}
			off = append(off, proto.Switch{Server: server, Tool: tool})
		}
	}
	return off
}

func (s switches) Apply(changes []proto.Switch) error {
	return s.config.Edit(func(edit *config.Edit) error {
		for _, change := range changes {
			if err := s.applySwitch(edit, change); err != nil {
				return err
			}
		}
		return nil
	})
}
