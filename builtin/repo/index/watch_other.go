//go:build !linux

package index

import "contextd/builtin/repo/tree"

// watcher does not exist here, so every query sweeps. FSEvents and
// ReadDirectoryChangesW report a write some time after it has returned, and a
// search in between would be stale.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) close()                                 {}
func (*watcher) add(*folder, *tree.Dir, uint64) bool    { return false }
func (*watcher) remove(*folder)                         {}
func (*watcher) drain(func(*folder, string, bool)) bool { return false }
