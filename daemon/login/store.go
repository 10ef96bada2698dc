// Package login holds the OAuth logins of remote servers: it obtains them, keeps
// them on disk, and is the only place that refreshes them.
package login

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"contextd/daemon/config"
)

// Store holds every server's Account.
type Store struct {
	dir       string
	transport *http.Transport

	mu       sync.Mutex
	accounts map[string]*Account
	// attempts holds each entry's latest login.
	attempts map[string]*attempt
}

// NewStore keeps logins in dir, and reaches authorization servers by transport.
func NewStore(dir string, transport *http.Transport) *Store {
	return &Store{dir: dir, transport: transport, accounts: map[string]*Account{}, attempts: map[string]*attempt{}}
}

// Account returns the login of an entry whose variables have been expanded.
//
// A login belongs to the URL, so that editing an entry cannot send its token
// elsewhere, and to the entry, so that one service can be used as two people.
func (s *Store) Account(server config.Server) *Account {
	account := s.inFile(entryKey(server.Project, server.Name) + digest(server.URL, server.OAuth.ClientID) + ".json")
	account.configuredSecret.Store(&server.OAuth.ClientSecret)
	return account
}

// Forget deletes an entry's logins, for every URL that it has had, and reports
// whether there were any.
func (s *Store) Forget(project, name string) (found bool, err error) {
	files, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	for _, file := range files {
		if strings.HasPrefix(file.Name(), entryKey(project, name)) {
			found, err = true, errors.Join(err, s.inFile(file.Name()).forget())
		}
	}
	return found, err
}

func entryKey(project, name string) string { return digest(project, name) }

func digest(a, b string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", a, b))
	return hex.EncodeToString(sum[:12])
}

func (s *Store) inFile(name string) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[name] == nil {
		s.accounts[name] = &Account{path: filepath.Join(s.dir, name), transport: s.transport}
	}
	return s.accounts[name]
}

// Close abandons the logins that are under way, and waits for any refresh: the
// token that it brings may be the only one that is still good.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		a.mu.Lock()
		a.closed = true
		a.mu.Unlock()
	}
	for _, attempt := range s.attempts {
		attempt.abandon(errStopping)
	}
}
