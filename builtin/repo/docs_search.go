package repo

import (
	"context"
	"path"
	"slices"
	"strings"
)

const docsSearchDoc = "Search the repository's documentation (.md, .mdx, .txt and .rst files). Returns what grep_search does."

type docsSearchParams struct {
	textQuery
	DocsDir       string `json:"docs_dir" doc:"The folder to search; by default docs, else data/docs, else the root"`
	CaseSensitive bool   `json:"case_sensitive" default:"false" doc:"Whether letter case must match"`
	MaxResults    int    `json:"max_results" default:"50" min:"1" doc:"The most results to return"`
	common
}

func docsSearch(ctx context.Context, c *call, p docsSearchParams) (string, error) {
	dir, err := c.docsFolder(p.DocsDir)
	if err != nil {
		return "", err
	}
	return c.searchText(ctx, textSearch{textQuery: p.textQuery, caseSensitive: p.CaseSensitive, maxResults: p.MaxResults, dir: dir, include: isDoc})
}

func (c *call) docsFolder(named string) (string, error) {
	if named == "" {
		for _, usual := range []string{"docs", "data/docs"} {
			if dir, err := c.folder("docs_dir", usual); err == nil {
				return dir, nil
			}
		}
	}
	return c.folder("docs_dir", named)
}

func isDoc(name string) bool {
	return slices.Contains([]string{".md", ".mdx", ".txt", ".rst"}, strings.ToLower(path.Ext(name)))
}
