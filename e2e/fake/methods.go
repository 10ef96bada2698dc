package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

const subscriptionID = "io.modelcontextprotocol/subscriptionId"

func modern() bool { return *revision == "2026-07-28" }

// request holds the parameters of every method and tool.
type request struct {
	id             json.RawMessage
	Name, URI      string
	Cursor         string
	Arguments      arguments
	Notifications  json.RawMessage
	InputResponses map[string]json.RawMessage
	RequestState   string
	Meta           struct{ ProgressToken json.RawMessage } `json:"_meta"`
}

func (s *server) serve(m message) {
	r := request{id: m.ID}
	_ = json.Unmarshal(m.Params, &r) // Unknown methods have any parameters, or none.
	result, known := s.result(m, r)
	switch {
	case !known:
		s.send(object{"id": m.ID, "error": object{"code": -32601, "message": "unknown: " + m.Method + " " + r.Name}})
	case result != nil:
		if modern() && result["resultType"] == nil {
			result["resultType"] = "complete"
		}
		s.send(object{"id": m.ID, "result": result})
	}
}

func (s *server) result(m message, r request) (result object, known bool) {
	changing := object{"listChanged": true}
	self := object{"instructions": "Instructions of " + *label + ".", "capabilities": object{
		"tools": changing, "prompts": changing, "resources": object{"subscribe": true, "listChanged": true}, "logging": object{}, "completions": object{},
	}}
	info := object{"name": *label, "version": "1"}
	switch m.Method {
	case "initialize":
		self["protocolVersion"], self["serverInfo"] = *revision, info
		return self, !modern()
	case "server/discover":
		self["supportedVersions"], self["_meta"] = []string{*revision}, object{"io.modelcontextprotocol/serverInfo": info}
		return self, modern()
	case "ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe":
		return object{}, !modern()
	case "subscriptions/listen":
		s.mu.Lock()
		s.listener = m.ID
		s.mu.Unlock()
		s.notify("notifications/subscriptions/acknowledged", object{"notifications": r.Notifications, "_meta": object{subscriptionID: m.ID}})
		return nil, true
	case "tools/list":
		return s.listTools(r.Cursor), true
	case "tools/call":
		if tool := tools[r.Name]; tool != nil {
			return tool(s, r), true
		}
		return text(*label + " ran " + r.Name), slices.Contains(s.toolNames(), r.Name)
	case "prompts/list":
		return object{"prompts": []object{{"name": "greet", "arguments": []object{{"name": "text"}}}}}, true
	case "prompts/get":
		return object{"messages": []object{{"role": "user", "content": object{"type": "text", "text": *label + " " + r.Name + " " + r.Arguments.Text}}}}, true
	case "resources/list":
		return object{"resources": []object{{"name": "own", "uri": *label + "://own"}, {"name": "common", "uri": "test://common"}}}, true
	case "resources/templates/list":
		return object{"resourceTemplates": []object{{"name": "item", "uriTemplate": *label + "://items/{id}"}}}, true
	case "resources/read":
		return object{"contents": []object{{"uri": r.URI, "text": *label + " read " + r.URI}}}, true
	case "completion/complete":
		return object{"completion": object{"values": []string{*label, string(m.Params)}}}, true
	case "vendor/echo":
		return object{"params": m.Params}, true
	}
	return nil, false
}

func (s *server) toolNames() []string {
	names := slices.Sorted(maps.Keys(tools))
	for i := range *extraTools {
		names = append(names, fmt.Sprintf("tool_%d", i))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return append(names, s.added...)
}

func (s *server) listTools(cursor string) object {
	var all []any
	for _, name := range s.toolNames() {
		all = append(all, object{"name": name, "description": "The " + name + " tool of " + *label + ".", "inputSchema": object{
			"type": "object", "properties": object{"text": object{"type": "string"}, "count": object{"type": "integer"}},
		}})
	}
	if *definition != "" {
		all = append(all, json.RawMessage(*definition))
	}
	from, _ := strconv.Atoi(cursor) // The first page has no cursor.
	if to := from + *pageSize; *pageSize > 0 && to < len(all) {
		return object{"tools": all[from:to], "nextCursor": strconv.Itoa(to)}
	}
	return object{"tools": all[from:]}
}
