package gateway

import (
	"encoding/json"
	"slices"

	"contextd/proto"
	"contextd/proto/wire"
)

// MCP has two eras. Up to lastOldRevision a connection begins with initialize
// and a server may send requests. In the modern one each request describes its
// client in _meta, and a server that needs input returns and is called again.
const (
	modernRevision    = "2026-07-28"
	lastOldRevision   = "2025-11-25"
	lastBatchRevision = "2025-03-26"
)

// Revisions lists the revisions of MCP that the gateway speaks, newest first.
func Revisions() []string {
	return []string{modernRevision, lastOldRevision, "2025-06-18", lastBatchRevision, "2024-11-05"}
}

func isOldRevision(revision string) bool { return slices.Contains(Revisions()[1:], revision) }

// Keys of _meta in the modern era.
const (
	metaRevision     = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
	metaClientInfo   = "io.modelcontextprotocol/clientInfo"
	metaLogLevel     = "io.modelcontextprotocol/logLevel"
	metaServerInfo   = "io.modelcontextprotocol/serverInfo"
	metaSubscription = "io.modelcontextprotocol/subscriptionId"
)

// Error codes of MCP, and ours from the range that JSON-RPC leaves to servers.
const (
	codeUnavailable         = -32000
	codeTimeout             = -32001
	codeOldResourceNotFound = -32002
	codeHeaderMismatch      = -32020
	codeUnsupportedRevision = -32022
)

func emptyObject() wire.Pieces { return wire.Pieces{[]byte("{}")} }

func ownInfo() []byte {
	return wire.Object{{Key: "name", Value: wire.Quote("contextd")}, {Key: "version", Value: wire.Quote(proto.Version())}}.Bytes()
}

// object builds an object from keys and values in turn. A value is JSON text
// if it is a []byte, and is otherwise encoded.
func object(pairs ...any) wire.Object {
	o := make(wire.Object, 0, len(pairs)/2)
	for pair := range slices.Chunk(pairs, 2) {
		o = append(o, wire.Member{Key: pair[0].(string), Value: encode(pair[1])})
	}
	return o
}

func encode(value any) []byte {
	switch v := value.(type) {
	case []byte:
		return v
	case wire.Object:
		return v.Bytes()
	}
	text, _ := json.Marshal(value) // callers pass strings, numbers and lists of them
	return text
}

func withMeta(params, meta wire.Object) wire.Object {
	if len(meta) == 0 {
		return params.Without("_meta")
	}
	return params.With("_meta", meta.Bytes())
}

// modernMeta adds what a modern server requires of every request.
func modernMeta(meta wire.Object, info, capabilities []byte) wire.Object {
	return meta.With(metaRevision, wire.Quote(modernRevision)).With(metaClientInfo, info).With(metaCapabilities, capabilities)
}

func unsupportedRevision(requested string) *wire.Error {
	err := wire.Errorf(codeUnsupportedRevision, "unsupported protocol version %q", requested)
	err.Data = object("supported", Revisions(), "requested", requested).Bytes()
	return err
}

// mayAskForInput reports whether a method can return input_required.
func mayAskForInput(method string) bool {
	return method == "tools/call" || method == "prompts/get" || method == "resources/read"
}

func isCacheable(method string) bool {
	_, isList := listByMethod(method)
	return isList || method == "resources/read" || method == "server/discover"
}

// modernResult adds the fields that a modern client requires.
func modernResult(method string, result wire.Object) wire.Object {
	if result.Get("resultType") == nil {
		result = result.With("resultType", wire.Quote("complete"))
	}
	if isCacheable(method) && result.Get("ttlMs") == nil {
		result = result.With("ttlMs", []byte("0")).With("cacheScope", wire.Quote("private"))
	}
	return result
}

// oldResult removes the fields that only a modern client knows.
func oldResult(method string, result wire.Object) wire.Object {
	result = result.Without("resultType")
	if isCacheable(method) {
		result = result.Without("ttlMs", "cacheScope")
	}
	if meta := wire.Members(result.Get("_meta")); meta.Get(metaServerInfo) != nil {
		result = withMeta(result, meta.Without(metaServerInfo))
	}
	// Old clients reject the whole result unless this is an object.
	if content := result.Get("structuredContent"); content != nil && !wire.IsObject(content) {
		result = result.Without("structuredContent")
	}
	return result
}
