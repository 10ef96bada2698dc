package clients

import (
	"fmt"
	"os"
	"slices"

	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
	"contextd/proto"
)

// Undo takes back every install in the client, in every project.
func (in *Installation) Undo() (proto.Installed, error) {
	in.report = proto.Installed{Changes: []string{}, Problems: []string{}}
	log, err := in.readLedger()
	if err != nil {
		return in.report, err
	}
	user, err := in.App.open(in.App.userFile(in.Env), "")
	if err != nil {
		return in.report, fmt.Errorf("nothing was changed: %w", err)
	}
	own := log.recordOf(user)
	var remaining []*record
	for _, r := range log.Files {
		if err := textfile.Retry(func() error { return in.undoFile(r, r == own) }); err != nil {
			if r == own {
				return in.report, err
			}
			in.problem("This file was left alone; mend it, and uninstall again: %v", err)
			remaining = append(remaining, r)
		}
	}
	if log.Files = remaining; !log.stored.Exists {
		return in.report, nil
	}
	return in.report, log.write()
}

func (in *Installation) undoFile(r *record, isUserFile bool) error {
	f, err := in.App.open(r.Path, "")
	if err != nil || !f.Exists {
		return err
	}
	e := &edit{Installation: in, file: f, record: r}
	var strays []string
	for _, s := range f.servers() {
		change := r.find(s.path)
		ours := isUserFile && slices.Equal(s.path, []string{in.App.key, EntryName})
		switch {
		// An entry that no longer runs the shim is the user's own again.
		case s.Shim == nil:
		case ours:
			e.changed("Removed %q from %s.", s.Name, f.Path)
			err = f.doc.Remove(s.path...)
		case change != nil:
			e.changed("Restored %q in %s.", s.Name, f.Path)
			err = change.undo(f.doc)
		default:
			strays = append(strays, s.Name)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if len(e.changes) > 0 {
		if err := e.restore(); err != nil {
			return err
		}
	}
	in.report.Changes = append(in.report.Changes, e.changes...)
	for _, name := range strays {
		in.problem("%q in %s still runs through contextd, because no install on record wrote it: edit it by hand.", name, f.Path)
	}
	return nil
}

// restore writes the file. One that only installs have changed gets its very
// bytes back, down to the white space that an edit cannot know.
func (e *edit) restore() error {
	f, r := e.file, e.record
	if r.Written == digest(f.Raw) {
		if r.Original == "" {
			return os.Remove(textfile.Target(f.Path))
		}
		if raw, err := os.ReadFile(r.Original); err == nil && !e.hasShim(raw) {
			return f.Replace(raw)
		}
	}
	if key := e.App.key; r.MadeKey && string(f.doc.Source(key)) == "{}" {
		if err := f.doc.Remove(key); err != nil {
			return err
		}
	}
	raw, err := f.Encode(f.doc.Text())
	if err != nil {
		return err
	}
	if _, err := e.backUp(f.File); err != nil {
		return err
	}
	return f.Replace(raw)
}

// hasShim reports whether a version of the file has contextd's entry, which
// the user wrote by hand before any install.
func (e *edit) hasShim(raw []byte) bool {
	text, err := textfile.Decode(raw)
	if err != nil {
		return false
	}
	_, isJSON := e.file.doc.(*jsonc.Document)
	doc, err := parse(text, !isJSON)
	return err == nil && doc.Get(e.App.key, EntryName).Exists()
}

// undo gives an entry its launch back, and keeps what the user has changed.
func (c *entryChange) undo(doc document) error {
	if now := versionOf(doc, c.Path); now == c.After && now.Source != "" && c.Before.Source != "" {
		return doc.SetSource([]byte(c.Before.Source), c.Path...)
	}
	var versions [3]*jsonc.Document
	for i, text := range []string{string(doc.Get(c.Path...).JSON()), c.Before.Value, c.After.Value} {
		var err error
		if versions[i], err = jsonc.Parse([]byte(text)); err != nil {
			return err
		}
	}
	if err := revert(versions[0], versions[1].Get(), versions[2].Get(), nil); err != nil {
		return err
	}
	return doc.Set(versions[0].Get().JSON(), c.Path...)
}

// revert takes the keys at path from after back to before, but for those that
// the user has set since. The shim's own command and arguments always go.
func revert(entry *jsonc.Document, before, after jsonc.Node, path []string) (err error) {
	for _, m := range slices.Concat(before.Members(), after.Members()) {
		key := append(slices.Clip(path), m.Name)
		now, old, written := entry.Get(key...), before.Get(m.Name), after.Get(m.Name)
		ours := now.Equal(written) || len(path) == 0 && (m.Name == "command" || m.Name == "args")
		switch {
		case ours && old.Exists():
			err = entry.Set(old.JSON(), key...)
		case ours:
			err = entry.Remove(key...)
		case now.Kind() == '{':
			err = revert(entry, old, written, key)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
