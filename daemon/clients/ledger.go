package clients

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"contextd/daemon/textfile"
)

// ledger is what the installs have changed in one client's files.
type ledger struct {
	stored *textfile.File
	Files  []*record `json:"files"`
}

// record is what they have changed in one file.
type record struct {
	Path    string         `json:"path"`
	Entries []*entryChange `json:"entries"`
	// MadeKey says that the file had no key for servers.
	MadeKey bool `json:"made_key,omitempty"`
	// Written is the digest of the file, for as long as only installs have
	// changed it. Original is then its first backup, or empty if it is new.
	Written  string `json:"written"`
	Original string `json:"original"`
}

type entryChange struct {
	Path   []string `json:"path"`
	Before version  `json:"before"`
	After  version  `json:"after"`
}

// version is an entry at one time: what it meant, and how it was written.
type version struct {
	Value  string `json:"value,omitempty"`
	Source string `json:"source,omitempty"`
}

func versionOf(doc document, path []string) version {
	return version{Value: string(doc.Get(path...).JSON()), Source: string(doc.Source(path...))}
}

func digest(raw []byte) string { return fmt.Sprintf("%x", sha256.Sum256(raw)) }

func (in *Installation) readLedger() (*ledger, error) {
	stored, err := textfile.Read(filepath.Join(in.Dir, in.App.Name+".json"))
	if err != nil {
		return nil, err
	}
	log := &ledger{stored: stored}
	if stored.Exists {
		if err := json.Unmarshal(stored.Text, log); err != nil {
			return nil, fmt.Errorf("%s is damaged, so restore the client's file from the backups beside it, and delete it: %w", stored.Path, err)
		}
	}
	return log, nil
}

func (l *ledger) write() error {
	var text bytes.Buffer
	if err := json.NewEncoder(&text).Encode(l); err != nil {
		return err
	}
	return textfile.Write(l.stored.Path, text.Bytes())
}

// abandon puts the ledger back as it was read, after a write that failed.
func (l *ledger) abandon(cause error, backup string) error {
	_ = os.Remove(backup) // A spare backup does no harm.
	if !l.stored.Exists {
		return errors.Join(cause, os.Remove(l.stored.Path))
	}
	return errors.Join(cause, textfile.Write(l.stored.Path, l.stored.Raw))
}

func (l *ledger) recordOf(f *file) *record {
	if i := slices.IndexFunc(l.Files, func(r *record) bool { return r.Path == f.Path }); i >= 0 {
		return l.Files[i]
	}
	r := &record{Path: f.Path, Written: unwritten}
	l.Files = append(l.Files, r)
	return r
}

// unwritten marks a record whose file no install has written yet.
const unwritten = "none"

func (r *record) find(path []string) *entryChange {
	if i := slices.IndexFunc(r.Entries, func(c *entryChange) bool { return slices.Equal(c.Path, path) }); i >= 0 {
		return r.Entries[i]
	}
	return nil
}

// note records that raw is about to replace the file.
func (r *record) note(file *textfile.File, backup string, raw []byte) {
	switch r.Written {
	case unwritten:
		r.Original, r.Written = backup, digest(raw)
	case digest(file.Raw):
		r.Written = digest(raw)
	default:
		r.Original, r.Written = "", ""
	}
}

// backUp copies a file to where its secrets are safe from a commit, and
// returns the copy's path. A missing file has none.
func (in *Installation) backUp(file *textfile.File) (string, error) {
	if !file.Exists {
		return "", nil
	}
	name := fmt.Sprintf("%s-%.8s-%s", time.Now().Format("20060102-150405"), digest(append([]byte(file.Path), file.Raw...)), strings.TrimPrefix(filepath.Base(file.Path), "."))
	path := filepath.Join(in.Dir, "backups", in.App.Name, name)
	return path, textfile.Write(path, file.Raw)
}
