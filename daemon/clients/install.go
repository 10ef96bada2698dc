package clients

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"contextd/daemon/config"
	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
	"contextd/proto"
)

// EntryName is what a client calls contextd.
const EntryName = "contextd"

// Installation is one install in a client, or one uninstall. Only one may run
// at a time.
type Installation struct {
	App App
	Env Env
	proto.Install
	// Home is CONTEXTD_HOME, which the client must then hand to the shim.
	Home string
	// Dir keeps the backups, and the record of what to undo.
	Dir    string
	Config *config.Store
	// Try starts one of the config's servers in a project.
	Try func(ctx context.Context, entry config.Server, root string) error

	report proto.Installed
}

func (in *Installation) problem(format string, args ...any) {
	in.report.Problems = append(in.report.Problems, fmt.Sprintf(format, args...))
}

// Run adds contextd to the client, and moves its servers if asked to.
func (in *Installation) Run(ctx context.Context) (proto.Installed, error) {
	in.report = proto.Installed{Changes: []string{}, Problems: []string{}}
	user, err := in.App.open(in.App.userFile(in.Env), "")
	if err != nil {
		return in.report, fmt.Errorf("nothing was changed: %w", err)
	}
	files := []*file{user}
	if path := filepath.Join(in.Root, in.App.projectFile); in.Root != "" && in.App.projectOf(path, in.Env) != "" && exists(path) {
		if project, err := in.App.open(path, in.Root); err != nil {
			in.problem("This file was left alone: %v", err)
		} else {
			files = append(files, project)
		}
	}
	for _, f := range files {
		var moves []move
		if in.Move {
			if trackedByGit(ctx, f.Path) {
				in.explainTracked(f)
				continue
			}
			if moves, err = in.planMoves(ctx, f); err != nil {
				return in.report, err
			}
		}
		if err := in.rewrite(f.Path, f.project, moves); err != nil {
			if f == user {
				return in.report, err
			}
			in.problem("This file was left alone: %v", err)
		}
	}
	return in.report, nil
}

func (in *Installation) explainTracked(f *file) {
	advice := "`contextd import` with that path copies its servers"
	if f.project == "" {
		advice = "without --move, `contextd install` adds its one entry even so"
	}
	in.problem("%s was left alone, because git tracks it and would carry this machine's paths to others; %s.", f.Path, advice)
}

// rewrite reads the file afresh, since starting the servers took a while and a
// running client may have saved it.
func (in *Installation) rewrite(path, project string, moves []move) error {
	return textfile.Retry(func() error {
		f, err := in.App.open(path, project)
		if err != nil {
			return err
		}
		log, err := in.readLedger()
		if err != nil {
			return err
		}
		e := &edit{Installation: in, file: f, record: log.recordOf(f)}
		for _, s := range f.servers() {
			if err := e.rewriteServer(s, moves); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		if project == "" {
			if err := e.addEntry(); err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
		}
		if len(e.changes) == 0 {
			return nil
		}
		return e.save(log)
	})
}

// edit is the change to one file in the making.
type edit struct {
	*Installation
	file    *file
	record  *record
	changes []string
}

func (e *edit) changed(format string, args ...any) {
	e.changes = append(e.changes, fmt.Sprintf(format, args...))
}

func (e *edit) rewriteServer(s Server, moves []move) error {
	entry, err := jsonc.Parse(e.file.doc.Get(s.path...).JSON())
	if err != nil {
		return err
	}
	if s.Shim != nil {
		return e.repoint(s, entry)
	}
	i := slices.IndexFunc(moves, func(m move) bool { return slices.Equal(m.path, s.path) && sameLaunch(m.entry, s.entry) })
	if i < 0 {
		return nil
	}
	launch := e.launch(e.argsFor(moves[i]), variablesOf(s.entry))
	for _, m := range entry.Get().Members() {
		if slices.Contains(launchKeys(), config.Fold(m.Name)) {
			if err := entry.Remove(m.Name); err != nil {
				return err
			}
		}
		if m.Name == "type" {
			launch.Type = "stdio"
		}
	}
	if err := launch.addTo(entry, e.file.doc.Get(s.path...).Get("command").Kind() == '{'); err != nil {
		return err
	}
	e.changed("Moved %q in %s: it now runs through contextd.", s.Name, e.file.Path)
	return e.put(entry.Get().JSON(), s.path, true)
}

// repoint mends an entry that an install wrote, if the programs have moved since.
func (e *edit) repoint(s Server, entry *jsonc.Document) error {
	ours := slices.Equal(s.path, []string{e.App.key, EntryName})
	if !ours && e.record.find(s.path) == nil {
		return nil
	}
	before := entry.Text()
	command, args := []string{"command"}, []string{"args"}
	if entry.Get("command").Kind() == '{' {
		command, args = []string{"command", "path"}, []string{"command", "args"}
	}
	err := entry.Set(e.Shim, command...)
	if err == nil && ours && e.Pin {
		err = entry.Set(withRoot(s.Shim.Args, e.Root), args...)
	}
	if err != nil || bytes.Equal(before, entry.Text()) {
		return err
	}
	e.changed("Updated %q in %s.", s.Name, e.file.Path)
	return e.put(entry.Get().JSON(), s.path, false)
}

func withRoot(args []string, root string) []string {
	if i := slices.Index(args, "--repo-root"); i >= 0 && i+1 < len(args) {
		return slices.Replace(slices.Clone(args), i+1, i+2, root)
	}
	return append(slices.Clip(args), "--repo-root", root)
}

func (e *edit) addEntry() error {
	path := []string{e.App.key, EntryName}
	if old := e.file.doc.Get(path...); old.Exists() {
		if e.App.readServer(EntryName, old).Shim == nil {
			return fmt.Errorf("%s: another server is called %q: rename it", e.file.doc.Position(path...), EntryName)
		}
		return nil
	}
	args := []string{}
	if e.Pin {
		args = withRoot(args, e.Root)
	} else if e.App.workspace != "" {
		args = withRoot(args, e.App.workspace)
	}
	entry, err := json.Marshal(e.launch(args, nil))
	if err != nil {
		return err
	}
	e.record.MadeKey = e.record.MadeKey || !e.file.doc.Get(e.App.key).Exists()
	e.changed("Added %q to %s.", EntryName, e.file.Path)
	return e.put(entry, path, true)
}

// put writes an entry, and notes how to take that back. A fresh change forgets
// any earlier one, which the user must have undone by hand.
func (e *edit) put(entry json.RawMessage, path []string, fresh bool) error {
	doc := e.file.doc
	change := e.record.find(path)
	if change == nil {
		change, fresh = &entryChange{Path: path}, true
		e.record.Entries = append(e.record.Entries, change)
	}
	if fresh {
		change.Before = versionOf(doc, path)
	}
	// What the user has changed since the last write must not pass for ours.
	untouched := fresh || versionOf(doc, path) == change.After
	if err := doc.Set(entry, path...); err != nil {
		return err
	}
	if untouched {
		change.After = versionOf(doc, path)
	}
	return nil
}

// save writes the backup and the record first, so that no change is ever
// without the means to undo it.
func (e *edit) save(log *ledger) error {
	raw, err := e.file.Encode(e.file.doc.Text())
	if err != nil {
		return err
	}
	backup, err := e.backUp(e.file.File)
	if err != nil {
		return err
	}
	e.record.note(e.file.File, backup, raw)
	if err := log.write(); err != nil {
		return err
	}
	if err := e.file.Replace(raw); err != nil {
		return log.abandon(err, backup)
	}
	if backup != "" {
		e.changed("The file as it was is in %s.", backup)
	}
	e.report.Changes = append(e.report.Changes, e.changes...)
	return nil
}
