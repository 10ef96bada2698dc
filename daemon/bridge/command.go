package bridge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
)

const maxCommand = 8 << 20

// An id is the first part of a file's name, on any system.
var idPattern = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.+@ -]*$`)

const maxID = 200

// errUnreadable marks a file that may only be half written.
var errUnreadable = errors.New("the command is not a JSON object")

type command struct {
	// id is a string or a number, and stem the name of the response.
	id   any
	stem string

	tool      string
	arguments json.RawMessage
}

func (c command) responseFile() string { return c.stem + responseSuffix }

// read returns a command that can be answered even when there is an error: if
// it has no good id, its file's name serves as one.
func (b bridge) read(name string) (command, error) {
	stem := strings.TrimSuffix(name, runningSuffix)
	stem = stem[:min(len(stem)-len(commandSuffix), maxID)]
	c := command{id: stem, stem: stem}

	file, err := b.folder.Open(name)
	if err != nil {
		return c, fmt.Errorf("%w: %w", errUnreadable, err)
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, maxCommand+1))
	if len(raw) > maxCommand {
		return c, fmt.Errorf("the command is over the limit of %d MiB", maxCommand>>20)
	}
	if err == nil {
		raw, err = textfile.Decode(raw)
	}
	var doc *jsonc.Document
	if err == nil {
		doc, err = jsonc.Parse(raw)
	}
	if err == nil && doc.Blank() {
		err = io.ErrUnexpectedEOF
	}
	var fields map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(doc.Get().JSON(), &fields)
	}
	if err != nil {
		return c, fmt.Errorf("%w: %w", errUnreadable, err)
	}

	if id, ok := fields["id"]; ok && string(id) != "null" {
		text := string(id)
		if json.Unmarshal(id, &text) != nil && !strings.ContainsAny(text[:1], "0123456789") || len(text) > maxID || !idPattern.MatchString(text) {
			return c, errors.New(`"id" must be a plain name, such as "r1": it names the response file`)
		}
		c.id, c.stem = id, text
	}
	if json.Unmarshal(fields["type"], &c.tool) != nil || c.tool == "" {
		return c, errors.New(`"type" must name a workbench tool, such as "list_tabs"`)
	}
	delete(fields, "id")
	delete(fields, "type")
	c.arguments, err = json.Marshal(fields)
	return c, err
}

// outcome unwraps an MCP result. One block of text becomes the JSON that it
// holds, or else a string; anything else, such as an image, stays a list of blocks.
func outcome(raw json.RawMessage, err error) (any, error) {
	var result struct {
		Content []json.RawMessage `json:"content"`
		IsError bool              `json:"isError"`
	}
	if err == nil {
		err = json.Unmarshal(raw, &result)
	}
	if err != nil {
		return nil, err
	}
	var first struct{ Type, Text string }
	if len(result.Content) > 0 {
		_ = json.Unmarshal(result.Content[0], &first) // a block of another shape is not text
	}
	switch text := strings.TrimSpace(first.Text); {
	case result.IsError:
		return nil, errors.New(first.Text)
	case len(result.Content) != 1 || first.Type != "text":
		return result.Content, nil
	case json.Valid([]byte(text)) && (text[0] == '{' || text[0] == '['):
		return json.RawMessage(text), nil
	}
	return first.Text, nil
}

// answer makes the response appear whole, and removes the claimed command.
func (b bridge) answer(claimed string, c command, result any, problem error) error {
	response := map[string]any{"id": c.id, "success": true, "result": result}
	if problem != nil {
		response = map[string]any{"id": c.id, "success": false, "error": problem.Error()}
	}
	text, err := json.Marshal(response)
	if err != nil {
		return err
	}
	// The claimed file is not reused for this: its writer may still have it open.
	const partial = ".response.partial"
	if err := b.folder.WriteFile(partial, append(text, '\n'), 0o600); err != nil {
		return err
	}
	if err := b.folder.Remove(claimed); err != nil {
		return err
	}
	return b.folder.Rename(partial, c.responseFile())
}
