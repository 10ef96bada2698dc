package supervisor_test

import (
	"strings"
	"testing"

	"contextd/daemon/config"
	"contextd/daemon/supervisor"
	"contextd/proto"
)

func TestChooseScope(t *testing.T) {
	command := func(line string) config.Server {
		words := strings.Fields(line)
		return config.Server{Command: words[0], Args: words[1:]}
	}
	memoryTools := []string{"create_entities", "add_observations", "read_graph"}
	for _, c := range []struct {
		entry config.Server
		tools []string
		scope proto.Scope
		limit int
	}{
		{entry: command("npx -y @playwright/mcp@latest"), scope: proto.ScopeClient},
		{entry: command("node /x/node_modules/@playwright/mcp/cli.js"), scope: proto.ScopeClient},
		{entry: command(`C:\npm\bin\Chrome-DevTools-MCP.cmd`), scope: proto.ScopeClient},
		{entry: command("docker run -i --rm mcp/sequentialthinking:latest"), scope: proto.ScopeClient},
		{entry: command("./wrapper"), tools: []string{"activate_project"}, scope: proto.ScopeClient},
		{entry: command("npx -y @modelcontextprotocol/server-memory"), scope: proto.ScopeShared, limit: 1},
		{entry: command("/x/.bin/mcp-server-memory"), scope: proto.ScopeShared, limit: 1},
		{entry: config.Server{Command: "sh", Args: []string{"-c", "exec npx @modelcontextprotocol/server-memory"}}, scope: proto.ScopeShared, limit: 1},
		{entry: command("./wrapper"), tools: memoryTools, scope: proto.ScopeShared, limit: 1},
		{entry: command("./wrapper"), tools: memoryTools[:1], scope: proto.ScopeProject},
		{entry: command("uvx mcp-server-fetch==1.2"), scope: proto.ScopeShared},
		{entry: command("uvx mcp-server-fetch ${workspaceFolder}"), scope: proto.ScopeProject},
		{entry: command("uvx mcp-server-timeline"), scope: proto.ScopeProject},
		{entry: command("mcp-server-filesystem /code/mcp-server-time"), scope: proto.ScopeProject},
		{entry: config.Server{URL: "https://example.com/mcp"}, scope: proto.ScopeShared},
		{entry: config.Server{Command: "mcp-server-memory", Scope: proto.ScopeProject}, scope: proto.ScopeProject, limit: 1},
		{entry: config.Server{Command: "mcp-server-memory", MaxConcurrent: 3}, scope: proto.ScopeShared, limit: 3},
		{entry: config.Server{Command: "mcp-server-time", Dev: true}, scope: proto.ScopeClient},
	} {
		if got := supervisor.ChooseScope(c.entry, c.tools); got.Scope != c.scope || got.MaxConcurrent != c.limit || got.Why == "" {
			t.Errorf("%s %q with tools %q: got %+v, want %s with limit %d", c.entry.Command, c.entry.Args, c.tools, got, c.scope, c.limit)
		}
	}
}
