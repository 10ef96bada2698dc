package clients

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"contextd/daemon/config"
	"contextd/daemon/jsonc"
	"contextd/proto"
)

// Server is one entry of a client's file.
type Server struct {
	Name string
	// Project is the folder that the entry is for, if any, and From its file.
	Project, From string
	// Shim is set if the entry launches context-server.
	Shim *Shim

	// entry is the same server in contextd's terms, unless there is an obstacle.
	entry    config.Server
	obstacle error
	// caveats say what the user must still do for the entry to work as it did.
	caveats []string
	// ignored are the keys whose meaning is not known.
	ignored []string
	// filtered is set if the client hides some of the server's tools.
	filtered bool
	// client is the name of the client, and path leads to the entry in its file.
	client string
	path   []string
}

// Shim is a launch of context-server.
type Shim struct {
	Program string
	Args    []string
}

// View returns what the launch serves, with its root as it is written.
func (s Shim) View() (view proto.View) {
	for i, arg := range s.Args {
		flag, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		if !joined && i+1 < len(s.Args) {
			value = s.Args[i+1]
		}
		switch {
		case !strings.HasPrefix(arg, "-"):
		case flag == "server":
			view.Server = value
		case flag == "repo-root":
			view.Root = value
		case flag == "only":
			view.Only = append(view.Only, proto.SplitNames(value)...)
		case flag == "compact":
			view.Compact = true
		}
	}
	return view
}

// The keys of an entry, folded. launchKeys say how to reach the server, so a
// move takes them away. The others are the client's own business.
func launchKeys() []string {
	return []string{"command", "args", "env", "cwd", "envfile", "type", "transport", "url", "serverurl", "httpurl", "headers", "oauth", "auth",
		"envvars", "httpheaders", "envhttpheaders", "bearertokenenvvar", "scopes", "authprovidertype"}
}

func filterKeys() []string {
	return []string{"includetools", "excludetools", "enabledtools", "disabledtools"}
}

func clientKeys() []string {
	return []string{"id", "name", "description", "source", "settings", "version", "gallery", "dev", "trust", "autoapprove", "alwaysallow", "tools",
		"timeout", "startuptimeoutsec", "startuptimeoutms", "tooltimeoutsec", "required"}
}

// obstacleIn names a setting without which the server would run otherwise, or
// with more rights, than it does now.
func obstacleIn(m jsonc.Member) error {
	value, _ := m.Scalar()
	switch key := config.Fold(m.Name); {
	case m.Kind() == 'n' || m.Kind() == 'f' || m.Kind() == '"' && value == "":
	case key == "envfile":
		return fmt.Errorf(`contextd does not read an %q: put its variables under "env"`, m.Name)
	case key == "sandboxenabled" || key == "sandbox":
		return errors.New("the client runs it in a sandbox, and contextd has none: leave it with the client")
	case key == "remote" || key == "experimentalenvironment" && value != "local":
		return errors.New("the client runs it on another machine: leave it with the client")
	case key == "headershelper" || key == "httpheadershelper":
		return fmt.Errorf(`contextd does not run a %q: put the headers under "headers"`, m.Name)
	case key == "oauthresource" || key == "authprovidertype" && value != "dynamic_discovery" || key == "auth" && m.Kind() != '{' && value != "oauth":
		return fmt.Errorf("only the client can sign in as %q says: leave it with the client", m.Name)
	}
	return nil
}

// readServer puts an entry into contextd's terms.
func (a App) readServer(name string, node jsonc.Node) Server {
	s := Server{Name: name, client: a.Name}
	if node.Kind() != '{' {
		s.obstacle = errors.New("its entry must be an object")
		return s
	}
	fields := map[string]any{}
	for _, m := range node.Members() {
		s.obstacle = cmp.Or(s.obstacle, obstacleIn(m))
		key := config.Fold(m.Name)
		switch {
		case m.Kind() == 'n' || config.IsRemark(m) || slices.Contains(clientKeys(), key):
		case slices.Contains(filterKeys(), key):
			s.filtered = s.filtered || len(m.Elements()) > 0 || key == "includetools" || key == "enabledtools"
		case slices.Contains(launchKeys(), key):
			a.translate(key, m.Node, fields)
		case slices.Contains([]string{"disabled", "enabled", "scope", "scopeguessed", "maxconcurrent", "inheritenv"}, key):
			fields[key] = m.JSON()
		case m.Kind() != 'f':
			s.ignored = append(s.ignored, m.Name)
		}
	}
	if _, typed := fields["type"]; a.Name == "gemini" && !typed && lookup(node, "url").Exists() && !lookup(node, "httpUrl").Exists() {
		fields["type"] = "sse"
	}
	text, err := json.Marshal(fields)
	if err == nil {
		s.entry, err = config.ParseServer("it", text)
	}
	if err != nil && a.Name == "zed" && fields["command"] == nil && fields["url"] == nil {
		err = errors.New("one of Zed's extensions supplies it: leave it with Zed")
	}
	if err != nil {
		s.obstacle = cmp.Or(s.obstacle, errors.New(strings.Replace(err.Error(), `"it" `, "it ", 1)))
		return s
	}
	program := strings.ToLower(path.Base(strings.ReplaceAll(s.entry.Command, `\`, "/")))
	if strings.TrimSuffix(program, ".exe") == "context-server" {
		s.Shim = &Shim{Program: s.entry.Command, Args: slices.Clone(s.entry.Args)}
	}
	s.rewriteVariables(a.variables)
	s.addCodexHeaders(node)
	return s
}

// translate stores a launch key under the name, and in the shape, that
// contextd's config has for it.
func (a App) translate(key string, value jsonc.Node, fields map[string]any) {
	oauth, _ := fields["oauth"].(map[string]any)
	if oauth == nil {
		oauth = map[string]any{}
	}
	switch key {
	case "command":
		fields[key] = value.JSON()
		// Zed's first form nests the launch.
		for _, m := range value.Members() {
			a.translate(strings.Replace(config.Fold(m.Name), "path", "command", 1), m.Node, fields)
		}
	case "args", "env", "cwd", "type", "headers":
		fields[key] = value.JSON()
	case "transport":
		fields["type"] = value.JSON()
	case "url", "serverurl":
		if fields["url"] == nil {
			fields["url"] = value.JSON()
		}
	case "httpurl":
		fields["url"], fields["type"] = value.JSON(), "http"
	case "httpheaders":
		fields["headers"] = value.JSON()
	case "envvars":
		names := stringsOf(value)
		for _, element := range value.Elements() {
			if name, ok := element.Get("name").Scalar(); ok {
				names = append(names, name)
			}
		}
		fields["inheritenv"] = names
	case "scopes":
		oauth["scopes"], fields["oauth"] = value.JSON(), oauth
	case "oauth", "auth":
		for _, m := range value.Members() {
			text, _ := m.Scalar()
			switch key := config.Fold(m.Name); {
			case key == "callbackport":
				oauth["redirecturi"] = "http://localhost:" + text + "/callback"
			case key == "scopes" && m.Kind() == '"':
				oauth[key] = strings.Fields(text)
			case slices.Contains([]string{"clientid", "clientsecret", "scopes", "redirecturi"}, key):
				oauth[key] = m.JSON()
			}
		}
		fields["oauth"] = oauth
	}
}

func (s *Server) rewriteVariables(notation func(string) string) {
	inputs := map[string]string{}
	rewrite := func(value string) string {
		return notation(replaceInputs(value, func(input, variable string) { inputs[input] = variable }))
	}
	e := &s.entry
	for _, value := range []*string{&e.Command, &e.Cwd, &e.URL, &e.OAuth.ClientID, &e.OAuth.ClientSecret} {
		*value = rewrite(*value)
	}
	for i, arg := range e.Args {
		e.Args[i] = rewrite(arg)
	}
	for _, values := range []map[string]string{e.Env, e.Headers} {
		for name, value := range values {
			values[name] = rewrite(value)
		}
	}
	for _, input := range slices.Sorted(maps.Keys(inputs)) {
		s.caveats = append(s.caveats, fmt.Sprintf("only an editor can ask for %s, so contextd reads ${%s} in its place: export %[2]s, or put the value in contextd's config", input, inputs[input]))
	}
	if _, err := e.Expand(func(string) (string, bool) { return "set", true }, "/"); err != nil {
		s.caveats = append(s.caveats, err.Error())
	}
}

// addCodexHeaders adds the headers whose values Codex takes from variables.
func (s *Server) addCodexHeaders(node jsonc.Node) {
	headers := map[string]string{}
	maps.Copy(headers, s.entry.Headers)
	for _, m := range lookup(node, "env_http_headers").Members() {
		variable, _ := m.Scalar()
		headers[m.Name] = "${" + variable + ":-}" // Codex does without one that is not set.
	}
	if variable, ok := lookup(node, "bearer_token_env_var").Scalar(); ok {
		headers["Authorization"] = "Bearer ${" + variable + "}"
	}
	s.entry.Headers = headers
}
