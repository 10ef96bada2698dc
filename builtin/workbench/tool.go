package workbench

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tool describes a tool, whose parameters are the fields of its handler's input.
type tool struct {
	name, description string
	readOnly          bool
	// limits holds, by parameter, the parts of its schema that a Go type cannot say.
	limits map[string]string
}

// object is a result, or a reply to a page.
type object = map[string]any

// A handler returns text, MCP content, or a value to show as JSON.
type handler[In any] func(ctx context.Context, in In) (any, error)

func add[In any](s *server, t tool, handle handler[In]) {
	definition := &mcp.Tool{Name: t.name, Description: t.description, InputSchema: schemaOf[In](t.limits)}
	if t.readOnly {
		definition.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	}
	mcp.AddTool(s.mcp, definition, func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		ctx, done := withProgress(ctx, request)
		defer done()
		result, err := handle(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		content, err := contentOf(result)
		return &mcp.CallToolResult{Content: content}, nil, err
	})
}

// schemaOf panics, as the SDK does, at a mistake in a tool's definition.
func schemaOf[In any](limits map[string]string) *jsonschema.Schema {
	schema, err := jsonschema.For[In](nil)
	if err != nil {
		panic(err)
	}
	for name, property := range schema.Properties {
		// Some clients refuse a list of types, which an optional value would have.
		if n := len(property.Types); n > 0 {
			property.Type, property.Types = property.Types[n-1], nil
		}
		if limits[name] == "" {
			continue
		}
		var more jsonschema.Schema
		if err := json.Unmarshal([]byte("{"+limits[name]+"}"), &more); err != nil {
			panic(err)
		}
		property.Default, property.Enum, property.Minimum, property.Maximum = more.Default, more.Enum, more.Minimum, more.Maximum
	}
	return schema
}

func contentOf(result any) ([]mcp.Content, error) {
	switch result := result.(type) {
	case []mcp.Content:
		return result, nil
	case string:
		return []mcp.Content{&mcp.TextContent{Text: result}}, nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // Selectors are full of >.
	err := encoder.Encode(result)
	return []mcp.Content{&mcp.TextContent{Text: strings.TrimSpace(text.String())}}, err
}

type progressKey struct{}

// withProgress lets a call tell its client, and the daemon's status, of slow steps.
func withProgress(ctx context.Context, request *mcp.CallToolRequest) (_ context.Context, done func()) {
	steps := 0
	report := func(step string) {
		steps++
		announce(step)
		if request != nil && request.Params.GetProgressToken() != nil {
			// A client that has left needs no news.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: request.Params.GetProgressToken(), Progress: float64(steps), Message: step,
			})
		}
	}
	return context.WithValue(ctx, progressKey{}, report), func() {
		if steps > 0 {
			announce("")
		}
	}
}

func progressOf(ctx context.Context) func(string) { return ctx.Value(progressKey{}).(func(string)) }
