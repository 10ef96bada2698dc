package repo

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"contextd/builtin/repo/fault"
	"contextd/builtin/repo/glob"
	"contextd/builtin/repo/tree"
)

// pathPattern is a glob and the folder that it starts in.
type pathPattern struct {
	dir  string
	glob *glob.Glob
}

// matches takes a path under the pattern's folder, relative to the root.
func (p pathPattern) matches(path string) bool {
	return p.glob.Match(strings.TrimPrefix(path[len(p.dir):], "/"))
}

// compileGlob reads a pattern, which starts in base unless it is absolute or climbs.
func (c *call) compileGlob(param, pattern, base string, style glob.Style) (pathPattern, error) {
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
			return pathPattern{}, err
		}
		names = names[plain:]
	}
	g, err := glob.Compile(strings.Join(names, "/"), style)
	if err != nil {
		return pathPattern{}, fault.InvalidParameters.Errorf("%s is not a usable glob: %v", param, err)
	}
	return pathPattern{dir: base, glob: g}, nil
}
