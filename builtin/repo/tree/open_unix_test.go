//go:build unix

package tree

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"contextd/builtin/repo/repotest"
)

func open(t *testing.T, d repotest.Dir) *Tree {
	tree, err := New(d.Path)
	d.Must(err)
	t.Cleanup(func() { _ = tree.Close() })
	return tree
}

// Linux takes the stepwise way only on old kernels, so it is tried by name.
func TestNoLinkIsFollowed(t *testing.T) {
	d := repotest.Folder(t, "dir/file", "", "../outside", "")
	d.Symlink("dir", "dir-link")
	d.Symlink("file", "dir/link")
	root := int(open(t, d).root)
	for _, opener := range []func(int, string, int) (int, error){openBeneath, openStepwise} {
		for path, want := range map[string]bool{"dir/file": true, "dir/link": false, "dir-link/file": false, "../outside": false} {
			fd, err := opener(root, path, unix.O_NOFOLLOW)
			if err == nil {
				_ = unix.Close(fd)
			}
			if (err == nil) != want {
				t.Errorf("%s: got %v", path, err)
			}
		}
	}
}

func TestFileThatChangesSizeWhileRead(t *testing.T) {
	d := repotest.Folder(t, "log", "")
	tree := open(t, d)
	for size, want := range map[int64]int{10: 10, 5000: 1000} {
		d.Write("log", strings.Repeat("x", 1000))
		f, err := tree.Open("log")
		d.Must(err)
		d.Must(os.Truncate(d.Abs("log"), size))
		if content, err := io.ReadAll(f); err != nil || len(content) != want {
			t.Errorf("resized to %d: read %d bytes, %v", size, len(content), err)
		}
		d.Must(f.Close())
	}
}

func TestDeviceIsNotRead(t *testing.T) {
	if _, err := open(t, repotest.Dir{T: t, Path: "/dev"}).Open("zero"); !errors.Is(err, ErrNotRegular) {
		t.Errorf("got %v", err)
	}
}
