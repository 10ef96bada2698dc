package clients

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"contextd/daemon/config"
	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
	"contextd/proto"
)

// pythonFile is where the Python ContextServer keeps a project's servers.
const pythonFile = ".contextserver/mcp_servers.json"

// Servers lists the entries of the client's user file.
func (a App) Servers(env Env) (servers []Server, found bool, err error) {
	f, err := a.open(a.userFile(env), "")
	if err != nil {
		return nil, true, err
	}
	return f.servers(), f.Exists, nil
}

// Describe says how far a client has moved in.
func (a App) Describe(env Env) proto.ClientApp {
	app := proto.ClientApp{Name: a.Name, Title: a.Title, File: a.userFile(env)}
	servers, found, err := a.Servers(env)
	if app.Found = found; err != nil {
		app.Error = err.Error()
	}
	for _, s := range servers {
		switch {
		case s.Shim == nil:
			app.Servers++
		case s.Shim.View().Server != "":
			app.Moved++
		default:
			app.Installed = true
		}
	}
	return app
}

// FindAll lists the entries of every user file, and the errors of those that
// cannot be read.
func FindAll(env Env) (servers []Server, errs []error) {
	for _, app := range Apps() {
		found, _, err := app.Servers(env)
		servers, errs = append(servers, found...), append(errs, err)
	}
	if path := filepath.Join(env.Home, pythonFile); exists(path) {
		found, err := ReadFile(path, env)
		servers, errs = append(servers, found...), append(errs, err)
	}
	return servers, slices.DeleteFunc(errs, func(err error) bool { return err == nil })
}

// ProjectFiles lists the files in a project that ReadFile could take.
func ProjectFiles(root string, env Env) (paths []string) {
	for _, app := range append(Apps(), python()) {
		if path := filepath.Join(root, app.projectFile); app.projectFile != "" && app.projectOf(path, env) != "" && exists(path) {
			paths = append(paths, path)
		}
	}
	return paths
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func python() App {
	return App{Name: "contextserver", variables: noVariables, projectFile: filepath.FromSlash(pythonFile)}
}

// projectOf returns the project of which path is this client's file, or "".
func (a App) projectOf(path string, env Env) string {
	folder, ok := strings.CutSuffix(path, string(filepath.Separator)+a.projectFile)
	if folder = config.ProjectFolder(folder); !ok || a.projectFile == "" || folder == config.ProjectFolder(env.Home) {
		return ""
	}
	return folder
}

// ReadFile lists the entries of any client's file, or of a saved snippet.
func ReadFile(path string, env Env) ([]Server, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	if !text.Exists {
		return nil, fmt.Errorf("%s does not exist: give a file, or one of the clients %s", path, strings.Join(Names(), ", "))
	}
	f := &file{File: text}
	for _, app := range append(Apps(), python()) {
		if f.project = app.projectOf(path, env); f.project != "" {
			f.app = app
			break
		}
		if app.userFile != nil && (path == app.userFile(env) || app.isNamed(filepath.Base(path))) {
			f.app = app
			break
		}
	}
	servers, err := f.readAnyShape(env)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return servers, nil
}

// isNamed reports whether no other client has a user file of that name.
func (a App) isNamed(name string) bool {
	return name == filepath.Base(a.userFile(Env{})) && name != "mcp.json" && name != "settings.json"
}

// ReadSnippet lists the entries of text that was pasted from a README.
func ReadSnippet(text string) ([]Server, error) {
	f := &file{File: &textfile.File{Path: "the snippet", Text: []byte(strings.TrimPrefix(text, "\ufeff"))}}
	servers, err := f.readAnyShape(Env{})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return servers, nil
}

// readAnyShape goes by what the text holds, where its path names no client.
func (f *file) readAnyShape(env Env) (servers []Server, err error) {
	if f.doc, err = parseSnippet(f.Text, strings.EqualFold(filepath.Ext(f.Path), ".toml")); err != nil {
		return nil, err
	}
	root := f.doc.Get()
	if root.Kind() == '[' {
		return f.listedServers(root), nil
	}
	if f.app.key != "" && (lookup(root, f.app.key).Exists() || lookup(root, "projects").Exists()) {
		return f.projectServers(env), f.checkShape()
	}
	known := f.app.Name != ""
	_, isJSON := f.doc.(*jsonc.Document)
	// Cursor's shape and notation are the ones that READMEs use.
	for _, name := range []string{"cursor", "vscode", "zed"} {
		app, _ := Lookup(name)
		if !lookup(root, app.key).Exists() && (name != "cursor" || !lookup(root, "projects").Exists()) {
			continue
		}
		switch {
		case !isJSON:
			app, _ = Lookup("codex")
		case name == "cursor" && (filepath.Base(f.Path) == "settings.json" || bytes.Contains(f.Text, []byte(`"httpUrl"`))):
			app, _ = Lookup("gemini")
		case name == "cursor":
			app.Name = "imported"
		}
		f.app = app
		return f.servers(), f.checkShape()
	}
	f.app = App{Name: "imported", variables: sameVariables}
	if lookup(root, "mcp", "servers").Exists() {
		return f.serversUnder(f.project, []string{spelling(root, "mcp"), spelling(lookup(root, "mcp"), "servers")}, lookup(root, "mcp")), nil
	}
	if isEntry(root) {
		return nil, errors.New(`this server has no name: write it as {"NAME": {…}}`)
	}
	for _, m := range root.Members() {
		if isEntry(m.Node) {
			servers = append(servers, f.loose(m.Name, m.Node))
		}
	}
	if servers == nil && !known {
		return nil, errors.New(`it holds no servers: expected {"mcpServers": {"NAME": {"command": …}}}`)
	}
	return servers, nil
}

func isEntry(node jsonc.Node) bool {
	return slices.ContainsFunc([]string{"command", "url", "serverUrl", "httpUrl"}, func(key string) bool { return lookup(node, key).Kind() == '"' })
}

// listedServers reads the Python ContextServer's list.
func (f *file) listedServers(list jsonc.Node) (servers []Server) {
	f.app = python()
	for _, entry := range list.Elements() {
		name, _ := lookup(entry, "name").Scalar()
		id, _ := lookup(entry, "id").Scalar()
		servers = append(servers, f.loose(cmp.Or(strings.TrimSpace(name), id), entry))
	}
	return servers
}

// loose reads an entry that is under no key of a client's.
func (f *file) loose(name string, entry jsonc.Node) Server {
	s := f.app.readServer(name, entry)
	s.Project, s.From = f.project, f.Path
	if s.obstacle != nil {
		s.obstacle = entry.Errorf("%w", s.obstacle)
	}
	return s
}

// parseSnippet allows for a code fence, and for the outer braces that READMEs
// leave out. It keeps every line's number.
func parseSnippet(text []byte, isTOML bool) (document, error) {
	var plain []byte
	for line := range bytes.Lines(text) {
		trimmed := bytes.TrimSpace(line)
		if bytes.HasPrefix(trimmed, []byte("```")) {
			line = []byte("\n")
		}
		plain, isTOML = append(plain, line...), isTOML || bytes.HasPrefix(trimmed, []byte("[mcp_servers"))
	}
	if !isTOML && bytes.HasPrefix(bytes.TrimSpace(plain), []byte(`"`)) {
		plain = slices.Concat([]byte("{"), plain, []byte("\n}"))
	}
	return parse(plain, isTOML)
}
