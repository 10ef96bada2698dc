package repo

import (
	"testing"

	"contextd/builtin/repo/fault"
	"contextd/builtin/repo/repotest"
)

func TestSearchFiles(t *testing.T) {
	t.Parallel()
	d := repotest.Folder(t, "a.py", "", "a/b.py", "", "a/c/d.py", "", "a-z.c", "", "x.h", "", ".hidden.py", "")
	c := serve(t, d)
	c.lists("search_files", args{"pattern": "*.py"}, ".hidden.py", "a.py")
	c.lists("search_files", args{"pattern": "**/*"}, ".hidden.py", "a-z.c", "a.py", "a/b.py", "a/c/d.py", "x.h")
	c.lists("search_files", args{"pattern": "*.py", "base_dir": "a"}, "a/b.py")
	c.lists("search_files", args{"pattern": "./**/?.py", "base_dir": "a/"}, "a/b.py", "a/c/d.py")
	c.lists("search_files", args{"pattern": "../*.{c,h}", "base_dir": "a"}, "a-z.c", "x.h")
	c.lists("search_files", args{"pattern": d.Abs("a/*/*.py")}, "a/c/d.py")
	c.gives("search_files", args{"pattern": "*.go"}, "[]")
	c.fails("search_files", args{"pattern": "*", "base_dir": "none"}, fault.FileNotFound, "none")
}

func TestGrepSearch(t *testing.T) {
	t.Parallel()
	c := serve(t, repotest.Folder(t, "a.py", "1\n2\n3\nf(a.b) <x>\n5\n6\n7\n", "s/b.py", "F(A.B)\n", "s/t/c.c", "f(a.b)\nf(axb)\n", "d.h", "f(a.b)"))
	c.gives("grep_search", args{"query": "<x>"}, `[{"file":"a.py","line_number":4,"content":"f(a.b) <x>","context_before":["2","3"],"context_after":["5","6"]}]`)
	c.gives("grep_search", args{"query": "<x>", "context_lines": 0}, `[{"file":"a.py","line_number":4,"content":"f(a.b) <x>","context_before":[],"context_after":[]}]`)
	c.gives("grep_search", args{"query": "absent"}, "[]")
	c.finds("grep_search", args{"query": "(a.b)"}, "a.py:4", "d.h:1", "s/t/c.c:1")
	c.finds("grep_search", args{"query": `^f\(a.b\)$`, "regex": true}, "d.h:1", "s/t/c.c:1", "s/t/c.c:2")
	for pattern, want := range map[string][]string{
		"*.py": {"a.py", "s/b.py"}, "**/*.py": {"a.py", "s/b.py"}, "*.{c,h}": {"d.h", "s/t/c.c"}, "s/*": {"s/b.py", "s/t/c.c"}, "a.py": {"a.py"},
	} {
		c.lists("grep_search", args{"query": "a.b", "case_sensitive": false, "files_only": true, "include_pattern": pattern}, want...)
	}
}

func TestDocsSearchChoosesItsFolder(t *testing.T) {
	t.Parallel()
	d := repotest.Folder(t, "README.MD", "Word", "code.go", "word", "notes/a.txt", "word")
	c := serve(t, d)
	c.finds("docs_search", args{"query": "word"}, "README.MD:1", "notes/a.txt:1")
	c.finds("docs_search", args{"query": "Word", "case_sensitive": true}, "README.MD:1")
	d.Write("data/docs/b.rst", "word")
	c.finds("docs_search", args{"query": "word"}, "data/docs/b.rst:1")
	d.Write("docs/c.mdx", "word", "docs-old/d.md", "word")
	c.finds("docs_search", args{"query": "word"}, "docs/c.mdx:1")
	c.finds("docs_search", args{"query": "word", "docs_dir": "notes"}, "notes/a.txt:1")
	c.fails("docs_search", args{"query": "word", "docs_dir": "none"}, fault.FileNotFound)
}

func TestSearchesSeeWhatGitSees(t *testing.T) {
	t.Parallel()
	d := repotest.Repo(t, ".gitignore", "*.log\nout/\n#word\n")
	d.Write(".dot", "word", "new", "word", "a.log", "word", "kept.log", "word", "out/x.md", "word", "out/in/kept", "word",
		"mine", "word", ".git/info/exclude", "mine\n#word\n", "nested/b.log", "word", "nested/c.tmp", "word", "nested/.gitignore", "*.tmp")
	d.Sub("nested").Init()
	d.Git("add", "-f", "kept.log", "out/in/kept")
	d.Git("submodule", "-q", "add", "-f", repotest.Repo(t, "lib.log", "word").Path, "out/module")
	c := serve(t, d)

	seen := []string{".dot", ".gitignore", "kept.log", "nested/b.log", "new", "out/in/kept", "out/module/lib.log"}
	c.lists("grep_search", args{"query": "word", "files_only": true}, seen...)
	c.lists("grep_search", args{"query": "word", "files_only": true, "include_ignored": true},
		".dot", ".gitignore", "a.log", "kept.log", "mine", "nested/b.log", "nested/c.tmp", "new", "out/in/kept", "out/module/lib.log", "out/x.md")
	c.lists("search_files", args{"pattern": "**/*.log"}, "kept.log", "nested/b.log", "out/module/lib.log")
	c.lists("search_files", args{"pattern": "**", "base_dir": "out"}, "out/in/kept", "out/module/lib.log", "out/x.md")
	c.finds("docs_search", args{"query": "word", "docs_dir": "out"}, "out/x.md:1")
	c.gives("read_file", args{"path": "a.log"}, "word")

	// The user's own ignore file counts, from the moment that it is named.
	d.Write("../ignore", "new\n")
	d.Git("config", "core.excludesFile", d.Abs("../ignore"))
	c.lists("search_files", args{"pattern": "n*"})
	d.Write("../ignore", "old\n")
	c.lists("search_files", args{"pattern": "n*"}, "new")
}

func TestRootBelowTheTopObeysRulesAboveIt(t *testing.T) {
	t.Parallel()
	d := repotest.Repo(t, ".gitignore", "/a/b/x\nout/\n", "a/b/x", "", "a/b/y", "", "out/z", "")
	c := serve(t, d.Sub("a/b"))
	c.lists("search_files", args{"pattern": "*"}, "y")
	d.Git("add", "-f", "a/b/x")
	c.lists("search_files", args{"pattern": "*"}, "x", "y")
	d.Write("a/b/z", "", "a/.gitignore", "z")
	c.lists("search_files", args{"pattern": "*"}, "x", "y")
	serve(t, d.Sub("out")).lists("search_files", args{"pattern": "*"}, "z")
}

func TestPlainFolder(t *testing.T) {
	t.Parallel()
	d := repotest.Folder(t, ".gitignore", "*\n", "a", "word")
	c := serve(t, d)
	c.finds("grep_search", args{"query": "word"}, "a:1")
	for _, name := range []string{"git_log", "git_diff", "git_status", "git_branches"} {
		c.fails(name, nil, fault.GitNotAvailable, "git init")
	}
	d.Init()
	c.finds("grep_search", args{"query": "word"})
}

func TestWithoutGit(t *testing.T) {
	d := repotest.Repo(t, ".gitignore", "b\n", "a", "word", "b", "word")
	t.Setenv("PATH", t.TempDir())
	c := serve(t, d)
	c.fails("git_status", nil, fault.GitNotAvailable, "PATH")
	c.finds("grep_search", args{"query": "word"}, "a:1")
	contains(t, c.blocks("grep_search", args{"query": "word"})[1], "tracked and ignored", "PATH")
}
