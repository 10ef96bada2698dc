// Package tool is what all the repository tools share: parameters that are
// declared once and read leniently, and results that are cut into pages.
package tool

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"contextd/builtin/repo/fault"
	"contextd/proto/wire"
)

// maxString bounds every string parameter.
const maxString = 8192

// Args are a call's arguments as the client sent them.
type Args map[string]json.RawMessage

// Params describes a struct of string, int and bool fields, by their tags:
//
//	json      the parameter's name
//	doc       its description
//	required  "true" if it must be given
//	default   its value when absent or null
//	min, max  bounds of an int; min:"1" on a string forbids ""
type Params []reflect.StructField

// ParamsOf describes P, including the structs that it embeds.
func ParamsOf[P any]() Params {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[P]()), func(f reflect.StructField) bool { return f.Anonymous })
}

// Schema returns the JSON Schema, in the plain subset that strict clients accept.
// Properties keep the struct's order, which is the one that forms show.
func (ps Params) Schema() map[string]any {
	properties, required := wire.Object{}, []string{}
	for _, p := range ps {
		property := map[string]any{"type": typeName(p), "description": p.Tag.Get("doc")}
		for tag, keyword := range map[string]string{"default": "default", "min": "minimum", "max": "maximum"} {
			if value, ok := p.Tag.Lookup(tag); ok && p.Type.Kind() != reflect.String {
				property[keyword] = json.RawMessage(value)
			}
		}
		properties = properties.With(p.Tag.Get("json"), JSON(property))
		if p.Tag.Get("required") == "true" {
			required = append(required, p.Tag.Get("json"))
		}
	}
	schema := map[string]any{"type": "object", "properties": json.RawMessage(properties.Bytes())}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

func typeName(p reflect.StructField) string {
	return map[reflect.Kind]string{reflect.String: "string", reflect.Int: "integer", reflect.Bool: "boolean"}[p.Type.Kind()]
}

// Decode checks raw and fills the struct that into points to.
func (ps Params) Decode(raw json.RawMessage, into any) (Args, error) {
	var args Args
	if len(raw) > 0 && json.Unmarshal(raw, &args) != nil {
		return nil, fault.InvalidParameters.Errorf("the arguments must be a JSON object")
	}
	var names []string
	for _, p := range ps {
		names = append(names, p.Tag.Get("json"))
	}
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if !slices.Contains(names, name) {
			return nil, fault.InvalidParameters.Errorf("unknown parameter %.100q; this tool takes %s", name, strings.Join(names, ", "))
		}
	}
	maps.DeleteFunc(args, func(_ string, value json.RawMessage) bool { return string(value) == "null" })
	for i, p := range ps {
		value, given := args[names[i]]
		if !given && p.Tag.Get("required") == "true" {
			return nil, fault.InvalidParameters.Errorf("%s is required: %s", names[i], p.Tag.Get("doc"))
		}
		if !given {
			if value = json.RawMessage(p.Tag.Get("default")); len(value) == 0 {
				continue
			}
		}
		if want := set(reflect.ValueOf(into).Elem().FieldByIndex(p.Index), p.Tag, value); want != "" {
			return nil, fault.InvalidParameters.Errorf("%s must be %s, not %.100s", names[i], want, value)
		}
	}
	return args, nil
}

// set stores value in field, or says what it should have been. Models put
// quotes around numbers and leave them off strings, so quotes are not held against them.
func set(field reflect.Value, tag reflect.StructTag, value json.RawMessage) (want string) {
	var text string
	quoted := json.Unmarshal(value, &text) == nil
	if !quoted {
		text = string(value)
	}
	switch field.Kind() {
	case reflect.Bool:
		text = strings.ToLower(strings.TrimSpace(text))
		if text != "true" && text != "false" {
			return "true or false"
		}
		field.SetBool(text == "true")
	case reflect.Int:
		low, _ := strconv.Atoi(tag.Get("min"))
		high, _ := strconv.Atoi(tag.Get("max"))
		n, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		switch {
		case err != nil || n != math.Trunc(n):
			return "a whole number"
		case n < float64(low):
			return "at least " + tag.Get("min")
		case high > 0 && n > float64(high):
			return "at most " + tag.Get("max")
		}
		field.SetInt(int64(min(n, float64(cmp.Or(high, math.MaxInt>>11)))))
	default:
		switch {
		case !quoted && strings.ContainsAny(text[:1], "[{"):
			return "a string"
		case text == "" && tag.Get("min") == "1":
			return "a string with something in it"
		case len(text) > maxString:
			return "at most " + strconv.Itoa(maxString) + " bytes long"
		}
		field.SetString(text)
	}
	return ""
}
