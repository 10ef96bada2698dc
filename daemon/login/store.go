// Package login holds the OAuth logins of remote servers: it obtains them, keeps
// them on disk, and is the only place that refreshes them.
package login

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"path/filepath"
	"sync"

	"contextd/daemon/config"
)

// Store holds every server's Account.
type Store struct {
	dir       string
	transport *http.Transport

	mu       sync.Mutex
	accounts map[string]*Account
}

// NewStore keeps logins in dir, and reaches authorization servers by transport.
func NewStore(dir string, transport *http.Transport) *Store {
	return &Store{dir: dir, transport: transport, accounts: map[string]*Account{}}
}

// Account returns the login of an entry whose variables have been expanded.
//
// A login belongs to the URL, so that editing an entry cannot send its token
// elsewhere, and to the entry, so that one service can be used as two people.
func (s *Store) Account(server config.Server) *Account {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", server.Project, server.Name, server.URL, server.OAuth.ClientID))
	path := filepath.Join(s.dir, fmt.Sprintf("%x.json", key[:16]))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[path] == nil {
		s.accounts[path] = &Account{path: path, transport: s.transport}
	}
	account := s.accounts[path]
	account.configuredSecret.Store(&server.OAuth.ClientSecret)
	return account
}

// Close abandons the logins that are under way, and waits for any refresh: the
// token that it brings may be the only one that is still good.
func (s *Store) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		a.mu.Lock()
		a.closed = true
		if a.attempt != nil {
			a.attempt.abandon(errStopping)
		}
		a.mu.Unlock()
	}
}
