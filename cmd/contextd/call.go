package main

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"contextd/daemon/jsonc"
	"contextd/daemon/textfile"
	"contextd/proto"
)

func newCallCommand() *cobra.Command {
	var view proto.View
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "call TOOL [JSON | -]",
		Short: "Call a tool and print its result",
		Long: `Call a tool with a JSON object of arguments, or with - to read that from
standard input. The exit code is 1 if the tool reports an error.`,
		Example: `  contextd call git_status
  contextd call read_file '{"path": "README.md"}'
  echo '{"query": "cats"}' | contextd call --server memory search_nodes -`,
		Args:              arguments("TOOL", "[JSON]"),
		ValidArgsFunction: firstArgument(completeTools),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var text []byte
			if len(args) == 2 {
				if text = []byte(args[1]); args[1] == "-" {
					if text, err = readAll(os.Stdin); err != nil {
						return err
					}
				}
			}
			toolArguments, err := parseArguments(text)
			if err != nil {
				return err
			}
			session, err := openSession(cmd, view, newConsole())
			if err != nil {
				return err
			}
			defer session.Close()
			result, err := session.Call(cmd.Context(), args[0], toolArguments)
			if err != nil {
				return err
			}
			return printResult(cmd, result, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the whole result as JSON")
	addViewFlags(cmd, &view)
	return cmd
}

// readAll reads a stream as text.
func readAll(stream io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(stream, textfile.MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > textfile.MaxSize {
		return nil, fmt.Errorf("the input is larger than %d MiB", textfile.MaxSize>>20)
	}
	return textfile.Decode(raw)
}

func parseArguments(text []byte) (json.RawMessage, error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("the arguments are not valid JSON: %w", err)
	}
	if doc.Get().Kind() != '{' {
		return nil, errors.New(`the arguments must be a JSON object, such as {"path": "README.md"}`)
	}
	return doc.Get().JSON(), nil
}

// block is one part of a result, or the resource that such a part embeds.
type block struct {
	Type, Text, MimeType, URI, Data, Blob string
	Resource                              *block
}

// printResult returns errReported for a result that is an error.
func printResult(cmd *cobra.Command, raw json.RawMessage, asJSON bool) error {
	var result struct {
		Content           []block
		StructuredContent json.RawMessage
		IsError           bool
	}
	var err error
	switch odd := json.Unmarshal(raw, &result) != nil; {
	case asJSON || odd:
		err = printJSON(cmd, raw)
	case len(result.Content) == 0 && result.StructuredContent != nil:
		err = printJSON(cmd, result.StructuredContent)
	default:
		for _, b := range result.Content {
			cmd.Println(strings.TrimSuffix(b.String(), "\n"))
		}
	}
	if err == nil && result.IsError {
		return errReported
	}
	return err
}

func (b block) String() string {
	switch {
	case b.Resource != nil:
		return b.Resource.String()
	case b.Type == "text" || b.Text != "":
		return b.Text
	case b.Data != "" || b.Blob != "":
		size := base64.RawStdEncoding.DecodedLen(len(strings.TrimRight(b.Data+b.Blob, "=")))
		return fmt.Sprintf("[%s, %s; --json prints it]", cmp.Or(b.MimeType, b.Type, "data"), count(size, "byte"))
	}
	return "[" + strings.TrimSpace(b.Type+" "+b.URI) + "]"
}

func printProgress(cmd *cobra.Command, params json.RawMessage) {
	var p struct {
		Progress, Total json.Number
		Message         string
	}
	if json.Unmarshal(params, &p) == nil {
		cmd.PrintErrln(oneLine(fmt.Sprintf("[%s/%s] %s", p.Progress, cmp.Or(p.Total, "?"), p.Message)))
	}
}
