package tomldoc_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"contextd/daemon/tomldoc"
)

func meaning(t *testing.T, doc *tomldoc.Document) string {
	t.Helper()
	var value map[string]any
	if err := toml.Unmarshal(doc.Text(), &value); err != nil {
		t.Fatalf("%v in\n%s", err, doc.Text())
	}
	text, _ := json.Marshal(value)
	return string(text)
}

func TestEveryWayOfWritingATableCanBeEdited(t *testing.T) {
	for name, text := range map[string]string{
		"headers":        "[s.a]\ncommand = 'old'\n[s.a.env]\nK = 'v'\n[z]\nk = 1 # stays\n",
		"apart":          "[s.a]\ncommand = 'old'\n[z]\nk = 1 # stays\n[s.a.env]\nK = 'v'",
		"dotted keys":    "s.a.command = 'old'\ns.a.env.K = 'v'\nz.k = 1 # stays\n",
		"inline entry":   "[s]\na = { command = 'old', env = { K = 'v' } }\n[z]\nk = 1 # stays\n",
		"all inline":     "s = { a = { command = 'old', env = { K = 'v' } } }\nz.k = 1 # stays\n",
		"a false header": "[s.\"a\"]\r\ncommand = '''\r\n[s.b]\r\n'''\r\nenv.K = 'v'\r\n[z]\r\nk = 1 # stays\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			doc, err := tomldoc.Parse([]byte(text))
			if err != nil {
				t.Fatal(err)
			}
			for _, step := range []struct {
				edit func() error
				want string
			}{
				{func() error { return doc.Set(json.RawMessage(`{"command":"C:\\a \"b\""}`), "s", "a") }, `{"a":{"command":"C:\\a \"b\""}}`},
				{func() error { return doc.Set(json.RawMessage(`{"env":{"K.L":"é"}}`), "s", "b c") }, `{"a":{"command":"C:\\a \"b\""},"b c":{"env":{"K.L":"é"}}}`},
				{func() error { return doc.Remove("s", "a") }, `{"b c":{"env":{"K.L":"é"}}}`},
			} {
				if err := step.edit(); err != nil {
					t.Fatal(err)
				}
				if got, want := meaning(t, doc), `{"s":`+step.want+`,"z":{"k":1}}`; got != want || !strings.Contains(string(doc.Text()), "k = 1 # stays") {
					t.Fatalf("got %s, want %s, from\n%s", got, want, doc.Text())
				}
			}
		})
	}
}
