// Package libraries installs the npm packages that tabs use, and turns them
// into the few scripts that a page loads.
package libraries

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

//go:embed package.json package-lock.json
var manifests embed.FS

// The scripts in an installed folder.
const (
	React    = "react.js"
	Icons    = "icons.js"
	Tailwind = "tailwind.js"
	Axe      = "axe.js"
)

// recipe changes with the way that the scripts are built, so that an upgrade
// does not find those of the old way in its cache.
const recipe = "1"

// Cache is where the scripts are kept.
type Cache struct {
	dir string

	mu      sync.Mutex
	current *installation
}

type installation struct {
	done chan struct{}
	err  error
}

// New returns the cache that is in a folder. It installs nothing yet.
func New(parent string) *Cache {
	lock, _ := manifests.ReadFile("package-lock.json") // Embedded, so present.
	sum := sha256.Sum256(append(lock, recipe...))
	return &Cache{dir: filepath.Join(parent, fmt.Sprintf("libraries-%x", sum[:6]))}
}

// Dir is the folder of the scripts. Its name changes when they do.
func (c *Cache) Dir() string { return c.dir }

// Ensure installs the scripts unless they are there. The installation goes on
// when ctx ends, so that a client with a short timeout succeeds on its retry.
func (c *Cache) Ensure(ctx context.Context, progress func(string)) error {
	if _, err := os.Stat(filepath.Join(c.dir, React)); err == nil {
		return nil
	}
	progress("Installing React, Tailwind, the icons and axe-core with npm; this happens once")
	c.mu.Lock()
	job := c.current
	if job == nil {
		job = &installation{done: make(chan struct{})}
		c.current = job
		go func() {
			job.err = c.install(context.WithoutCancel(ctx))
			c.mu.Lock()
			c.current = nil
			c.mu.Unlock()
			close(job.done)
		}()
	}
	c.mu.Unlock()
	select {
	case <-job.done:
		return job.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// install works in a scratch folder, so that the scripts appear all at once.
func (c *Cache) install(ctx context.Context) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return errors.New("npm was not found, and the workbench needs it once to install React and its other libraries: " +
			"install Node.js (`apt install npm`, `brew install node`, or from nodejs.org), then run `contextd restart workbench`")
	}
	scratch := c.dir + ".partial"
	if err := errors.Join(os.RemoveAll(scratch), os.MkdirAll(scratch, 0o700), os.CopyFS(scratch, manifests)); err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	cmd := exec.CommandContext(ctx, npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline", "--loglevel=error")
	cmd.Dir = scratch
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("npm could not install the workbench's libraries (%w):\n%s", err, strings.TrimSpace(string(output)))
	}
	built := filepath.Join(scratch, "built")
	if err := bundle(scratch, built); err != nil {
		return fmt.Errorf("building the workbench's libraries: %w", err)
	}
	if err := os.RemoveAll(c.dir); err != nil {
		return err
	}
	return os.Rename(built, c.dir)
}
