package clients

import (
	"path/filepath"

	"contextd/daemon/config"
	"contextd/daemon/jsonc"
	"contextd/proto"
)

// launch is how a client's entry runs the shim.
type launch struct {
	Type    string            `json:"type,omitempty"`
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env,omitempty"`
	EnvVars []string          `json:"env_vars,omitempty"`
}

// launch also asks for the variables that the server needs, of the clients
// that would otherwise keep them from the shim.
func (in *Installation) launch(args, variables []string) launch {
	l := launch{Command: in.Shim, Args: args, Env: map[string]string{}}
	if in.App.typed {
		l.Type = "stdio"
	}
	if in.Home != "" {
		l.Env[proto.HomeVariable] = in.Home
	}
	switch in.App.Name {
	case "codex":
		l.EnvVars = variables
	case "gemini":
		for _, name := range variables {
			l.Env[name] = "${" + name + "}"
		}
	}
	return l
}

// addTo puts the launch into an entry, nested if that was Zed's first form.
func (l launch) addTo(entry *jsonc.Document, nested bool) error {
	if nested {
		return entry.Set(map[string]any{"path": l.Command, "args": l.Args, "env": l.Env}, "command")
	}
	keys, err := jsonc.From(l)
	for _, m := range keys.Members() {
		if err == nil {
			err = entry.Set(m.JSON(), m.Name)
		}
	}
	return err
}

// argsFor returns the shim's arguments for a moved entry.
func (e *edit) argsFor(m move) []string {
	args := []string{"--server", m.target.Name}
	switch {
	case m.Project == "" && e.Pin:
		return withRoot(args, e.Root)
	// The shim would not take these two for a project by itself.
	case m.Project == config.ProjectFolder(e.Env.Home) || m.Project == filepath.Dir(m.Project):
		return withRoot(args, m.Project)
	case e.App.workspace != "" && (!e.App.needsFolder || m.Project != "" || m.entry.UsesWorkspace()):
		return withRoot(args, e.App.workspace)
	}
	return args
}
