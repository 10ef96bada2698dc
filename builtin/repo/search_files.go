package repo

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"contextd/builtin/repo/fault"
	"contextd/builtin/repo/glob"
	"contextd/builtin/repo/tool"
	"contextd/builtin/repo/tree"
)

const searchFilesDoc = "Find files by a glob on their path, such as **/*.py. Returns sorted paths relative to the repository root."

type searchFilesParams struct {
	Pattern        string `json:"pattern" required:"true" min:"1" doc:"A glob that starts at base_dir: * stays in one folder, **/ is any depth, {a,b} is either"`
	BaseDir        string `json:"base_dir" doc:"The folder to search; the root by default"`
	IncludeIgnored bool   `json:"include_ignored" doc:"Also search files that git ignores"`
	MaxResults     int    `json:"max_results" min:"1" doc:"The most paths to return"`
	Offset         int    `json:"offset" min:"0" doc:"Paths to pass over, for paging"`
	common
}

func searchFiles(ctx context.Context, c *call, p searchFilesParams) (string, error) {
	base, err := c.folder("base_dir", p.BaseDir)
	if err != nil {
		return "", err
	}
	base, matches, err := c.compileGlob("pattern", p.Pattern, base, glob.Shell)
	if err != nil {
		return "", err
	}
	list := &tool.List{Limit: c.limit, Max: p.MaxResults, Skip: p.Offset}
	for file, err := range c.files(ctx, base, p.IncludeIgnored, nil) {
		if err != nil {
			return "", err
		}
		if !matches(file.Path) || file.Link && !c.linkTarget(file.Path).IsRegular() || c.guard.InGit(file.Path) {
			continue
		}
		if !list.Add(file.Path) {
			break
		}
	}
	return c.page(list, p.Offset, "paths"), nil
}

// compileGlob returns the folder that a pattern starts in, which is base unless
// it is absolute or climbs, and a test for the paths under that folder.
func (c *call) compileGlob(param, pattern, base string, style glob.Style) (string, func(string) bool, error) {
	names := strings.Split(path.Clean(filepath.ToSlash(pattern)), "/")
	if filepath.IsAbs(pattern) || names[0] == "" || names[0] == ".." {
		// The leading names without a wildcard are a path like any other.
		plain := slices.IndexFunc(names, func(name string) bool { return strings.ContainsAny(name, "*?") })
		if plain < 0 {
			plain = len(names) - 1
		}
		if names[plain] == ".." {
			plain++
		}
		start := strings.Join(names[:plain], "/") + "/"
		if names[0] == ".." {
			start = tree.Join(base, start)
		}
		var err error
		if base, err = c.tree.Resolve(start); err != nil {
			return "", nil, err
		}
		names = names[plain:]
	}
	g, err := glob.Compile(strings.Join(names, "/"), style)
	if err != nil {
		return "", nil, fault.InvalidParameters.Errorf("%s is not a usable glob: %v", param, err)
	}
	skip := len(tree.Join(base, ""))
	return base, func(path string) bool { return g.Match(path[skip:]) }, nil
}
