package git

import (
	"context"
	"slices"
	"strings"
)

// emptyVariable is set to "" for git, because --config-env takes its value from
// the environment. Unlike -c, it can address a driver with "=" in its name.
const emptyVariable = "CONTEXTD_EMPTY"

// unfiltered is a Repo that may look at the work tree, because every clean
// filter is switched off. Git then sees a filtered file's raw content, which
// for git-crypt is the plain text, so such files must be kept out of results.
type unfiltered struct {
	Repo
	drivers []string
}

func (r *Repo) withoutFilters(ctx context.Context) (*unfiltered, error) {
	keys, err := r.records(ctx, "config", "-z", "--name-only", "--get-regexp", `^filter\..*\.(clean|process)$`)
	if err != nil && !saidNo(err) {
		return nil, err
	}
	u := &unfiltered{Repo: Repo{dir: r.dir, prefix: r.prefix}}
	for _, key := range keys {
		section := key[:strings.LastIndexByte(key, '.')]
		u.drivers = append(u.drivers, strings.TrimPrefix(section, "filter."))
		for _, setting := range []string{".clean", ".smudge", ".process", ".required"} {
			u.config = append(u.config, "--config-env="+section+setting+"="+emptyVariable)
		}
	}
	return u, nil
}

// filtered returns those of paths that only their filter could compare.
func (u *unfiltered) filtered(ctx context.Context, paths []string) (map[string]bool, error) {
	found := map[string]bool{}
	if len(u.drivers) == 0 || len(paths) == 0 {
		return found, nil
	}
	out, err := u.output(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), "check-attr", "-z", "--stdin", "filter")
	for answer := range slices.Chunk(splitRecords(out), 3) { // path, attribute, value
		if len(answer) == 3 && slices.Contains(u.drivers, answer[2]) {
			found[answer[0]] = true
		}
	}
	return found, err
}
