package harness

import (
	"encoding/json"
	"strings"
	"testing"
)

// Message is one line from a server.
type Message struct {
	Raw    []byte `json:"-"`
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *RPCError
}

// RPCError is a JSON-RPC error.
type RPCError struct {
	Code    int
	Message string
	Data    json.RawMessage
}

type toolResult struct {
	IsError bool
	Content []struct{ Text string }
}

func (m Message) toolResult() (result toolResult) {
	_ = json.Unmarshal(m.Result, &result) // Other replies have no text.
	return result
}

// Failed reports a JSON-RPC error, or a tool's result with isError.
func (m Message) Failed() bool { return m.Error != nil || m.toolResult().IsError }

// Text is the text of a tool's result, or the message of an error.
func (m Message) Text() string {
	if m.Error != nil {
		return m.Error.Message
	}
	var text strings.Builder
	for _, content := range m.toolResult().Content {
		text.WriteString(content.Text)
	}
	return text.String()
}

// Into decodes a result, and ends the test if the message has none.
func (m Message) Into(t testing.TB, into any) {
	t.Helper()
	if err := json.Unmarshal(m.Result, into); err != nil {
		t.Fatalf("%v in %.2000s", err, m.Raw)
	}
}

// JSON encodes a value that a test made.
func JSON(value any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return strings.TrimSpace(text.String())
}

// Contains fails the test unless text has every part.
func Contains[Text ~string | ~[]byte](t testing.TB, text Text, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(text), part) {
			t.Errorf("%.300q is missing from %.3000s", part, text)
		}
	}
}

// Lacks fails the test if text has any of the parts.
func Lacks[Text ~string | ~[]byte](t testing.TB, text Text, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(string(text), part) {
			t.Errorf("%q should not be in %.3000s", part, text)
		}
	}
}
