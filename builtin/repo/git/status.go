package git

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Status is how the work tree and the index differ from the last commit.
type Status struct {
	Branch                      string // "HEAD" when detached
	Modified, Staged, Untracked []string
	// NotCompared are touched files that have a clean filter.
	NotCompared []string
}

// Status reports the changes under the folder.
func (r *Repo) Status(ctx context.Context) (*Status, error) {
	s, err := r.changes(ctx)
	if err != nil {
		return nil, err
	}
	ref, err := r.line(ctx, "symbolic-ref", "--quiet", "HEAD")
	if saidNo(err) {
		ref, err = "HEAD", nil
	}
	s.Branch = strings.TrimPrefix(ref, "refs/heads/")
	return s, err
}

func (r *Repo) changes(ctx context.Context) (*Status, error) {
	u, err := r.withoutFilters(ctx)
	if err != nil {
		return nil, err
	}
	records, err := u.records(ctx, "status", "--porcelain=v1", "-z", "--untracked-files=all", "--renames", "--ignore-submodules=dirty", "--", ".")
	if err != nil {
		return nil, err
	}
	s := &Status{}
	var touched []string
	for i := 0; i < len(records); i++ {
		state, path := records[i][:2], strings.TrimPrefix(records[i][3:], r.prefix)
		if strings.ContainsAny(state, "RC") {
			i++ // the old name
		}
		switch {
		case state == "??":
			s.Untracked = append(s.Untracked, path)
		case strings.Contains(state, "U"), state == "AA", state == "DD":
			s.Modified = append(s.Modified, path)
		default:
			if state[0] != ' ' {
				s.Staged = append(s.Staged, path)
			}
			if state[1] == 'M' {
				touched = append(touched, path)
			} else if state[1] != ' ' {
				s.Modified = append(s.Modified, path)
			}
		}
	}
	filtered, err := u.filtered(ctx, touched)
	if err != nil {
		return nil, err
	}
	dirty, err := r.dirtySubmodules(ctx)
	s.NotCompared = slices.Sorted(maps.Keys(filtered))
	s.Modified = slices.Concat(s.Modified, dirty, slices.DeleteFunc(touched, func(path string) bool { return filtered[path] }))
	slices.Sort(s.Modified)
	s.Modified = slices.Compact(s.Modified)
	return s, err
}

// dirtySubmodules lists the submodules that hold changes. Left to itself, git
// would look inside them with their own filters switched on.
func (r *Repo) dirtySubmodules(ctx context.Context) ([]string, error) {
	entries, err := r.records(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var dirty []string
	for _, entry := range entries {
		if !strings.HasPrefix(entry, "160000 ") {
			continue
		}
		_, path, _ := strings.Cut(entry, "\t")
		dir := filepath.Join(r.dir, filepath.FromSlash(path))
		if real, _ := filepath.EvalSymlinks(dir); real != dir || dir == r.dir {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err != nil {
			continue // not checked out
		}
		sub, err := Open(ctx, dir)
		if err != nil {
			return nil, err
		}
		if sub.prefix != "" {
			continue
		}
		s, err := sub.changes(ctx)
		if err != nil {
			return nil, err
		}
		if len(s.Modified)+len(s.Staged)+len(s.Untracked) > 0 {
			dirty = append(dirty, path)
		}
	}
	return dirty, nil
}
