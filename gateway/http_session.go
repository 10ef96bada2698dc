package gateway

import (
	"crypto/rand"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"contextd/proto"
	"contextd/proto/wire"
)

const (
	// httpIdle ends a session that has had no request or stream open for so long.
	httpIdle = 30 * time.Minute
	// maxHTTPSessions bounds what clients that never say goodbye leave behind.
	maxHTTPSessions = 500
	// maxBacklog is how many messages wait for an old client to open a stream.
	maxBacklog = 100
)

type httpSessions struct {
	mu     sync.Mutex
	byID   map[string]*httpSession
	closed bool
}

// httpSession is a Session that lives between HTTP requests.
type httpSession struct {
	*Session
	all *httpSessions
	key string
	// httpSessions.mu guards these.
	users    int
	lastUsed time.Time
	expiry   *time.Timer

	streamsMu sync.Mutex
	// streams are the open responses that can take a message of no request,
	// the best first.
	streams []*httpStream
	backlog []wire.Pieces
}

// acquire returns the session with that key, or nil. With create it makes one,
// under a new random key if key is empty. The caller must release it.
func (all *httpSessions) acquire(g *Gateway, key string, view proto.View, create bool) *httpSession {
	all.mu.Lock()
	defer all.mu.Unlock()
	hs := all.byID[key]
	switch {
	case hs != nil && reflect.DeepEqual(hs.view, view):
		hs.expiry.Stop()
	case !create:
		return nil
	default:
		if key == "" {
			key = rand.Text()
		}
		all.makeRoom()
		hs = &httpSession{all: all, key: key}
		hs.Session = g.open(Client{View: view}, "http", 0, hs)
		hs.expiry = time.AfterFunc(httpIdle, hs.close)
		hs.expiry.Stop()
		all.byID[key] = hs
	}
	hs.users++
	return hs
}

func (all *httpSessions) makeRoom() {
	if len(all.byID) < maxHTTPSessions {
		return
	}
	var oldest *httpSession
	for _, hs := range all.byID {
		if hs.users == 0 && (oldest == nil || hs.lastUsed.Before(oldest.lastUsed)) {
			oldest = hs
		}
	}
	if oldest != nil {
		delete(all.byID, oldest.key)
		go oldest.close()
	}
}

func (all *httpSessions) closeAll() {
	all.mu.Lock()
	all.closed = true
	sessions := slices.Collect(maps.Values(all.byID))
	all.mu.Unlock()
	for _, hs := range sessions {
		hs.close()
	}
}

func (hs *httpSession) release() {
	hs.all.mu.Lock()
	defer hs.all.mu.Unlock()
	hs.lastUsed = time.Now()
	switch hs.users--; {
	case hs.users > 0 || hs.all.byID[hs.key] != hs:
	case hs.all.closed:
		hs.expiry.Reset(0)
	default:
		hs.expiry.Reset(httpIdle)
	}
}

func (hs *httpSession) close() {
	hs.all.mu.Lock()
	if hs.all.byID[hs.key] == hs {
		delete(hs.all.byID, hs.key)
	}
	hs.expiry.Stop()
	hs.all.mu.Unlock()
	hs.Session.close()
}

// offer lets a response carry messages that belong to no request. A GET is made
// for them; a POST does for a client that opens none.
func (hs *httpSession) offer(out *httpStream, preferred bool) {
	hs.streamsMu.Lock()
	defer hs.streamsMu.Unlock()
	hs.streams = slices.DeleteFunc(hs.streams, (*httpStream).isOver)
	if preferred {
		hs.streams = slices.Insert(hs.streams, 0, out)
	} else {
		hs.streams = append(hs.streams, out)
	}
	for _, message := range hs.backlog {
		out.put(message)
	}
	hs.backlog = nil
}

func (hs *httpSession) send(message wire.Pieces) {
	hs.streamsMu.Lock()
	defer hs.streamsMu.Unlock()
	for _, out := range hs.streams {
		if out.put(message) {
			return
		}
	}
	if message.Len() <= directBytes {
		hs.backlog = append(hs.backlog[max(0, len(hs.backlog)-maxBacklog):], message)
	}
}
