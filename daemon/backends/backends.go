// Package backends keeps the programs that the workbench has asked for: Python
// backends and local servers. The supervisor runs them; this adds names, ports
// and the tabs that own them.
package backends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"contextd/daemon/supervisor"
	"contextd/proto"
)

const (
	mostRunning = 64
	// mostEnded is how many are remembered for the sake of their last output.
	mostEnded   = 32
	longestName = 64
)

// ErrUnknown is wrapped by the error for a name that no backend has.
var ErrUnknown = errors.New("no backend has been started as")

// Options connects a Set to the daemon.
type Options struct {
	Start func(supervisor.Program) (*supervisor.Running, error)
	// Freed is called with the port of a backend that has ended.
	Freed func(port int)
}

// Set is the backends, running and lately ended.
type Set struct {
	options Options
	mu      sync.Mutex
	all     []*backend
}

// New returns an empty set.
func New(options Options) *Set { return &Set{options: options} }

// Start runs a program, unless the same one runs already, and waits for its
// port. One that is slower than launch.WaitMS is left running, as Starting.
func (s *Set) Start(ctx context.Context, launch proto.BackendLaunch) (proto.Backend, error) {
	if launch.Name == "" || len(launch.Name) > longestName || strings.ContainsFunc(launch.Name, unicode.IsControl) {
		return proto.Backend{}, fmt.Errorf("a backend's name must be one line of 1 to %d bytes", longestName)
	}
	b, outdated, err := s.place(launch)
	for outdated {
		b.stop()
		b, outdated, err = s.place(launch)
	}
	if err != nil {
		return proto.Backend{}, err
	}
	select {
	case <-b.ready:
	case <-b.ended:
		return proto.Backend{}, b.earlyEnd()
	case <-time.After(time.Duration(launch.WaitMS) * time.Millisecond):
	case <-ctx.Done():
		return proto.Backend{}, ctx.Err()
	}
	return b.describe(), nil
}

// place returns the backend of a launch, or an outdated one that must end first.
func (s *Set) place(launch proto.BackendLaunch) (b *backend, outdated bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	running := 0
	for _, other := range s.all {
		switch theirs := other.launch; {
		case isClosed(other.ended):
		case other.leaving() && (theirs.Name == launch.Name || theirs.Port == launch.Port):
			return other, true, nil
		case theirs.Name == launch.Name && !sameProgram(theirs, launch):
			return nil, false, fmt.Errorf("another backend named %q is running, on port %d: stop it, or choose another name", launch.Name, theirs.Port)
		case theirs.Name == launch.Name:
			return other, theirs.Revision != launch.Revision, nil
		case theirs.Port == launch.Port && launch.Port != 0:
			return nil, false, fmt.Errorf("port %d is taken by the backend %q: stop it, or choose another port", launch.Port, theirs.Name)
		default:
			running++
		}
	}
	if running >= mostRunning {
		return nil, false, fmt.Errorf("%d backends are running, which is the limit", mostRunning)
	}
	if launch.Port != 0 && listens(launch.Port) {
		return nil, false, fmt.Errorf("port %d is taken by another program, which was left alone: choose another port", launch.Port)
	}
	process, err := s.options.Start(supervisor.Program{Name: launch.Name, Command: launch.Command, Args: launch.Args, Env: launch.Env, Dir: launch.Dir})
	if err != nil {
		return nil, false, err
	}
	b = newBackend(launch, process, s.options.Freed)
	excess := len(s.all) - running - mostEnded
	s.all = append(slices.DeleteFunc(s.all, func(old *backend) bool {
		if !isClosed(old.ended) {
			return false
		}
		excess--
		return excess >= 0 || old.launch.Name == launch.Name
	}), b)
	return b, false, nil
}

func sameProgram(a, b proto.BackendLaunch) bool {
	a.Tab, a.Revision, a.WaitMS = b.Tab, b.Revision, b.WaitMS
	return reflect.DeepEqual(a, b)
}

// List describes the backends, by name.
func (s *Set) List() []proto.Backend {
	list := []proto.Backend{}
	for _, b := range s.matching(func(proto.BackendLaunch) bool { return true }) {
		list = append(list, b.describe())
	}
	slices.SortFunc(list, func(a, b proto.Backend) int { return cmp.Compare(a.Name, b.Name) })
	return list
}

// Stop ends a backend's whole tree, and waits until it is gone.
func (s *Set) Stop(name string) (proto.Backend, error) {
	for _, b := range s.matching(func(launch proto.BackendLaunch) bool { return launch.Name == name }) {
		b.stop()
		return b.describe(), nil
	}
	return proto.Backend{}, fmt.Errorf("%w %q", ErrUnknown, name)
}

// StopAll is Stop for every backend that matches.
func (s *Set) StopAll(match func(proto.BackendLaunch) bool) {
	var stopping sync.WaitGroup
	for _, b := range s.matching(match) {
		stopping.Go(b.stop)
	}
	stopping.Wait()
}

func (s *Set) matching(match func(proto.BackendLaunch) bool) []*backend {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.all), func(b *backend) bool { return !match(b.launch) })
}
