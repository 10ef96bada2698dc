package config_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"contextd/daemon/config"
)

const clean = `{
  "mcpServers": {"a": {"command": "café", "args": ["8080"], "lazy": true, "idleTimeout": "90s", "scope": "shared"}},
  "dashboard": {"port": 9000}
}`

func open(t *testing.T, text string) *config.Store {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return config.Open(path, slog.New(slog.DiscardHandler))
}

func TestAFileAsPeopleSaveItMeansTheSameAndKeepsItsForm(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	add := func(e *config.Edit) error { return e.PutServer("", "b", json.RawMessage(`{"command":"x"}`)) }
	remove := func(e *config.Edit) error { return e.RemoveServer("", "b") }
	want := open(t, clean).Current()
	if a := want.Servers["a"]; a.Command != "café" || !a.Lazy || a.IdleTimeout.Seconds() != 90 || want.DashboardPort != 9000 {
		t.Fatalf("got %+v", want)
	}
	for name, text := range map[string]string{
		"byte order mark": "\ufeff" + clean,
		"UTF-16":          utf16,
		"CRLF":            strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":        "// mine\n" + strings.ReplaceAll(clean, `"}`, `", /* why */}`) + " // end",
		"letter case":     strings.NewReplacer("mcpServers", "MCP_Servers", "command", "Command", "shared", "Shared", "90s", "90 S").Replace(clean),
		"other types":     strings.NewReplacer(`"8080"`, "8080", "true", `"true"`, "9000", `"9000"`).Replace(clean),
	} {
		store := open(t, text)
		if store.Err() != nil || !reflect.DeepEqual(store.Current(), want) {
			t.Errorf("%s: got %+v (%v)", name, store.Current(), store.Err())
		}
		if err := store.Edit(add); err != nil || len(store.Current().Servers) != 2 {
			t.Errorf("%s: adding: %v", name, err)
		}
		err := store.Edit(remove)
		if after, _ := os.ReadFile(store.Path()); err != nil || string(after) != text {
			t.Errorf("%s: got %q (%v) back", name, after, err)
		}
	}
}

func TestABadEntryFailsAloneAndNamesItsCause(t *testing.T) {
	for entry, want := range map[string]string{
		`{}`:                                     `needs a "command" or a "url"`,
		`{"comand": "x"}`:                        `did you mean "command"?`,
		`{"command": "x", "args": "-y pkg"}`:     `"args" must be a list of strings`,
		`{"command": "x", "timeout": 30}`:        `must be a time with its unit`,
		`{"command": "x", "scope": "global"}`:    `"shared", "project" or "client"`,
		`{"command": "x", "Command": "y"}`:       `appears twice`,
		`{"command": "x", "env": {"K=sec": ""}}`: `must not be empty or hold "="`,
		`{"url": "example.com/mcp"}`:             `begins with http://`,
	} {
		servers := open(t, "{\"mcpServers\": {\"good\": {\"command\": \"x\"},\n\"bad\": "+entry+"}}").Current().Servers
		got := fmt.Sprint(servers["bad"].Err)
		if !strings.HasPrefix(got, "line 2, column ") || !strings.Contains(got, want) || strings.Contains(got, "=sec") || servers["good"].Command != "x" || servers["good"].Err != nil {
			t.Errorf("%s: got %q, want %q", entry, got, want)
		}
	}
}

func TestVariablesExpandOnce(t *testing.T) {
	t.Setenv("HOME", "/home/u")
	t.Setenv("USERPROFILE", "/home/u")
	lookup := func(name string) (string, bool) {
		value, ok := map[string]string{"A": "1", "EMPTY": "", "NESTED": "${A}"}[name]
		return value, ok
	}
	for text, want := range map[string]string{
		"${A}${env:A} $A":        "11 $A",
		"${EMPTY:-x}${NO:-${A}}": "x1",
		"${NESTED} $${A}":        "${A} ${A}",
		"~/a~":                   "/home/u/a~",
		"${workspaceFolder}/x":   "/work/x",
		"${1} ${file%.*} ${":     "${1} ${file%.*} ${",
	} {
		if got, err := (config.Server{Args: []string{text}}).Expand(lookup, "/work"); err != nil || got.Args[0] != want {
			t.Errorf("%s: got %q (%v), want %q", text, got.Args[0], err, want)
		}
	}
	if _, err := (config.Server{URL: "${MISSING}"}).Expand(lookup, ""); !strings.Contains(fmt.Sprint(err), "MISSING is not set") {
		t.Errorf("got %v", err)
	}
}

func TestSecretsAreHiddenAndSurviveTheRoundTrip(t *testing.T) {
	stored := json.RawMessage(`{"url":"u","headers":{"A":"s1"},"Env":{"B":"s2"},"oauth":{"clientId":"id","clientSecret":"s3"}}`)
	hidden, err := config.HideSecrets(stored)
	if want := `{"url":"u","headers":{"A":null},"Env":{"B":null},"oauth":{"clientId":"id","clientSecret":null}}`; err != nil || string(hidden) != want {
		t.Fatalf("got %s (%v)", hidden, err)
	}
	if back, err := config.KeepSecrets(hidden, stored); err != nil || string(back) != string(stored) {
		t.Errorf("got %s (%v)", back, err)
	}
}
