package clients

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"contextd/daemon/config"
	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
	"contextd/daemon/tomldoc"
)

// document is a settings file in JSON or in TOML.
type document interface {
	Text() []byte
	Get(path ...string) jsonc.Node
	Position(path ...string) string
	Source(path ...string) []byte
	Set(value any, path ...string) error
	SetSource(text []byte, path ...string) error
	Remove(path ...string) error
}

// file is one of a client's settings files.
type file struct {
	*textfile.File
	doc document
	app App
	// project is the folder that the file belongs to; empty for a user file.
	project string
}

// open reads one of the client's files. A missing one is empty.
func (a App) open(path, project string) (*file, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	f := &file{File: text, app: a, project: project}
	if f.doc, err = parse(text.Text, strings.EqualFold(filepath.Ext(path), ".toml")); err == nil {
		err = f.checkShape()
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func parse(text []byte, isTOML bool) (document, error) {
	if isTOML {
		return tomldoc.Parse(text)
	}
	return jsonc.Parse(text)
}

func (f *file) checkShape() error {
	if f.doc.Get().Kind() != '{' {
		return errors.New(f.doc.Position() + ": the file must hold one object")
	}
	key := spelling(f.doc.Get(), f.app.key)
	if kind := f.doc.Get(key).Kind(); kind != '{' && kind != 'n' && kind != 0 {
		return fmt.Errorf("%s: %q must hold the servers by name", f.doc.Position(key), key)
	}
	return nil
}

// spelling returns a key as an object spells it.
func spelling(object jsonc.Node, key string) string {
	if !object.Get(key).Exists() {
		for _, m := range object.Members() {
			if config.Fold(m.Name) == config.Fold(key) {
				return m.Name
			}
		}
	}
	return key
}

// lookup descends through keys, however they are spelt.
func lookup(object jsonc.Node, keys ...string) jsonc.Node {
	for _, key := range keys {
		object = object.Get(spelling(object, key))
	}
	return object
}

func stringsOf(list jsonc.Node) (texts []string) {
	for _, element := range list.Elements() {
		if text, ok := element.Scalar(); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// servers lists the file's entries.
func (f *file) servers() []Server {
	root := f.doc.Get()
	servers := f.serversUnder(f.project, []string{spelling(root, f.app.key)}, root)
	// Gemini CLI switches servers off in lists of their own.
	allowed, excluded := lookup(root, "mcp", "allowed"), stringsOf(lookup(root, "mcp", "excluded"))
	for i, s := range servers {
		if slices.Contains(excluded, s.Name) || allowed.Kind() == '[' && !slices.Contains(stringsOf(allowed), s.Name) {
			servers[i].entry.Disabled = true
		}
	}
	projects := spelling(root, "projects")
	for _, project := range root.Get(projects).Members() {
		if folder := config.ProjectFolder(project.Name); filepath.IsAbs(folder) {
			servers = append(servers, f.serversUnder(folder, []string{projects, project.Name, spelling(project.Node, f.app.key)}, project.Node)...)
		}
	}
	return servers
}

// serversUnder reads the object at path, which parent holds.
func (f *file) serversUnder(project string, path []string, parent jsonc.Node) (servers []Server) {
	entries := parent.Get(path[len(path)-1]).Members()
	last := map[string]int{}
	for i, m := range entries {
		last[m.Name] = i
	}
	for i, m := range entries {
		// Of two equal keys the last counts, as it does for the client.
		if last[m.Name] != i || m.Kind() == 'n' || config.IsRemark(m) {
			continue
		}
		s := f.app.readServer(m.Name, m.Node)
		s.Project, s.From, s.path = project, f.Path, append(slices.Clip(path), m.Name)
		s.entry.Disabled = s.entry.Disabled || slices.Contains(stringsOf(lookup(parent, "disabledMcpServers")), m.Name)
		if s.obstacle != nil {
			s.obstacle = fmt.Errorf("%s: %w", f.doc.Position(s.path...), s.obstacle)
		}
		servers = append(servers, s)
	}
	return servers
}

// refusedIn lists the servers of a project's file that the user has turned
// down, which Claude Code notes in its user file and in the project's settings.
func (f *file) refusedIn(root string) (names []string) {
	for _, project := range f.doc.Get("projects").Members() {
		if config.ProjectFolder(project.Name) == root {
			names = slices.Concat(names, stringsOf(project.Get("disabledMcpjsonServers")), stringsOf(project.Get("disabledMcpServers")))
		}
	}
	if f.app.Name == "claude-code" {
		for _, name := range []string{"settings.json", "settings.local.json"} {
			if settings, err := f.app.open(filepath.Join(root, ".claude", name), root); err == nil {
				names = append(names, stringsOf(settings.doc.Get("disabledMcpjsonServers"))...)
			}
		}
	}
	return names
}

// projectServers lists the entries of a project's file.
func (f *file) projectServers(env Env) []Server {
	servers := f.servers()
	if user, err := f.app.open(f.app.userFile(env), ""); err == nil && f.project != "" {
		refused := user.refusedIn(f.project)
		for i := range servers {
			servers[i].entry.Disabled = servers[i].entry.Disabled || slices.Contains(refused, servers[i].Name)
		}
	}
	return servers
}
