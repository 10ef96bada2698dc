package supervisor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// Program is a backend that does not speak MCP.
type Program struct {
	Name, Command string
	Args          []string
	// Env is added to the login shell's environment.
	Env []string
	Dir string
}

// Running is a started Program. It has a keeper, a log and an entry in the
// status, and is not restarted.
type Running struct {
	id, name string
	since    time.Time
	process  *process
	released atomic.Bool
	done     chan struct{}
}

// StartProgram starts a backend.
func (s *Supervisor) StartProgram(p Program) (*Running, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed
	}
	given := parseEnvironment(p.Env)
	env := given.over(s.loginEnv)
	c, err := findCommand(p.Command, p.Args, env, cmp.Or(p.Dir, env.home()))
	if err != nil {
		return nil, fmt.Errorf("%s cannot start: %w", p.Name, err)
	}
	log := s.logs.of(p.Name)
	process, err := s.spawn(c, newOutput(log, credentialsIn(given)), false)
	if err != nil {
		return nil, fmt.Errorf("%s cannot start: %w", p.Name, err)
	}
	log.note("started as pid " + strconv.Itoa(process.pid))
	s.lastID++
	r := &Running{id: "s" + strconv.Itoa(s.lastID), name: p.Name, since: time.Now(), process: process, done: make(chan struct{})}
	s.programs = append(s.programs, r)
	s.running.Go(func() {
		<-process.gone
		process.stdin.Close()
		log.note("it " + process.ending)
		log.closeFile()
		s.mu.Lock()
		s.programs = slices.DeleteFunc(s.programs, func(other *Running) bool { return other == r })
		s.mu.Unlock()
		close(r.done)
		s.options.Changed()
	})
	s.options.Changed()
	return r, nil
}

// PID is the program's own.
func (r *Running) PID() int { return r.process.pid }

// Done is closed once the program has ended and its whole tree is gone.
func (r *Running) Done() <-chan struct{} { return r.done }

// Err says how the program ended by itself. It is nil while the program runs,
// and after Stop.
func (r *Running) Err() error {
	if !isClosed(r.process.exited) || r.released.Load() {
		return nil
	}
	return fmt.Errorf("%s %s", r.name, r.process.ending)
}

// Tail returns the last lines of its stdout and stderr.
func (r *Running) Tail() []string { return r.process.output.tail() }

// Stop ends the whole tree, and waits until it is gone.
func (r *Running) Stop() {
	r.release()
	r.process.stop()
	<-r.done
}

func (r *Running) release() {
	if !isClosed(r.process.exited) {
		r.released.Store(true)
	}
	r.process.release()
}
