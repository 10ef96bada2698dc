package mcpheader_test

import (
	"maps"
	"testing"

	"contextd/gateway/mcpheader"
)

func TestEncodeAndDecode(t *testing.T) {
	for value, want := range map[string]string{
		"":              "",
		"us west":       "us west",
		" padded":       "=?base64?IHBhZGRlZA==?=",
		"a\r\nb":        "=?base64?YQ0KYg==?=",
		"é":             "=?base64?w6k=?=",
		"=?base64?YQ?=": "=?base64?PT9iYXNlNjQ/WVE/PQ==?=",
	} {
		if got := mcpheader.Encode(value); got != want {
			t.Errorf("Encode(%q) = %q, want %q", value, got, want)
		}
		if got, err := mcpheader.Decode(want); got != value || err != nil {
			t.Errorf("Decode(%q) = %q, %v, want %q", want, got, err, value)
		}
	}
	for _, header := range []string{"=?base64?!!?=", "=?base64?YQ?=", "é"} {
		if got, err := mcpheader.Decode(header); err == nil {
			t.Errorf("Decode(%q) = %q, want an error", header, got)
		}
	}
}

func TestName(t *testing.T) {
	params := []byte(`{"name":"n","NAME":"other","uri":"file:///u"}`)
	for method, want := range map[string]string{"tools/call": "n", "prompts/get": "n", "resources/read": "file:///u", "tools/list": ""} {
		if got, required := mcpheader.Name(method, params); got != want || required != (want != "") {
			t.Errorf("Name(%s) = %q, %v, want %q", method, got, required, want)
		}
	}
}

func TestParams(t *testing.T) {
	schema := `{"type":"object","properties":{
		"region":{"type":"string","x-mcp-header":"Region"},
		"absent":{"type":"string","x-mcp-header":"Absent"},
		"null":{"type":"string","x-mcp-header":"Null"},
		"huge":{"type":"integer","x-mcp-header":"Huge"},
		"badName":{"type":"string","x-mcp-header":"a b"},
		"free":true,
		"list":{"items":{"type":"string","x-mcp-header":"Item"}},
		"deep":{"properties":{"n":{"type":"integer","x-mcp-header":"N"},"b":{"type":"boolean","x-mcp-header":"B"}}}}}`
	arguments := `{"region":"","null":null,"huge":9007199254740993,"badName":"x","list":["x"],"deep":{"n":4.2e1,"b":false}}`
	got := map[string]string{}
	for name, value := range mcpheader.Params([]byte(schema), []byte(arguments)) {
		got[name] = "(absent)"
		if value != nil {
			got[name] = *value
		}
	}
	want := map[string]string{
		"Mcp-Param-Region": "", "Mcp-Param-N": "42", "Mcp-Param-B": "false",
		"Mcp-Param-Absent": "(absent)", "Mcp-Param-Null": "(absent)", "Mcp-Param-Huge": "(absent)",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
