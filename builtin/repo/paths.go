package repo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"contextd/builtin/repo/fault"
	"contextd/builtin/repo/tree"
)

// folder resolves the value of a parameter that must name a folder.
func (c *call) folder(param, name string) (string, error) {
	real, err := c.tree.Resolve(name)
	if err != nil {
		return "", err
	}
	if c.guard.InGit(real) {
		return "", c.guard.CheckName(real)
	}
	dir, err := c.tree.OpenDir(real)
	if err == nil {
		return real, dir.Close()
	}
	if info, statErr := os.Lstat(c.tree.Abs(real)); statErr == nil && !info.IsDir() {
		return "", fault.InvalidParameters.Errorf("%s %q is a file, not a folder; read it with read_file", param, name)
	}
	return "", c.openError(name, err)
}

// entry resolves a name as git knows it: a link at the end stands for itself.
// It need not exist, but it may not lead outside.
func (c *call) entry(name string) (string, error) {
	real, err := c.tree.Resolve(name)
	if err != nil || real == "" {
		return real, err
	}
	dir, base := filepath.Split(filepath.Clean(name))
	if parent, err := c.tree.Resolve(dir); err == nil && base != ".." {
		return path.Join(parent, base), nil
	}
	return real, nil // reached by a link from outside the root
}

// openError explains why a resolved name could not be opened.
func (c *call) openError(name string, err error) error {
	switch {
	case errors.Is(err, tree.ErrLink):
		return fault.PathContainment.Errorf("%q became a symbolic link during the call; try again", name)
	case tree.Gone(err):
		return fault.FileNotFound.Errorf("%q does not exist in %s; look for it with search_files or list_directory", name, c.tree.Path())
	case errors.Is(err, fs.ErrPermission):
		return fault.Internal.Errorf("permission to read %q was denied; change its mode or owner", name)
	}
	return &fs.PathError{Op: "open", Path: name, Err: err}
}

// isIgnored reports whether git ignores a folder. Naming one opens it to a search.
func (c *call) isIgnored(ctx context.Context, dir string) bool {
	if dir == "" {
		return false
	}
	_, ignored := c.walker.Reach(ctx, dir)
	return ignored
}

// noteGitFailure says so if a search had to do without the list of tracked files.
func (c *call) noteGitFailure() {
	if top, err := c.walker.Views.Failure(); err != nil {
		c.notes = append(c.notes, fmt.Sprintf("Files that are both tracked and ignored were not searched in %s, as they could not be listed: %v", top, err))
	}
}
