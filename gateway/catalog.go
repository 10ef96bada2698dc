package gateway

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"contextd/proto/wire"
)

// Catalog is what a server says of itself and offers. It is never modified
// once made, and it survives a round trip through encoding/json.
type Catalog struct {
	Revision string
	// Handshake is the result of initialize, or its equal from server/discover.
	Handshake json.RawMessage

	Tools, Prompts, Resources, Templates []Item
	// Withheld says which tool definitions are unusable, and why.
	Withheld []string
	// AsksRoots is set once the server has asked for roots outside any call.
	AsksRoots bool
	// Digests tell whether two catalogues' lists are the same.
	Digests [listCount]string
	// announced counts the changes that the server has announced, since a
	// client is told of one even if the list turns out the same.
	announced [listCount]int
}

// Item is a tool, a prompt, a resource or a template.
type Item struct {
	// Name is a resource's URI, or a template's pattern.
	Name       string
	Definition json.RawMessage
}

// list is one of the four lists of a catalogue.
type list int

const (
	toolList list = iota
	promptList
	resourceList
	templateList
	listCount
)

// listSpec is how the protocol names a list's parts.
type listSpec struct{ method, field, key, capability string }

func (l list) spec() listSpec {
	return [...]listSpec{
		{"tools/list", "tools", "name", "tools"},
		{"prompts/list", "prompts", "name", "prompts"},
		{"resources/list", "resources", "uri", "resources"},
		{"resources/templates/list", "resourceTemplates", "uriTemplate", "resources"},
	}[l]
}

// changedMethod is the notification that announces a change of the list.
func (l list) changedMethod() string { return "notifications/" + l.spec().capability + "/list_changed" }

// listenKey asks subscriptions/listen for changes of the list.
func (l list) listenKey() string { return l.spec().capability + "ListChanged" }

func listByMethod(method string) (list, bool) {
	for l := range listCount {
		if l.spec().method == method {
			return l, true
		}
	}
	return 0, false
}

func (c *Catalog) items(l list) *[]Item {
	return [...]*[]Item{&c.Tools, &c.Prompts, &c.Resources, &c.Templates}[l]
}

// offers reports whether the server has declared a capability.
func (c *Catalog) offers(path ...string) bool {
	value := string(wire.Get(wire.Get(c.Handshake, "capabilities"), path...))
	return value != "" && value != "null" && value != "false"
}

// usable sorts a list's definitions into those that can be served, with their
// digest, and the reasons why the others cannot.
func usable(l list, definitions [][]byte) (items []Item, digest string, withheld []string) {
	hash, seen := sha256.New(), make(map[string]bool)
	for i, definition := range definitions {
		name := wire.String(wire.Get(definition, l.spec().key))
		var problem error
		switch {
		case name == "":
			problem, name = errors.New("it has no name"), fmt.Sprintf("number %d", i+1)
		case seen[name]:
			problem = errors.New("another has the same name")
		case l == toolList:
			problem = checkTool(definition)
		}
		if problem != nil {
			withheld = append(withheld, name+": "+problem.Error())
			continue
		}
		seen[name] = true
		items = append(items, Item{name, definition})
		hash.Write(definition)
	}
	return items, fmt.Sprintf("%x", hash.Sum(nil)[:12]), withheld
}

// checkTool finds what would make a strict client reject the whole list, and
// with it every other server's tools.
func checkTool(definition []byte) error {
	if key := wire.Members(definition).Repeated(); key != "" {
		return fmt.Errorf("the key %q is repeated", key)
	}
	var tool struct {
		Title, Description string
		InputSchema        struct {
			Type       string
			Properties map[string]json.RawMessage
			Required   []string
		}
		OutputSchema *struct{}
		Annotations  struct {
			Title                                                        string
			ReadOnlyHint, DestructiveHint, IdempotentHint, OpenWorldHint bool
		}
	}
	var mistyped *json.UnmarshalTypeError
	if err := json.Unmarshal(definition, &tool); errors.As(err, &mistyped) {
		return fmt.Errorf("its %s may not be of type %s", mistyped.Field, mistyped.Value)
	}
	if tool.InputSchema.Type != "object" {
		return errors.New(`its inputSchema is not of type "object"`)
	}
	return nil
}
