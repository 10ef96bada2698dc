package repo

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"contextd/builtin/repo/fault"
	"contextd/builtin/repo/secret"
	"contextd/builtin/repo/tool"
)

// common holds the parameters that every tool takes.
type common struct {
	Worktree string `json:"worktree" doc:"Answer from this linked worktree instead: its path as in git worktree list, or its branch"`
}

func (c common) worktree() string { return c.Worktree }

// call is one use of a tool.
type call struct {
	*workspace
	guard *secret.Guard
	limit int // the value stays under this many bytes

	name  string
	args  tool.Args
	rest  string   // how to get what was cut
	notes []string // whatever else the reader should know
}

// add registers a tool whose parameters are the fields of P. run returns its value.
func add[P interface{ worktree() string }](s *server, name, doc string, run func(context.Context, *call, P) (string, error)) {
	params := tool.ParamsOf[P]()
	s.tools[name] = true
	s.mcp.AddTool(&mcp.Tool{
		Name:        name,
		Description: doc,
		InputSchema: params.Schema(),
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true, OpenWorldHint: new(false)},
	}, func(ctx context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var p P
		args, err := params.Decode(req.Params.Arguments, &p)
		if err != nil {
			return errorResult(err), nil
		}
		ws, whichWorktree, err := s.workspaces.acquire(p.worktree())
		if err != nil {
			return errorResult(err), nil
		}
		defer ws.release()
		c := &call{workspace: ws, guard: secret.NewGuard(ctx, ws.walker, s.opts.Allow), limit: s.opts.MaxResultBytes, name: name, args: args}
		value, err := run(ctx, c, p)
		if err != nil {
			return errorResult(err), nil
		}
		result := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: value}}}
		for _, note := range slices.Concat([]string{c.rest}, c.notes, []string{whichWorktree}) {
			if note != "" {
				result.Content = append(result.Content, &mcp.TextContent{Text: note})
			}
		}
		return result, nil
	})
}

func errorResult(err error) *mcp.CallToolResult {
	return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: fault.Of(err).Error()}}}
}

// continueWith says what was left out, and gives the call that goes on from
// there: this one, with some arguments changed. A change to 0 drops the argument.
func (c *call) continueWith(leftOut string, changes map[string]int) {
	next := tool.Args{}
	maps.Copy(next, c.args)
	for name, value := range changes {
		if next[name] = tool.JSON(value); value == 0 {
			delete(next, name)
		}
	}
	c.rest = fmt.Sprintf("%s Next call: %s %s", leftOut, c.name, tool.JSON(next))
}

// page returns a list that starts at offset, and says how to go on if it was cut.
func (c *call) page(list *tool.List, offset int, things string) string {
	if list.Cut {
		c.continueWith(shown(things, offset, list.Len), map[string]int{"offset": offset + list.Len})
	}
	return list.String()
}

func shown(things string, offset, count int) string {
	return fmt.Sprintf("Showing %s %d to %d; the ones after that were left out.", things, offset+1, offset+count)
}

// notePaths adds a note about some files, and names the first few.
func (c *call) notePaths(about string, paths []string) {
	if len(paths) == 0 {
		return
	}
	list := tool.List{Limit: 2000}
	for _, path := range paths {
		list.Add(path)
	}
	note := about + ": " + list.String()
	if list.Cut {
		note += fmt.Sprintf(" and %d more", len(paths)-list.Len)
	}
	c.notes = append(c.notes, note)
}
