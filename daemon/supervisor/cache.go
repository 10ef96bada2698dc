package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"contextd/gateway"
)

const (
	// cacheFormat changes whenever an older file would be misread.
	cacheFormat = 1
	// cacheLife is how long a file is kept after its server last ran.
	cacheLife = 90 * 24 * time.Hour
)

// traits are what running an entry has shown about how it may be shared.
type traits struct {
	AsksRoots bool `json:"asks_roots"`
	// Tools are the ones that bear on its scope.
	Tools []string `json:"tools"`
}

// cache keeps catalogues and traits on disk. Files are named by digests, which
// show nothing of a launch, and any that cannot be read counts as absent.
type cache struct {
	dir string
	log *slog.Logger

	mu    sync.Mutex
	known map[string]traits
}

type cacheFile[T any] struct {
	Format  int `json:"format"`
	Content T   `json:"content"`
}

func newCache(dir string, log *slog.Logger) *cache {
	return &cache{dir: dir, log: log, known: map[string]traits{}}
}

func readCached[T any](path string) (content T) {
	var file cacheFile[T]
	if data, err := os.ReadFile(path); err != nil || json.Unmarshal(data, &file) != nil || file.Format != cacheFormat {
		return content
	}
	return file.Content
}

// write leaves out what holds a secret: some servers quote their settings.
func (c *cache) write(path string, content any, secrets []string) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	// A definition must come back byte for byte.
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(cacheFile[any]{cacheFormat, content})
	if slices.ContainsFunc(secrets, func(secret string) bool { return bytes.Contains(data.Bytes(), []byte(secret)) }) {
		_ = os.Remove(path)
		return
	}
	if err == nil {
		err = c.replace(path, data.Bytes())
	}
	if err != nil {
		c.log.Warn("cannot write the server cache", "error", err)
	}
}

// replace does not sync: a file cut short by a power loss is merely absent.
func (c *cache) replace(path string, data []byte) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(c.dir, "new-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (c *cache) traitsPath(entryKey string) string {
	return filepath.Join(c.dir, "traits-"+entryKey+".json")
}

func (c *cache) traits(entryKey string) traits {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, ok := c.known[entryKey]
	if !ok {
		known = readCached[traits](c.traitsPath(entryKey))
		c.known[entryKey] = known
	}
	return known
}

// learn adds to an entry's traits, and says whether that was news. Nothing is
// unlearned, so a scope cannot swing between two projects' lists.
func (c *cache) learn(l *launch, seen traits) (news bool) {
	c.traits(l.entryKey)
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.known[l.entryKey]
	after := traits{
		AsksRoots: before.AsksRoots || seen.AsksRoots,
		Tools:     slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Tools, seen.Tools)))),
	}
	c.known[l.entryKey] = after
	if after.AsksRoots || len(after.Tools) > 0 {
		// Writing it even when unchanged keeps it from being pruned.
		c.write(c.traitsPath(l.entryKey), after, nil)
	}
	return after.AsksRoots != before.AsksRoots || len(after.Tools) != len(before.Tools)
}

// catalogPath counts the roots only for a server that reads them.
func (c *cache) catalogPath(l *launch, roots rootSet) string {
	if !l.offersRoots() || !c.traits(l.entryKey).AsksRoots {
		roots = rootSet{}
	}
	return filepath.Join(c.dir, digest(l.entry.Name)+"-"+digest(l.programKey, string(roots.list))+".json")
}

func (c *cache) catalog(l *launch, roots rootSet) *gateway.Catalog {
	if l.entry.Dev || l.err != nil {
		return nil
	}
	return readCached[*gateway.Catalog](c.catalogPath(l, roots))
}

func (c *cache) storeCatalog(l *launch, roots rootSet, catalog *gateway.Catalog) {
	if !l.entry.Dev {
		c.write(c.catalogPath(l, roots), catalog, l.credentials)
	}
}

// forget removes all the catalogues of one server.
func (c *cache) forget(name string) {
	c.remove(func(file os.DirEntry) bool { return strings.HasPrefix(file.Name(), digest(name)) })
}

func (c *cache) prune() {
	c.remove(func(file os.DirEntry) bool {
		info, err := file.Info()
		return err == nil && time.Since(info.ModTime()) > cacheLife
	})
}

func (c *cache) remove(unwanted func(os.DirEntry) bool) {
	files, _ := os.ReadDir(c.dir)
	for _, file := range files {
		if unwanted(file) {
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
}
