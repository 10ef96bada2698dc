package webui

import (
	"crypto/rand"
	"slices"
	"sync"
	"time"
)

// maxTickets bounds what callers without a token can make the daemon hold.
const maxTickets = 256

// tickets are random strings that are good once, for a limited time.
type tickets struct {
	lifetime time.Duration

	mu   sync.Mutex
	open []ticket // oldest first
}

type ticket struct {
	text    string
	expires time.Time
}

func newTickets(lifetime time.Duration) *tickets { return &tickets{lifetime: lifetime} }

func (t *tickets) issue() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.open) == maxTickets {
		t.open = slices.Delete(t.open, 0, 1)
	}
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	issued := ticket{text: rand.Text(), expires: time.Now().Round(0).Add(t.lifetime)}
	t.open = append(t.open, issued)
	return issued.text
}

func (t *tickets) redeem(text string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	i := slices.IndexFunc(t.open, func(open ticket) bool { return equal(open.text, text) })
	if i < 0 {
		return false
	}
	expires := t.open[i].expires
	t.open = slices.Delete(t.open, i, i+1)
	return time.Now().Before(expires)
}
