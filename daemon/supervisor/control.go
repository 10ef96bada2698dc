package supervisor

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"contextd/daemon/config"
	"contextd/gateway"
	"contextd/proto"
)

// ErrUnknown is wrapped by the error for a name that no server has.
var ErrUnknown = errors.New("no server is named")

var errRestarted = errors.New("it was restarted")

func unknown(name string) error {
	return fmt.Errorf("%w %q: `contextd status` lists the servers", ErrUnknown, name)
}

func (s *Supervisor) checkName(name string) error {
	if kindOf(config.Server{Name: name}) == proto.KindBuiltin ||
		slices.ContainsFunc(s.config.Entries(), func(entry config.Server) bool { return entry.Name == name }) ||
		slices.ContainsFunc(s.programs, func(program *Running) bool { return program.name == name }) {
		return nil
	}
	return unknown(name)
}

// Restart rereads the login shell, forgets a server's cached lists, and restarts
// its instances. It does not wait for them; Settled does.
func (s *Supervisor) Restart(name string) error {
	s.mu.Lock()
	err := s.checkName(name)
	s.mu.Unlock()
	if err != nil {
		return err
	}
	login, loginErr := ReadLoginShell(context.Background())

	s.mu.Lock()
	defer s.mu.Unlock()
	if loginErr == nil {
		s.loginEnv = parseEnvironment(login)
	} else {
		s.options.Log.Warn("keeping the last login environment", "error", loginErr)
	}
	s.cache.forget(name)
	// Those that the new environment replaces are fresh without a restart.
	before := s.named(name)
	s.resolveAgain()
	for _, in := range before {
		if !in.isRetired() {
			in.started = true
			in.send(order{kind: orderRestart, cause: errRestarted})
		}
	}
	return nil
}

// Stop stops a server's instances. The next call to one starts it again.
func (s *Supervisor) Stop(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, in := range s.named(name) {
		in.started = true
		in.send(order{kind: orderStop, cause: errStopped})
	}
	for _, program := range s.programs {
		if program.name == name {
			program.release()
		}
	}
	return s.checkName(name)
}

// Start starts a server's instances in a project, or one if it has none there.
// Without a root it starts those of every project. It does not wait.
func (s *Supervisor) Start(name, root string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	instances := slices.DeleteFunc(s.named(name), func(in *instance) bool {
		own := in.launch.Load().root
		return root != "" && own != "" && own != root
	})
	if len(instances) == 0 {
		l := s.resolveNamed(name, gateway.Client{View: proto.View{Root: root, Server: name}})
		if l == nil {
			return s.whyAbsent(name, root)
		}
		instances = append(instances, s.keepWarm(l))
	}
	for _, in := range instances {
		in.called.Store(in.called.Load() || in.launch.Load().entry.Lazy)
		in.start(in.launch.Load())
	}
	s.tidy()
	return nil
}

func (s *Supervisor) whyAbsent(name, root string) error {
	for _, entry := range s.entriesFor(gateway.Client{View: proto.View{Root: root, Server: name}}) {
		if entry.Name == name {
			return fmt.Errorf("the server %q is disabled: run `contextd enable %[1]s`", name)
		}
	}
	for _, entry := range s.config.Entries() {
		if entry.Name == name {
			return fmt.Errorf("the server %q belongs to the project %s: name that as the root", name, entry.Project)
		}
	}
	return unknown(name)
}

// Settled waits until a server's instances have carried out the orders given so
// far, and returns the failure of one that did not start.
func (s *Supervisor) Settled(ctx context.Context, name string) error {
	s.mu.Lock()
	instances := s.named(name)
	s.mu.Unlock()
	var first error
	for _, in := range instances {
		_, err := in.outcome(ctx, in.lastTicket(), false)
		if first == nil && !errors.Is(err, errStopped) && !errors.Is(err, errRetired) {
			first = err
		}
	}
	return first
}

// Try starts a server as a client in root with env would, and returns its lists.
// The error of one that fails has its exit code and last output.
func (s *Supervisor) Try(ctx context.Context, name, root string, env []string) (*gateway.Catalog, error) {
	l := s.open(gateway.Client{View: proto.View{Root: root, Server: name}, Env: env}, func() {})
	defer l.Close()
	if servers := l.Servers(); len(servers) > 0 {
		b := servers[0].(*binding)
		// A start that is backing off failed before this try began.
		if in := b.instance.Load(); in != nil && in.now().state == proto.Backoff {
			in.send(order{kind: orderRestart, cause: errRestarted})
		}
		return b.list(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil, s.whyAbsent(name, root)
}
