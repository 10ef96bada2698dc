// Package clients reads the servers out of MCP clients' settings, and puts
// contextd into those settings and takes it out again.
package clients

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// App describes one MCP client.
type App struct {
	Name, Title string
	// userFile is given the user's environment.
	userFile func(Env) string
	// projectFile is relative to a project's root, if the client has one.
	projectFile string
	// key holds the servers in both files.
	key string
	// variables rewrites a value in the client's notation into contextd's.
	variables func(string) string
	// workspace is the client's variable for the open folder, if it has one.
	workspace string
	// needsFolder clients refuse an entry that has that variable while no folder is open.
	needsFolder bool
	// typed clients label each entry with its transport.
	typed bool
	// MaxTools and MaxNameLength, of a server's and a tool's name together, are
	// 0 where the client sets no limit.
	MaxTools, MaxNameLength int
}

// Apps returns the clients that contextd knows.
func Apps() []App {
	const workspace = "${workspaceFolder}"
	return []App{{
		Name: "claude-desktop", Title: "Claude Desktop", key: "mcpServers", variables: noVariables,
		userFile: func(e Env) string { return filepath.Join(e.appData(), "Claude", "claude_desktop_config.json") },
	}, {
		Name: "claude-code", Title: "Claude Code", key: "mcpServers", variables: sameVariables, typed: true,
		userFile:    func(e Env) string { return filepath.Join(cmp.Or(e.Get("CLAUDE_CONFIG_DIR"), e.Home), ".claude.json") },
		projectFile: ".mcp.json",
	}, {
		Name: "cursor", Title: "Cursor", key: "mcpServers", variables: sameVariables, workspace: workspace, MaxNameLength: 60,
		userFile:    func(e Env) string { return filepath.Join(e.Home, ".cursor", "mcp.json") },
		projectFile: filepath.Join(".cursor", "mcp.json"),
	}, {
		Name: "vscode", Title: "VS Code", key: "servers", variables: sameVariables, workspace: workspace, needsFolder: true, typed: true, MaxTools: 128,
		userFile:    func(e Env) string { return filepath.Join(e.appData(), "Code", "User", "mcp.json") },
		projectFile: filepath.Join(".vscode", "mcp.json"),
	}, {
		Name: "windsurf", Title: "Windsurf", key: "mcpServers", variables: sameVariables, MaxTools: 100,
		userFile: func(e Env) string { return filepath.Join(e.Home, ".codeium", "windsurf", "mcp_config.json") },
	}, {
		Name: "codex", Title: "Codex", key: "mcp_servers", variables: noVariables,
		userFile: func(e Env) string {
			return filepath.Join(cmp.Or(e.Get("CODEX_HOME"), filepath.Join(e.Home, ".codex")), "config.toml")
		},
	}, {
		Name: "gemini", Title: "Gemini CLI", key: "mcpServers", variables: bareVariables,
		userFile:    func(e Env) string { return filepath.Join(e.Home, ".gemini", "settings.json") },
		projectFile: filepath.Join(".gemini", "settings.json"),
	}, {
		Name: "zed", Title: "Zed", key: "context_servers", variables: noVariables,
		userFile: func(e Env) string {
			if runtime.GOOS == "darwin" {
				return filepath.Join(e.Home, ".config", "zed", "settings.json")
			}
			return filepath.Join(e.appData(), "zed", "settings.json")
		},
	}}
}

// Names returns the clients' names.
func Names() []string {
	var names []string
	for _, app := range Apps() {
		names = append(names, app.Name)
	}
	return names
}

// Lookup finds a client by its name or its title.
func Lookup(name string) (App, error) {
	for _, app := range Apps() {
		if strings.EqualFold(name, app.Name) || strings.EqualFold(name, app.Title) {
			return app, nil
		}
	}
	return App{}, fmt.Errorf("unknown client %q: choose from %s", name, strings.Join(Names(), ", "))
}

// UserFile is the path of the client's own settings.
func (a App) UserFile(env Env) string { return a.userFile(env) }

// Env is the environment that says where a user's clients keep their files.
type Env struct {
	Home string
	Vars []string
}

// NewEnv takes the home folder from vars, or else from this process.
func NewEnv(vars []string) Env {
	env := Env{Vars: vars}
	if env.Home = env.Get("HOME"); env.Home == "" || runtime.GOOS == "windows" {
		home, _ := os.UserHomeDir()
		env.Home = cmp.Or(env.Get("USERPROFILE"), home)
	}
	return env
}

// Get returns a variable, or "".
func (e Env) Get(name string) (value string) {
	for _, pair := range e.Vars {
		if rest, ok := strings.CutPrefix(pair, name+"="); ok {
			value = rest
		}
	}
	return value
}

func (e Env) appData() string {
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(e.Home, "Library", "Application Support")
	case "windows":
		return cmp.Or(e.Get("APPDATA"), filepath.Join(e.Home, "AppData", "Roaming"))
	}
	return cmp.Or(e.Get("XDG_CONFIG_HOME"), filepath.Join(e.Home, ".config"))
}
