package registry

import (
	"encoding/json"
	"strings"
	"testing"
)

func parseWith(t *testing.T, key, value string) (registration, error) {
	t.Helper()
	fields := map[string]json.RawMessage{
		"serverName": []byte(`"p"`), "namespace": []byte(`"ns"`), "baseUrl": []byte(`"http://localhost:1234"`), "tools": []byte(`[{"name":"x"}]`),
	}
	fields[key] = []byte(value)
	body, err := json.Marshal(fields)
	if err != nil {
		t.Fatal(err)
	}
	return parseRegistration(body)
}

func TestABadRegistrationNamesItsField(t *testing.T) {
	for _, c := range []struct{ key, value, field string }{
		{"serverName", `" "`, "serverName"},
		{"serverName", `7`, "serverName"},
		{"serverName", `"a\u001b[2J"`, "serverName"},
		{"namespace", `null`, "namespace"},
		{"namespace", `"a__b"`, "namespace"},
		{"namespace", `"a b"`, "namespace"},
		{"baseUrl", `"http://host.invalid:1234"`, "baseUrl"},
		{"baseUrl", `"http://127.0.0.1.invalid"`, "baseUrl"},
		{"baseUrl", `"http://127.0.0.1@host.invalid"`, "baseUrl"},
		{"baseUrl", `"http://127.0.0.1:1234/other?"`, "baseUrl"},
		{"baseUrl", `"127.0.0.1:1234"`, "baseUrl"},
		{"tools", `null`, "tools"},
		{"tools", `{}`, "tools"},
		{"tools", `[` + strings.Repeat(`{},`, maxTools) + `{}]`, "tools"},
		{"tools", `["x"]`, "tools[0]"},
		{"tools", `[{"name":"x"},{"name":"x"}]`, "tools[1].name"},
		{"tools", `[{"name":".."}]`, "tools[0].name"},
		{"tools", `[{"name":"x","namespace":"a/b"}]`, "tools[0].namespace"},
		{"tools", `[{"name":"x","description":1}]`, "tools[0].description"},
		{"tools", `[{"name":"x","inputSchema":[]}]`, "tools[0].inputSchema"},
		{"tools", `[{"name":"x","inputSchema":{"type":"string"}}]`, "tools[0].inputSchema.type"},
		{"tools", `[{"name":"x","inputSchema":{"type":null}}]`, "tools[0].inputSchema.type"},
		{"tools", `[{"name":"x","inputSchema":{"required":"a"}}]`, "tools[0].inputSchema.required"},
		{"tools", `[{"name":"x","inputSchema":{"required":null}}]`, "tools[0].inputSchema.required"},
		{"tools", `[{"name":"x","inputSchema":{"properties":null}}]`, "tools[0].inputSchema.properties"},
		{"tools", `[{"name":"x","inputSchema":{"properties":{"a":"string"}}}]`, "tools[0].inputSchema.properties"},
	} {
		if _, err := parseWith(t, c.key, c.value); err == nil || !strings.HasPrefix(err.Error(), c.field+": ") {
			t.Errorf("%s %.80s: got %v", c.key, c.value, err)
		}
	}
}

func TestASchemaIsKeptAndGivenItsType(t *testing.T) {
	for given, want := range map[string]string{
		`null`:                                  `{"type":"object","properties":{}}`,
		`{"properties": {"b": {}, "a": {}}}`:    `{"type":"object","properties":{"b":{},"a":{}}}`,
		`{"x-own": 1, "type": "object"}`:        `{"x-own":1,"type":"object"}`,
		`{"Type": "object", "required": ["a"]}`: `{"type":"object","Type":"object","required":["a"]}`,
	} {
		reg, err := parseWith(t, "tools", `[{"name":"x","inputSchema":`+given+`}]`)
		if err != nil || string(reg.Tools[0].InputSchema) != want {
			t.Errorf("%s: got %+v, %v", given, reg, err)
		}
	}
}
