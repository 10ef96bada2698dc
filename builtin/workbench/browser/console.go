package browser

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/chromedp"
)

// What a console keeps.
const (
	mostMessages   = 200
	longestMessage = 2000
)

// Message is a line of a console, or an uncaught error.
type Message struct {
	Time  time.Time `json:"time"`
	Level string    `json:"level"`
	Text  string    `json:"text"`
}

// Console holds a page's latest messages.
type Console struct {
	mu       sync.Mutex
	messages []Message
	dropped  int
}

// Messages returns the messages kept, and how many earlier ones were not.
func (c *Console) Messages() ([]Message, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return append([]Message{}, c.messages...), c.dropped
}

func (c *Console) record(messages iter.Seq2[chromedp.ConsoleMessage, error], trace func(string) string) {
	for m, err := range messages {
		if err != nil {
			return
		}
		text := m.Text
		switch {
		case strings.Contains(text, "React DevTools"):
			continue // An advertisement, in every tab.
		case m.Source == "network":
			text += " " + m.URL
		case m.IsException() && m.Stack != nil:
			for _, frame := range m.Stack.CallFrames[:min(len(m.Stack.CallFrames), deepestStack)] {
				text += stackLine(frame.FunctionName, frame.URL, frame.LineNumber, frame.ColumnNumber)
			}
		}
		if text = trace(text); len(text) > longestMessage {
			text = strings.ToValidUTF8(text[:longestMessage], "") + "…"
		}
		c.mu.Lock()
		if len(c.messages) == mostMessages {
			c.messages = slices.Delete(c.messages, 0, 1)
			c.dropped++
		}
		c.messages = append(c.messages, Message{m.Time, string(m.Type), text})
		c.mu.Unlock()
	}
}
