package glob_test

import (
	"testing"

	"contextd/builtin/repo/glob"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, path  string
		shell, fnmatch bool
	}{
		{"*.py", "a/b.py", false, true},
		{"**/*.py", "b.py", true, true},
		{"a/**/b", "a/x/y/b", true, true},
		{"a/**", "a/x/y", true, true},
		{"a?b", "a/b", false, true},
		{"a[!x]b", "a/b", false, true},
		{"[!-x]", "-", false, false},
		{"?", "é", true, true},
		{"[à-ü].c", "é.c", true, true},
		{"*.[ch]", "a.h", true, true},
		{"*.[ch]", "a.o", false, false},
		{"*.{c,{h,hpp}}", "a.hpp", true, true},
		{"{src/**,lib}/x", "src/a/b/x", true, true},
		{"**/[...slug]/*", "app/[...slug]/page", true, true},
		{`\[a\]`, "[a]", true, true},
		{"a[", "a[", true, true},
		{"a{b", "a{b", true, true},
		{"a.c", "abc", false, false},
		{"(a)+", "(a)+", true, true},
	} {
		for style, want := range map[glob.Style]bool{glob.Shell: c.shell, glob.Fnmatch: c.fnmatch} {
			g, err := glob.Compile(c.pattern, style)
			if err != nil || g.Match(c.path) != want {
				t.Errorf("%q against %q with * as %s: want %v (%v)", c.pattern, c.path, style, want, err)
			}
		}
	}
}
