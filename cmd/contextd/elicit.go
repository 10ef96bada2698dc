package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextd/daemon/jsonc"
)

type elicitResult struct {
	Action  string         `json:"action"`
	Content map[string]any `json:"content,omitzero"`
}

// elicit puts a server's question to the person at the terminal.
func elicit(cmd *cobra.Command, keyboard *console, params json.RawMessage) elicitResult {
	cancelled := elicitResult{Action: "cancel"}
	// A document, unlike a map, keeps the fields in the server's order.
	doc, err := jsonc.Parse(params)
	if err != nil {
		return cancelled
	}
	message, _ := doc.Get("message").Scalar()
	cmd.PrintErrln("The server asks:", indent(message, "  "))
	prompt := "Answer it? [Y/n] "
	address, isURL := doc.Get("url").Scalar()
	if isURL {
		cmd.PrintErrln("To answer, open", oneLine(address))
		prompt = "Will you? [Y/n] "
	}
	reply, err := keyboard.readLine(prompt)
	switch {
	case err != nil:
		return cancelled
	case reply != "" && !strings.HasPrefix(strings.ToLower(reply), "y"):
		return elicitResult{Action: "decline"}
	case isURL:
		return elicitResult{Action: "accept"}
	}
	result := elicitResult{Action: "accept", Content: map[string]any{}}
	schema := doc.Get("requestedSchema")
	for _, property := range schema.Get("properties").Members() {
		q := question{name: property.Name}
		_ = json.Unmarshal(property.JSON(), &q) // What cannot be read is asked for as text.
		q.required = slices.ContainsFunc(schema.Get("required").Elements(), func(n jsonc.Node) bool { return n.Value() == q.name })
		answer, err := q.ask(cmd, keyboard)
		if err != nil {
			return cancelled
		}
		if answer != nil {
			result.Content[q.name] = answer
		}
	}
	return result
}

// question is one field of an elicitation form.
type question struct {
	name     string
	required bool

	Type, Title, Description string
	Default                  json.RawMessage
	Minimum, Maximum         json.Number
	Enum                     []string
	OneOf, AnyOf             []struct{ Const string }
	Items                    *question
}

func (q question) choices() []string {
	if q.Items != nil {
		return q.Items.choices()
	}
	choices := slices.Clone(q.Enum)
	for _, option := range slices.Concat(q.OneOf, q.AnyOf) {
		choices = append(choices, option.Const)
	}
	return choices
}

// ask returns nil for an optional field that is left empty.
func (q question) ask(cmd *cobra.Command, keyboard *console) (any, error) {
	hint := cmp.Or(strings.Join(q.choices(), " | "), q.Type, "string")
	if q.Type == "array" {
		hint += "; several, with commas"
	}
	if q.Default != nil {
		hint += "; default " + string(q.Default)
	} else if !q.required {
		hint += "; optional"
	}
	cmd.PrintErrln(oneLine(fmt.Sprintf("%s (%s) %s", cmp.Or(q.Title, q.name), hint, q.Description)))
	for {
		line, err := keyboard.readLine("> ")
		switch {
		case err != nil:
			return nil, err
		case line == "" && q.Default != nil:
			return q.Default, nil
		case line == "" && !q.required:
			return nil, nil
		}
		answer, err := q.parse(line)
		if err == nil {
			return answer, nil
		}
		cmd.PrintErrln(oneLine("Please " + err.Error() + "."))
	}
}

func (q question) parse(line string) (any, error) {
	switch {
	case line == "":
		return nil, errors.New("answer, or press Ctrl-D to cancel")
	case q.Type == "boolean":
		if yes := slices.Index([]string{"n", "no", "false", "y", "yes", "true"}, strings.ToLower(line)); yes >= 0 {
			return yes >= 3, nil
		}
		return nil, errors.New("answer yes or no")
	case q.Type == "number" || q.Type == "integer":
		return q.parseNumber(line)
	case q.Type == "array":
		var answers []string
		for part := range strings.SplitSeq(line, ",") {
			answer, err := q.choose(strings.TrimSpace(part))
			if err != nil {
				return nil, err
			}
			answers = append(answers, answer)
		}
		return answers, nil
	}
	return q.choose(line)
}

func (q question) choose(word string) (string, error) {
	choices := q.choices()
	if len(choices) == 0 || slices.Contains(choices, word) {
		return word, nil
	}
	if i := slices.IndexFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }); i >= 0 {
		return choices[i], nil
	}
	return "", errors.New("choose from " + strings.Join(choices, ", "))
}

func (q question) parseNumber(line string) (json.Number, error) {
	value, ok := new(big.Rat).SetString(line)
	if !ok || !json.Valid([]byte(line)) {
		return "", errors.New("give a number")
	}
	if q.Type == "integer" && !value.IsInt() {
		return "", errors.New("give a whole number")
	}
	if least, ok := new(big.Rat).SetString(q.Minimum.String()); ok && value.Cmp(least) < 0 {
		return "", fmt.Errorf("give at least %s", q.Minimum)
	}
	if most, ok := new(big.Rat).SetString(q.Maximum.String()); ok && value.Cmp(most) > 0 {
		return "", fmt.Errorf("give at most %s", q.Maximum)
	}
	return json.Number(line), nil
}
