package supervisor

import (
	"testing"

	"contextd/daemon/config"
)

func TestRedaction(t *testing.T) {
	redact := newRedactor(secretsOf(config.Server{
		Env:     map[string]string{"DEBUG": "true", "PIN_KEY": "1234", "DB": "postgres://me:hunter22@db/x", "NOTE": `a "b" & c`, "PEM": "first-line\nsecond-line"},
		Headers: map[string]string{"Authorization": "Bearer abcdef"},
	}, environment{"FROM_SHELL": "shell-value", "HOME": "/home/someone"}, nil))
	for text, want := range map[string]string{
		"true in /home/someone":              "true in /home/someone",
		"pin 1234":                           "pin [redacted]",
		"postgres://me:hunter22@db/x failed": "[redacted] failed",
		"bad password hunter22":              "bad password [redacted]",
		"?q=a+%22b%22+%26+c":                 "?q=[redacted]",
		`{"note":"a \"b\" & c"}`:             `{"note":"[redacted]"}`,
		"second-line":                        "[redacted]",
		"token abcdef, shell-value":          "token [redacted], [redacted]",
	} {
		if got := redact.Replace(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
