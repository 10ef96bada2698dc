package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"contextd/builtin/repo/fault"
)

// DiffRequest says what to compare.
type DiffRequest struct {
	From, To string // refs as the client gave them; To needs From
	Staged   bool   // compare with the index instead of the work tree
	Path     string
	// Withhold reports whether a changed file must be left out. onDisk says
	// that one side of the comparison is the file in the work tree.
	Withhold func(path string, onDisk bool) (bool, error)
}

// Omitted names the files that a diff left out.
type Omitted struct {
	Withheld, NotCompared []string
}

// Diff hands a patch to read, which may stop early. It uses git's plumbing,
// which ignores the user's display settings and never refreshes the index.
func (r *Repo) Diff(ctx context.Context, req DiffRequest, read func(io.Reader) error) (Omitted, error) {
	var omitted Omitted
	command, onDisk, err := r.diffCommand(ctx, req)
	if err != nil {
		return omitted, err
	}
	u, err := r.withoutFilters(ctx)
	if err != nil {
		return omitted, err
	}
	command = append(command, "--relative", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty")
	paths := []string{"--", pathspec(req.Path)}

	changes, err := u.records(ctx, slices.Concat(command, []string{"--raw", "-z", "--no-renames"}, paths)...)
	if err != nil {
		return omitted, err
	}
	var touched []string
	for change := range slices.Chunk(changes, 2) { // ":mode mode hash hash status", path
		fields, path := strings.Fields(change[0]), change[1]
		withhold, err := req.Withhold(path, onDisk)
		if err != nil {
			return omitted, err
		}
		// A hash of zeros is git's way to say that it must read the file.
		if withhold {
			omitted.Withheld = append(omitted.Withheld, path)
		} else if onDisk && fields[4] != "D" && strings.Trim(fields[3], "0") == "" {
			touched = append(touched, path)
		}
	}
	filtered, err := u.filtered(ctx, touched)
	if err != nil {
		return omitted, err
	}
	omitted.NotCompared = slices.Sorted(maps.Keys(filtered))
	for _, path := range slices.Concat(omitted.Withheld, omitted.NotCompared) {
		paths = append(paths, ":(exclude,literal)"+path)
	}
	if command[0] == "diff-files" && r.prefix != "" {
		command = append(command, "--ours") // the combined diff of a conflict ignores --relative
	}
	return omitted, u.stream(ctx, nil, read, slices.Concat(command, []string{"--patch", "--find-renames", "--no-color"}, paths)...)
}

func (r *Repo) diffCommand(ctx context.Context, req DiffRequest) (command []string, onDisk bool, err error) {
	from, to, err := r.endpoints(ctx, req.From, req.To)
	switch {
	case err != nil:
		return nil, false, err
	case to != "" && req.Staged:
		return nil, false, fault.InvalidParameters.Errorf("staged compares the index with one commit; drop staged or the second ref")
	case to != "":
		return []string{"diff-tree", "-r", from, to}, false, nil
	case req.Staged:
		if from == "" {
			from, err = r.head(ctx)
		}
		if from == "" && err == nil { // before the first commit: the empty tree
			from, err = r.line(ctx, "hash-object", "-t", "tree", "--stdin")
		}
		return []string{"diff-index", "--cached", "--ita-invisible-in-index", from}, false, err
	case from != "":
		return []string{"diff-index", from}, true, nil
	}
	return []string{"diff-files"}, true, nil
}

// endpoints turns refs into commits. Like git diff, it takes A..B and A...B for two.
func (r *Repo) endpoints(ctx context.Context, from, to string) (string, string, error) {
	sinceFork := false
	if left, right, isRange := strings.Cut(from, ".."); isRange && to == "" && !strings.Contains(from, ":") {
		right, sinceFork = strings.CutPrefix(right, ".")
		from, to = cmp.Or(left, "HEAD"), cmp.Or(right, "HEAD")
	}
	commits := []string{from, to}
	for i, ref := range commits {
		if ref == "" {
			continue
		}
		var err error
		if commits[i], err = r.commit(ctx, ref); err != nil {
			return "", "", err
		}
	}
	if !sinceFork {
		return commits[0], commits[1], nil
	}
	base, err := r.line(ctx, "merge-base", commits[0], commits[1])
	if saidNo(err) {
		err = fault.GitRefNotFound.Errorf("%q and %q share no history; give them as ref1 and ref2", from, to)
	}
	return base, commits[1], err
}

// commit resolves a ref. Only a commit will do: a tree or a blob has no place
// in the repository, so neither the root nor the secrets rule could bound it.
func (r *Repo) commit(ctx context.Context, ref string) (string, error) {
	missing := fault.GitRefNotFound.Errorf("%q is not a commit of this repository; git_branches and git_log list some that are", ref)
	// Two steps, because a suffix would become part of a ref such as ":/text".
	for _, suffix := range []string{"", "^{commit}"} {
		if strings.IndexAny(ref, "-^") == 0 || strings.ContainsRune(ref, 0) {
			return "", missing
		}
		var err error
		ref, err = r.line(ctx, "rev-parse", "--quiet", "--verify", ref+suffix)
		if _, refused := errors.AsType[*exitError](err); refused {
			return "", missing
		} else if err != nil {
			return "", err
		}
	}
	return ref, nil
}
