// Package bridge calls tools for programs that can only read and write files. A
// JSON file that appears in a folder is a command, and is answered by another.
package bridge

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	commandSuffix  = ".json"
	responseSuffix = ".response.json"
	// A command is renamed before it runs, so that not even a crash repeats it.
	runningSuffix = ".running"

	// maxAge is how long a response is kept, and how long before the bridge
	// started a command may have been written.
	maxAge = 10 * time.Minute
	// writeTime is how long a file that is not yet JSON may go unchanged.
	writeTime = 5 * time.Second
	// settleTime gathers a burst of writes into one look at the folder.
	settleTime = 5 * time.Millisecond
)

// Call runs a tool, and returns its MCP result.
type Call func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error)

type bridge struct {
	folder *os.Root
	call   Call
	// starting is set for the first look at the folder.
	starting bool
}

// Serve answers the commands in dir, oldest first and one at a time, until ctx
// ends. It makes dir, and makes it again if it is removed.
func Serve(ctx context.Context, dir string, call Call) error {
	for ctx.Err() == nil {
		if err := watch(ctx, filepath.Clean(dir), call); err != nil && !errors.Is(err, errRemoved) {
			return fmt.Errorf("the file bridge is off: %w", err)
		}
		// Whoever removed the folder may be removing its parent too.
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return nil
}

var errRemoved = errors.New("the folder was removed")

func watch(ctx context.Context, dir string, call Call) error {
	// Whoever can write in the folder can start programs as the user.
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Chmod(dir, 0o700)); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	if err := watcher.Add(dir); err != nil {
		return err
	}
	due := time.NewTimer(0)
	defer due.Stop()
	b := bridge{call: call, starting: true}
	for {
		select {
		case <-ctx.Done():
			return nil
		case e := <-watcher.Events:
			if e.Name == dir && e.Has(fsnotify.Remove|fsnotify.Rename) {
				return errRemoved
			}
			due.Reset(settleTime)
		case <-watcher.Errors:
			due.Reset(settleTime) // events were lost, and a look makes up for them
		case <-due.C:
			next, err := b.look(ctx, dir)
			b.starting = false
			if errors.Is(err, fs.ErrNotExist) {
				return errRemoved
			} else if err != nil {
				return err
			}
			if !next.IsZero() {
				due.Reset(time.Until(next))
			}
		}
	}
}

// look deals with every file, and returns when to look again if nothing changes.
func (b bridge) look(ctx context.Context, dir string) (next time.Time, err error) {
	// The folder is not held open between looks, which would hide its removal.
	folder, err := os.OpenRoot(dir)
	if err != nil {
		return next, err
	}
	defer folder.Close()
	files, err := regularFiles(folder)
	if err != nil {
		return next, err
	}
	b.folder = folder
	for _, file := range files {
		if ctx.Err() != nil {
			break
		}
		again, err := b.handle(ctx, file.Name())
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return next, err
		}
		if !again.IsZero() && (next.IsZero() || again.Before(next)) {
			next = again
		}
	}
	return next, nil
}

// regularFiles lists a folder, oldest first.
func regularFiles(folder *os.Root) ([]fs.FileInfo, error) {
	entries, err := fs.ReadDir(folder.FS(), ".")
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int {
		return cmp.Or(a.ModTime().Compare(b.ModTime()), cmp.Compare(a.Name(), b.Name()))
	})
	return files, err
}

// handle returns when the file will next need attention, if it is still there.
func (b bridge) handle(ctx context.Context, name string) (again time.Time, err error) {
	// The commands before this one may have taken a while.
	info, err := b.folder.Lstat(name)
	if err != nil {
		return again, err
	}
	switch lower := strings.ToLower(name); {
	case strings.HasPrefix(name, "."):
		// A temporary file, of an editor's or of ours.
	case strings.HasSuffix(lower, responseSuffix):
		if expiry := info.ModTime().Add(maxAge); time.Now().Before(expiry) {
			return expiry, nil
		}
		return again, b.folder.Remove(name)
	case strings.HasSuffix(lower, commandSuffix+runningSuffix):
		c, _ := b.read(name) // only the id is wanted
		return again, b.answer(name, c, nil, errors.New("the daemon stopped while this command ran; it was not repeated"))
	case strings.HasSuffix(lower, commandSuffix):
		return b.run(ctx, info)
	}
	return again, nil
}

func (b bridge) run(ctx context.Context, file fs.FileInfo) (again time.Time, err error) {
	c, problem := b.read(file.Name())
	if errors.Is(problem, fs.ErrNotExist) {
		return again, nil
	}
	if patience := file.ModTime().Add(writeTime); errors.Is(problem, errUnreadable) && time.Now().Before(patience) {
		return patience, nil
	}
	if b.starting && time.Since(file.ModTime()) > maxAge {
		problem = errors.New("the command was written long before the workbench was turned on, and was not run")
	}
	claimed := file.Name() + runningSuffix
	if b.folder.Rename(file.Name(), claimed) != nil {
		return time.Now().Add(time.Second), nil // on Windows, its writer still has it open
	}
	// The answer to an earlier command with this id must not pass for this one's.
	_ = b.folder.Remove(c.responseFile())
	var result any
	if problem == nil {
		result, problem = outcome(b.call(ctx, c.tool, c.arguments))
	}
	return again, b.answer(claimed, c, result, problem)
}
