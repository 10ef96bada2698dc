package supervisor

import (
	"os"
	"path/filepath"
	"runtime"
)

// executable is the daemon's own program, which keepers and built-in servers
// run too. An upgrade may replace or delete its file at any time.
type executable struct {
	// installed is the file as it was when the daemon started.
	installed string
	info      os.FileInfo
	// lasting leads to this very program whatever becomes of installed.
	lasting string
	// build differs between two builds of the program.
	build string
}

func findExecutable(stateDir string) executable {
	_ = os.MkdirAll(stateDir, 0o700)
	e := executable{lasting: "/proc/self/exe"}
	e.installed, _ = os.Executable()
	if runtime.GOOS != "linux" {
		e.lasting = preserve(e.installed, filepath.Join(stateDir, "bin"))
	}
	if info, err := os.Stat(e.lasting); err == nil {
		e.info, e.build = info, digest(info.Size(), info.ModTime().UnixNano())
	}
	return e
}

// preserve gives a program a second name in dir, and returns the best it has.
func preserve(program, dir string) string {
	kept := filepath.Join(dir, filepath.Base(program))
	_ = os.Remove(kept)
	if os.MkdirAll(dir, 0o700) != nil {
		return program
	}
	if real, err := filepath.EvalSymlinks(program); err == nil && os.Link(real, kept) == nil {
		return kept
	}
	if content, err := os.ReadFile(program); err != nil || os.WriteFile(kept, content, 0o700) != nil {
		return program
	}
	if info, err := os.Stat(program); err == nil {
		_ = os.Chtimes(kept, info.ModTime(), info.ModTime())
	}
	return kept
}

// path prefers the installed name, which is the one that ps and top then show.
func (e executable) path() string {
	if info, err := os.Stat(e.installed); err == nil && e.info != nil && os.SameFile(info, e.info) {
		return e.installed
	}
	return e.lasting
}
