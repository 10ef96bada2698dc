// Package tree is the only way that the tools reach files under the root.
//
// It works in two steps. Resolve turns a name that a client gave into a real
// path, which is relative, uses slashes, holds no link, and is "" for the root.
// Open and OpenDir then take real paths and follow no link at all, so a link
// swapped in between the steps leads neither outside nor to a secret inside.
package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"contextd/builtin/repo/fault"
)

var (
	// ErrNotRegular means that a path names a folder, FIFO, socket or device.
	ErrNotRegular = errors.New("not a regular file")
	// ErrLink means that a real path has come to hold a symbolic link.
	ErrLink = errors.New("replaced by a symbolic link")
)

// maxLinks is how many links one name may pass through, as on Linux.
const maxLinks = 40

// Tree is an open root folder.
type Tree struct {
	path string
	info fs.FileInfo
	root handle
}

// New opens the folder dir, which may be reached through links.
func New(dir string) (*Tree, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{}
	if t.path, err = filepath.EvalSymlinks(abs); err != nil {
		return nil, err
	}
	if t.info, err = os.Stat(t.path); err != nil {
		return nil, err
	}
	if !t.info.IsDir() {
		return nil, syscall.ENOTDIR
	}
	if t.root, err = openRoot(t.path); err != nil {
		return nil, err
	}
	return t, nil
}

// Close releases the root.
func (t *Tree) Close() error { return t.root.Close() }

// Path is the root's absolute path, without links.
func (t *Tree) Path() string { return t.path }

// Abs returns the absolute form of a real path.
func (t *Tree) Abs(real string) string { return filepath.Join(t.path, filepath.FromSlash(real)) }

// Is reports whether dir still names this folder, which a fresh clone would not.
func (t *Tree) Is(dir string) bool {
	for _, name := range []string{dir, t.path} {
		if info, err := os.Stat(name); err != nil || !os.SameFile(info, t.info) {
			return false
		}
	}
	return true
}

// Resolve returns the real path of name, which need not exist.
func (t *Tree) Resolve(name string) (string, error) {
	if strings.ContainsRune(name, 0) {
		return "", fault.InvalidParameters.Errorf("the path %q holds a NUL character; remove it", name)
	}
	abs := filepath.Clean(name)
	if !filepath.IsAbs(abs) && !os.IsPathSeparator(abs[0]) {
		abs = filepath.Join(t.path, name)
	}
	links := maxLinks
	abs = follow(abs, &links)
	real, inside := Within(t.path, abs)
	if !inside {
		return "", fault.PathContainment.Errorf("%q leads outside the root %s; give a path inside it", name, t.path)
	}
	if links < 0 {
		return "", fault.FileNotFound.Errorf("%q is a loop of symbolic links; name the real file", name)
	}
	return real, nil
}

// follow is filepath.EvalSymlinks for a path whose end may be missing. Without
// it, the kind of error would tell a client which files exist outside the root.
func follow(abs string, links *int) string {
	if real, err := filepath.EvalSymlinks(abs); err == nil {
		return real
	}
	parent := filepath.Dir(abs)
	if parent == abs {
		return abs
	}
	parent = follow(parent, links)
	abs = filepath.Join(parent, filepath.Base(abs))
	target, err := os.Readlink(abs)
	if err != nil {
		return abs
	}
	if *links--; *links < 0 {
		return abs
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return follow(filepath.Clean(target), links)
}

// Within returns abs relative to dir, in the form of a real path, if it lies there.
func Within(dir, abs string) (string, bool) {
	rel, err := filepath.Rel(dir, abs)
	switch {
	case err != nil || !filepath.IsLocal(rel):
		return "", false
	case rel == ".":
		return "", true
	}
	return filepath.ToSlash(rel), true
}

// Join appends a name to a real path.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Gone reports whether err says only that a path is no longer what it was
// listed as, which is normal in a tree that someone is working in.
func Gone(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ENAMETOOLONG) ||
		errors.Is(err, ErrNotRegular) || errors.Is(err, ErrLink)
}
