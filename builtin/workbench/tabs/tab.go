package tabs

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"contextd/builtin/workbench/browser"
	"contextd/builtin/workbench/compile"
	"contextd/builtin/workbench/folder"
	"contextd/builtin/workbench/site"
)

const loadLimit = 45 * time.Second

var (
	errClosed   = errors.New("the tab was closed")
	errReloaded = errors.New("the tab was reloaded; try again")
)

// Tab is one open workflow or app.
type Tab struct {
	ID string
	Entry

	set    *Set
	window *browser.Window
	host   string
	life   context.Context
	end    context.CancelCauseFunc
	// loading is held while the frame is replaced.
	loading sync.Mutex
	sources *sources

	mu    sync.Mutex
	frame *browser.Frame
	// failure is why the last load failed.
	failure error
}

// newTab is called with the set's lock held.
func newTab(s *Set, id string, entry Entry) *Tab {
	// The host follows from the path, so that a tab finds its storage again.
	sum := sha256.Sum256([]byte(entry.Path))
	t := &Tab{ID: id, Entry: entry, set: s, window: s.window, host: fmt.Sprintf("tab-%x.%s", sum[:6], s.options.Site.Domain)}
	t.life, t.end = context.WithCancelCause(context.Background())
	t.sources = watchSources(s.options.Log, func() { _ = t.refresh(false) }) // The tab shows any failure.
	return t
}

// Window is the window that the tab is in.
func (t *Tab) Window() *browser.Window { return t.window }

// Closed tells whether the tab has been closed.
func (t *Tab) Closed() bool { return t.life.Err() != nil }

// Problem says why the tab cannot be used, or is nil.
func (t *Tab) Problem() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.failure != nil || t.frame == nil {
		return t.failure
	}
	return t.frame.Problem()
}

// Frame returns the tab's page as its files now have it, so that a look after
// a save never sees the old one. The frame of a failed tab, if it has one, comes
// with the error: its console is still of use.
func (t *Tab) Frame() (*browser.Frame, error) {
	err := t.refresh(false)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.frame, err
}

// refresh loads the tab if it must, or if its files have changed.
func (t *Tab) refresh(must bool) error {
	t.loading.Lock()
	defer t.loading.Unlock()
	if t.Closed() {
		return errClosed
	}
	if !must && t.sources.current() {
		return t.Problem()
	}
	t.dropFrame(errReloaded)
	t.sources.reset()
	frame, err := t.load()
	if err != nil && frame != nil {
		// Nobody has used it yet, so a loop can be ended at no loss.
		frame.Close(err)
	}
	t.mu.Lock()
	t.frame, t.failure = frame, err
	t.mu.Unlock()
	t.set.changed()
	return err
}

func (t *Tab) dropFrame(why error) {
	t.mu.Lock()
	old := t.frame
	t.frame, t.failure = nil, nil
	t.mu.Unlock()
	if old != nil {
		old.Close(why)
	}
}

func (t *Tab) load() (*browser.Frame, error) {
	prepare := t.serveApp
	if t.Kind == Workflow {
		prepare = t.serveWorkflow
	}
	page, trace, err := prepare()
	if err != nil {
		return nil, err
	}
	frame, err := t.window.Mount(browser.FrameOptions{
		ID: t.ID, Origin: "http://" + t.host, Prelude: t.set.options.Prelude, Trace: trace, Changed: t.set.changed,
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(t.life, loadLimit, fmt.Errorf("it has not rendered after %v", loadLimit))
	defer cancel()
	// An alert as the page starts would halt it, with perhaps nobody there to answer.
	defer t.window.Attend(false)()
	return frame, frame.Load(ctx, page, t.Kind == Workflow)
}

// serveWorkflow returns the page to load, and the rewriter of its stack traces.
func (t *Tab) serveWorkflow() (page string, trace func(string) string, err error) {
	o := t.set.options
	file := o.Folder.Path(t.Path)
	t.sources.note(file)
	before := stampOf(filepath.Dir(file))
	bundle, err := compile.Workflow(o.Folder, t.Path, t.sources.note)
	if err != nil {
		// The cure may be a file that is not there yet.
		t.sources.noteAs(filepath.Dir(file), before)
		return "", nil, err
	}
	invoke := func(ctx context.Context, channel string, args []json.RawMessage) any {
		return o.Invoke(ctx, t, channel, args)
	}
	o.Site.Serve(t.host, o.Site.Workflow(t.Name, bundle, invoke, site.Files(o.Folder, filepath.Dir(file), func(string) {})))
	return "/", bundle.Tracer("http://"+t.host+site.Own, site.Script), nil
}

func (t *Tab) serveApp() (page string, trace func(string) string, err error) {
	o := t.set.options
	dir := path.Join(folder.AppsDir, t.Component)
	t.sources.note(o.Folder.Path(t.Path))
	o.Site.Serve(t.host, site.Files(o.Folder, o.Folder.Path(dir), func(file string) {
		// Data that a backend rewrites must not reload the page that shows it.
		if slices.Contains([]string{".html", ".htm", ".js", ".mjs", ".css"}, strings.ToLower(filepath.Ext(file))) {
			t.sources.note(file)
		}
	}))
	entry := url.URL{Path: strings.TrimPrefix(t.Path, dir)}
	return entry.EscapedPath(), strings.NewReplacer("http://"+t.host, dir).Replace, nil
}

func (t *Tab) close() {
	t.end(errClosed)
	t.loading.Lock()
	defer t.loading.Unlock()
	t.sources.close()
	t.dropFrame(errClosed)
	t.set.options.Site.Forget(t.host)
	t.set.options.Closed(t)
}
