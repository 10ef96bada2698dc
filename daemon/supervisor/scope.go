package supervisor

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"contextd/daemon/config"
	"contextd/proto"
)

// Choice says how a server is shared, and why.
type Choice struct {
	Scope         proto.Scope
	MaxConcurrent int
	Why           string

	// oneStore marks a server of which a second process would lose writes.
	oneStore bool
}

// A scopeRule applies to a server that is one of its packages, or that has all
// the tools of one of its sets.
type scopeRule struct {
	Choice
	packages []string
	toolSets [][]string
}

// scopeRules is in order of precedence.
func scopeRules() []scopeRule {
	return []scopeRule{{
		Choice: Choice{Scope: proto.ScopeClient, Why: "it holds one conversation's state, so each client gets its own"},
		packages: []string{
			"@playwright/mcp", "mcp-server-playwright", "playwright-mcp", "mcp/playwright", "@executeautomation/playwright-mcp-server",
			"chrome-devtools-mcp", "@modelcontextprotocol/server-puppeteer", "mcp-server-puppeteer", "mcp/puppeteer",
			"@modelcontextprotocol/server-sequential-thinking", "mcp-server-sequential-thinking", "mcp/sequentialthinking",
			"serena", "serena-mcp-server",
		},
		toolSets: [][]string{
			{"browser_navigate"}, {"navigate_page"}, {"playwright_navigate"}, {"puppeteer_navigate"}, {"sequentialthinking"},
			{"activate_project"}, {"switch_project"}, {"set_working_directory"}, {"git_set_working_dir"}, {"change_directory"},
		},
	}, {
		Choice: Choice{
			Scope: proto.ScopeShared, MaxConcurrent: 1, oneStore: true,
			Why: "it keeps one store, which loses writes unless one process takes one call at a time",
		},
		packages: []string{"@modelcontextprotocol/server-memory", "mcp-server-memory", "mcp/memory"},
		toolSets: [][]string{{"create_entities", "add_observations", "read_graph"}},
	}, {
		Choice: Choice{Scope: proto.ScopeShared, Why: "it ignores the project, so one process serves every client"},
		packages: []string{
			"@modelcontextprotocol/server-github", "mcp-server-github", "github-mcp-server", "ghcr.io/github/github-mcp-server",
			"@upstash/context7-mcp", "context7-mcp", "mcp/context7",
			"mcp-server-fetch", "mcp_server_fetch", "mcp/fetch", "mcp-server-time", "mcp_server_time", "mcp/time",
			"@modelcontextprotocol/server-brave-search", "@brave/brave-search-mcp-server", "mcp-remote",
		},
	}}
}

// ChooseScope says how an entry is shared. What the entry itself sets wins.
// tools are the server's own names for its tools, or nil if they are unknown.
func ChooseScope(entry config.Server, tools []string) Choice {
	choice := Choice{Scope: proto.ScopeProject, Why: "it may work on the project's files, so each project gets its own"}
	if entry.URL != "" {
		choice = Choice{Scope: proto.ScopeShared, Why: "it is remote, so one connection serves every client"}
	}
	for _, rule := range scopeRules() {
		if rule.matches(entry, tools) {
			choice = rule.Choice
			break
		}
	}
	switch {
	case entry.Dev:
		choice.Scope, choice.Why = proto.ScopeClient, "it is in development, so each client gets a fresh process"
	case entry.Scope != "" && entry.Scope != choice.Scope:
		choice.Scope, choice.Why = entry.Scope, "its entry says so"
	case entry.Scope == "" && choice.Scope == proto.ScopeShared && entry.UsesWorkspace():
		choice.Scope, choice.Why = proto.ScopeProject, "its entry uses ${workspaceFolder}, so each project gets its own"
	}
	choice.MaxConcurrent = cmp.Or(entry.MaxConcurrent, choice.MaxConcurrent)
	choice.oneStore = choice.oneStore && choice.Scope == proto.ScopeShared
	return choice
}

func (r scopeRule) matches(entry config.Server, tools []string) bool {
	for _, set := range r.toolSets {
		if !slices.ContainsFunc(set, func(tool string) bool { return !slices.Contains(tools, tool) }) {
			return true
		}
	}
	// Splitting the arguments looks into the script of an `sh -c`.
	words := append([]string{"bin/" + path.Base(slashed(entry.Command))}, strings.Fields(strings.Join(entry.Args, " "))...)
	for _, word := range words {
		if slices.ContainsFunc(r.packages, func(name string) bool { return namesPackage(word, name) }) {
			return true
		}
	}
	return false
}

// namesPackage reports whether a word of a command line runs a package. A
// folder that merely has the package's name does not.
func namesPackage(word, name string) bool {
	word = strings.ToLower(slashed(word))
	if strings.Contains(word, "node_modules/"+name+"/") {
		return true
	}
	if dir, file := path.Split(word); slices.Contains([]string{"bin", ".bin"}, path.Base(dir)) {
		word = strings.TrimSuffix(strings.TrimSuffix(file, ".cmd"), ".exe")
	}
	version, ok := strings.CutPrefix(word, name)
	return ok && (version == "" || strings.ContainsAny(version[:1], "@:="))
}

func slashed(word string) string { return strings.ReplaceAll(word, `\`, "/") }

// tellingTools returns those of a server's tools that bear on its scope.
func tellingTools(tools []string) (telling []string) {
	for _, rule := range scopeRules() {
		for _, tool := range slices.Concat(rule.toolSets...) {
			if slices.Contains(tools, tool) {
				telling = append(telling, tool)
			}
		}
	}
	return telling
}
