package tabs

import (
	"context"
	"fmt"
	"path"
	"slices"

	"contextd/builtin/workbench/browser"
	"contextd/builtin/workbench/folder"
	"contextd/builtin/workbench/libraries"
)

// The kinds of entry.
const (
	Workflow = "workflow"
	App      = "html_app"
)

// Entry is something that opens in a tab.
type Entry struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Component string `json:"component"`
	// Path is its main file, relative to the workbench's folder.
	Path        string `json:"path"`
	Group       string `json:"group,omitempty"`
	Description string `json:"description,omitempty"`
	folder.Look
	Shapes []libraries.Shape `json:"shapes,omitempty"`
}

// WorkflowEntry returns a workflow's entry.
func WorkflowEntry(w folder.Workflow) Entry {
	return Entry{Kind: Workflow, Name: w.Name, Component: w.Component, Path: w.Path, Group: w.Group, Description: w.Description, Look: w.Look}
}

// AppEntry returns an HTML app's entry.
func AppEntry(a folder.App) Entry {
	return Entry{Kind: App, Name: a.Name, Component: a.ID, Path: path.Join(folder.AppsDir, a.ID, a.Entry)}
}

// Entries lists everything that a person can open.
func (s *Set) Entries() []Entry {
	entries, f := []Entry{}, s.options.Folder
	for _, workflow := range f.Workflows(f.Path(folder.WorkflowsDir)) {
		entry := WorkflowEntry(workflow)
		entry.Shapes = s.options.Libraries.Icon(entry.Icon, entry.IconWeight)
		entries = append(entries, entry)
	}
	for _, app := range f.Apps() {
		if app.Problem == "" {
			entries = append(entries, AppEntry(app))
		}
	}
	return entries
}

// Grant does what a person asks, in the window or the dashboard. A failure
// that a tab shows is not an error here.
func (s *Set) Grant(ctx context.Context, request browser.Request, progress func(string)) error {
	if request.Action == "open" {
		entries := s.Entries()
		at := slices.IndexFunc(entries, func(e Entry) bool { return e.Path == request.Target })
		if at < 0 {
			return fmt.Errorf("%s is no longer there", request.Target)
		}
		if tab, err := s.Open(ctx, entries[at], progress); tab == nil {
			return err
		}
		return nil
	}
	tab, err := s.Find(request.Target)
	if err != nil {
		return err
	}
	switch request.Action {
	case "switch":
		s.Switch(tab)
	case "close":
		s.Close(tab)
	case "reload":
		_ = tab.refresh(true)
	default:
		return fmt.Errorf("there is no action %q", request.Action)
	}
	return nil
}

// asked answers the window's page.
func (s *Set) asked(request browser.Request) {
	var err error
	switch window := s.Window(); {
	case window == nil:
	case request.Action == "offer":
		err = window.Draw("offer", s.Entries())
	case request.Action == "loaded":
		// Someone has reloaded the window, which discards every frame.
		s.changed()
		for _, tab := range s.All() {
			go tab.refresh(true) //nolint:errcheck // The tab shows it.
		}
	default:
		err = s.Grant(context.Background(), request, func(string) {})
	}
	if err != nil {
		s.options.Log.Warn("the window's request failed", "action", request.Action, "error", err)
	}
}
