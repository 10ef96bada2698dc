package supervisor

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"

	"contextd/daemon/config"
	"contextd/gateway"
	"contextd/proto"
)

// launch is an entry as it resolves for one client. It is never modified.
type launch struct {
	// entry is expanded, unless err is set.
	entry  config.Server
	client gateway.Client
	kind   proto.Kind
	Choice
	// root is the client's project, or empty for a shared server.
	root    string
	command command
	// secrets are never shown, and credentials are also kept out of the cache.
	secrets, credentials []string
	// err says why the server cannot start for this client.
	err error

	// entryKey is the same for every launch of one entry's program.
	entryKey string
	// programKey covers all that can change a process's answers.
	programKey string
	// key adds how the process is used. Only equal keys share an instance.
	key string
}

func digest(values ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", values))
	return hex.EncodeToString(sum[:16])
}

// offersRoots reports whether the server is told that it may ask for roots.
func (l *launch) offersRoots() bool { return l.entry.Roots && l.Scope != proto.ScopeShared }

// entriesFor returns the servers that exist for a client, built-in ones first.
func (s *Supervisor) entriesFor(c gateway.Client) []config.Server {
	return append(s.builtinEntries(c), s.config.ServersFor(c.Root)...)
}

// selects reports whether a client's view holds a server.
func selects(c gateway.Client, entry config.Server) bool {
	switch {
	case c.Server != "":
		return c.Server == entry.Name
	case len(c.Only) > 0:
		return slices.Contains(c.Only, entry.Name)
	}
	return c.Survey || entry.Merged && !entry.Disabled
}

// resolve works out how an entry would start for a client. env is the client's
// environment over the login shell's.
func (s *Supervisor) resolve(entry config.Server, c gateway.Client, env environment) *launch {
	l := &launch{entry: entry, client: c, kind: kindOf(entry), entryKey: entryKey(entry)}
	l.Choice = ChooseScope(entry, s.cache.traits(l.entryKey).Tools)
	if l.Scope != proto.ScopeShared {
		l.root = c.Root
	}
	var identity []any
	switch {
	case entry.Err != nil:
		l.err = entry.Err
	case l.kind == proto.KindBuiltin:
		identity = s.resolveBuiltin(l, env)
	default:
		identity, l.err = s.resolveEntry(l, env)
	}
	if l.err != nil {
		identity = []any{l.err.Error()}
	}
	l.programKey = digest(l.entryKey, entry.ProtocolVersion, l.offersRoots(), digest(identity...))
	l.key = digest(l.programKey, l.root, l.Scope, l.MaxConcurrent, entry.Timeout, entry.Dev)
	return l
}

func entryKey(entry config.Server) string {
	return digest(entry.Name, entry.Command, words(entry.Args), entry.Cwd, entry.URL)
}

// words makes a missing list and an empty one equal in a digest.
func words(list []string) string { return fmt.Sprintf("%q", list) }

func kindOf(entry config.Server) proto.Kind {
	switch {
	case entry.Name == proto.RepoServer || entry.Name == proto.WorkbenchServer:
		return proto.KindBuiltin
	case entry.URL != "":
		return proto.KindRemote
	}
	return proto.KindStdio
}

// resolveEntry fills in a configured server's launch, and returns the values
// that must be equal for two clients to share it.
func (s *Supervisor) resolveEntry(l *launch, env environment) (identity []any, err error) {
	expanded := environment{}
	entry, err := l.entry.Expand(func(name string) (string, bool) {
		value, ok := env.lookup(name)
		expanded[name] = value
		return value, ok
	}, l.client.Root)
	if err != nil {
		return nil, err
	}
	l.entry = entry
	inherited := env.only(func(name string) bool { return name != "PWD" && inherits(entry.InheritEnv, name) })
	l.secrets = secretsOf(entry, expanded, inherited)
	l.credentials = credentialsIn(entry.Env, entry.Headers, expanded, inherited)
	if l.kind == proto.KindRemote {
		oauth := entry.OAuth
		return []any{entry.URL, entry.Type, words(environment(entry.Headers).list()),
			oauth.ClientID, oauth.ClientSecret, words(oauth.Scopes), oauth.RedirectURI}, nil
	}

	// Neither a client's toolchain nor its cloud account may cause a second
	// process on one store, so such a server follows the login shell in both.
	base := env
	if l.oneStore {
		base = s.loginEnv.over(env.only(isAmbient))
	}
	distinct := base.only(isSelector)
	maps.Copy(distinct, inherited)
	for name, value := range entry.Env {
		distinct[variableName(name)] = value
	}
	childEnv := base.only(isAmbient)
	maps.Copy(childEnv, distinct)

	place := s.loginEnv.home()
	if entry.Project != "" {
		// Even when shared, a project's entry means its paths from that project.
		place = config.ProjectFolder(entry.Project)
	}
	dir := within(cmp.Or(l.root, place), entry.Cwd)
	if l.command, err = findCommand(entry.Command, entry.Args, childEnv, dir); err != nil {
		return nil, err
	}
	program := entry.Command
	if !l.oneStore {
		program = l.command.identity()
	}
	return []any{program, words(entry.Args), dir, words(distinct.list())}, nil
}

// resolveNamed resolves one server for a client. It returns nil if the client
// has no such server, or it is disabled.
func (s *Supervisor) resolveNamed(name string, c gateway.Client) *launch {
	for _, entry := range s.entriesFor(c) {
		if entry.Name == name && !entry.Disabled {
			return s.resolve(entry, c, s.environmentOf(c))
		}
	}
	return nil
}

func (s *Supervisor) environmentOf(c gateway.Client) environment {
	return parseEnvironment(c.Env).over(s.loginEnv)
}
