package clients

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"contextd/daemon/config"
	"contextd/daemon/textfile"
	"contextd/daemon/words"
)

// startsAtOnce keeps a long list of npx servers from starving one another.
const startsAtOnce = 4

// move is a client's entry, and the entry of the config that takes its place.
type move struct {
	Server
	target config.Server
	err    error
}

// planMoves imports a file's servers, and returns those that start.
func (in *Installation) planMoves(ctx context.Context, f *file) ([]move, error) {
	servers := slices.DeleteFunc(f.projectServers(in.Env), func(s Server) bool { return s.Shim != nil })
	if len(servers) > maxImport {
		return nil, fmt.Errorf("%s has %d servers, and one move takes at most %d", f.Path, len(servers), maxImport)
	}
	moves := make([]move, len(servers))
	err := in.Config.Edit(func(edit *config.Edit) (err error) {
		im := newImporter(edit, false)
		for i, s := range servers {
			moves[i] = move{Server: s, err: s.obstacle}
			if moves[i].target, err = im.take(s); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	var starts errgroup.Group
	starts.SetLimit(startsAtOnce)
	for i := range moves {
		starts.Go(func() error {
			moves[i].err = in.check(ctx, moves[i])
			return ctx.Err()
		})
	}
	if err := starts.Wait(); err != nil {
		return nil, err
	}
	for _, m := range moves {
		if m.err != nil {
			in.problem("%q in %s was left alone: %v", m.Name, f.Path, m.err)
		} else if m.target.Merged {
			in.problem("%s also sees the tools of %q under %q, where its rules for them do not apply: give %s \"merged\": false in contextd's config.",
				in.App.Title, m.Name, EntryName, words.Join(m.target.Name))
		}
	}
	return slices.DeleteFunc(moves, func(m move) bool { return m.err != nil }), nil
}

// check says why an entry must stay as it is, or returns nil.
func (in *Installation) check(ctx context.Context, m move) error {
	switch {
	case m.obstacle != nil:
		return m.obstacle
	case m.target.Name == "":
		return config.CheckName(m.Name)
	case m.entry.Disabled:
		return errors.New("it is disabled")
	case len(m.caveats) > 0:
		return errors.New(m.caveats[0])
	case m.Project != "" && !exists(m.Project):
		return fmt.Errorf("its project, %s, is gone", m.Project)
	case m.Project != "":
		return in.Try(ctx, m.target, m.Project)
	}
	return in.Try(ctx, m.target, in.Root)
}

// trackedByGit looks at a symlink and at its target. It is true also when git
// cannot say, inside a repository.
func trackedByGit(ctx context.Context, path string) bool {
	return slices.ContainsFunc([]string{path, textfile.Target(path)}, func(path string) bool {
		if !exists(path) || !inRepository(filepath.Dir(path)) {
			return false
		}
		// A repository's own settings could otherwise make git run a program.
		listed, err := exec.CommandContext(ctx, "git", "-C", filepath.Dir(path), "-c", "core.fsmonitor=false",
			"--literal-pathspecs", "ls-files", "--", filepath.Base(path)).Output()
		return err != nil || len(listed) > 0
	})
}

func inRepository(dir string) bool {
	return exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}
