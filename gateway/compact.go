package gateway

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"contextd/proto"
	"contextd/proto/wire"
)

// The compact view lists these two in place of all but the repository tools.
const (
	searchTool = "search_tools"
	callTool   = "call_tool"

	defaultMatches = 8
	maxMatches     = 50
)

func staysInCompactView(to route) bool { return to.server.Info().Name == proto.RepoServer }

func (t *table) searchable() []route {
	return slices.DeleteFunc(slices.Clone(t.lists[toolList]), func(to route) bool { return to.disabled || staysInCompactView(to) })
}

func compactTools(t *table) [][]byte {
	var servers []string
	for _, to := range t.searchable() {
		servers = append(servers, to.server.Info().Name)
	}
	about := fmt.Sprintf("Find a tool among the %d that are not listed here, and get its description and input schema, best match first. Then run it with %s.", len(servers), callTool)
	if servers != nil {
		about += " They come from: " + strings.Join(slices.Compact(servers), ", ") + "."
	}
	property := func(kind, description string) wire.Object { return object("type", kind, "description", description) }
	schema := func(required string, properties wire.Object) wire.Object {
		return object("type", "object", "properties", properties, "required", []string{required})
	}
	return [][]byte{
		object("name", searchTool, "description", about, "annotations", object("readOnlyHint", true), "inputSchema", schema("query", object(
			"query", property("string", "Words for what the tool should do, or part of its name or its server's"),
			"limit", property("integer", fmt.Sprintf("How many tools to return: %d unless given, at most %d", defaultMatches, maxMatches)),
		))).Bytes(),
		object("name", callTool, "description", "Run a tool found with "+searchTool+".", "inputSchema", schema("name", object(
			"name", property("string", "The tool's name, exactly as "+searchTool+" gave it"),
			"arguments", property("object", "The tool's arguments, as its input schema describes them"),
		))).Bytes(),
	}
}

// callCompactTool reports whether name is one of the two, and serves it if so.
func (s *Session) callCompactTool(r *request, t *table, name string) bool {
	if name != searchTool && name != callTool {
		return false
	}
	arguments := wire.Members(r.params.Get("arguments"))
	invalid := func(problem string) { r.replyText("InvalidParametersError: "+problem, true) }
	if name == callTool {
		inner, innerArguments := wire.String(arguments.Get("name")), arguments.Get("arguments")
		if text := []byte(wire.String(innerArguments)); len(text) > 0 && wire.Check(text) == nil {
			innerArguments = text // models often send an object as a string
		}
		if innerArguments == nil || string(innerArguments) == "null" {
			innerArguments = []byte("{}")
		}
		switch {
		case inner == "" || inner == callTool || arguments.Repeated() != "":
			invalid(`"name" must be the name of one tool found with ` + searchTool)
		case !wire.IsObject(innerArguments):
			invalid(`"arguments" must be an object`)
		default:
			r.params = r.params.With("name", wire.Quote(inner)).With("arguments", innerArguments)
			s.callTool(r, t)
		}
		return true
	}

	query, limit := words(wire.String(arguments.Get("query"))), defaultMatches
	if given := strings.Trim(string(arguments.Get("limit")), `"`); given != "" && given != "null" {
		limit, _ = strconv.Atoi(given)
	}
	switch {
	case len(query) == 0 || len(query) > 100:
		invalid(`"query" must hold from 1 to 100 words`)
	case limit < 1:
		invalid(`"limit" must be a whole number from 1`)
	default:
		go func() {
			s.awaitLists(r.ctx, t, toolList)
			ranked := rank(s.table().searchable(), query)
			var definitions [][]byte
			for _, to := range ranked[:min(len(ranked), limit, maxMatches)] {
				definitions = append(definitions, to.listedDefinition(toolList, true, true))
			}
			r.replyText(string(wire.Array(definitions)), false)
		}()
	}
	return true
}

// rank orders the tools that match any word by BM25, with a word of the name
// counting as three of the description.
func rank(tools []route, query []string) []route {
	const saturation, lengthWeight = 1.2, 0.5
	counts, lengths := make([]map[string]float64, len(tools)), make([]float64, len(tools))
	having, total := map[string]float64{}, 0.0
	for i, to := range tools {
		counts[i] = map[string]float64{}
		add := func(text string, weight float64) {
			for _, word := range words(text) {
				lengths[i] += weight
				if slices.Contains(query, word) {
					counts[i][word] += weight
				}
			}
		}
		definition := wire.Members(to.definition)
		add(to.server.Info().Name+" "+to.own, 3)
		add(wire.String(definition.Get("title"))+" "+wire.String(definition.Get("description")), 1)
		for _, property := range wire.Members(wire.Get(definition.Get("inputSchema"), "properties")) {
			add(property.Key, 0.5)
		}
		for word := range counts[i] {
			having[word]++
		}
		total += lengths[i]
	}
	n := float64(len(tools))
	scores := map[string]float64{}
	var matches []route
	for i, to := range tools {
		for _, word := range query {
			count := counts[i][word]
			rarity := math.Log(1 + (n-having[word]+0.5)/(having[word]+0.5))
			scores[to.listed] += rarity * count / (count + saturation*(1-lengthWeight+lengthWeight*lengths[i]*n/total))
		}
		if slices.Equal(query, words(to.listed)) || slices.Equal(query, words(to.own)) {
			scores[to.listed] *= 2
		}
		if scores[to.listed] > 0 {
			matches = append(matches, to)
		}
	}
	slices.SortStableFunc(matches, func(a, b route) int { return cmp.Compare(scores[b.listed], scores[a.listed]) })
	return matches
}

// words splits prose, snake_case and camelCase alike, and drops a plural's end.
func words(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
		previous = r
	}
	all := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	for i, word := range all {
		if stem, ok := strings.CutSuffix(word, "ies"); ok && len(stem) > 1 {
			all[i] = stem + "y"
		} else if len(word) > 3 {
			all[i] = strings.TrimSuffix(strings.TrimSuffix(word, "s"), "e")
		}
	}
	return all
}
