package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"
)

func TestTheSystemsOwnToolsReadThePackages(t *testing.T) {
	r := release{
		system: "linux", arch: "arm64", version: "1.2.0-rc.1", date: time.Unix(1e9, 0),
		programs: []file{{"contextd", 0o755, []byte("odd")}}, manual: []file{{"docs/api.md", 0o644, []byte("text")}},
	}
	packages, err := r.packages()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, p := range packages {
		if err := os.WriteFile(filepath.Join(dir, p.name), p.data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for script, want := range map[string]string{
		"tar -tvf contextd_1.2.0-rc.1_linux_arm64.tar.gz":                      `-rwxr-xr-x .* 3 .* contextd_1.2.0-rc.1_linux_arm64/contextd\n`,
		"ar p contextd_1.2.0~rc.1_arm64.deb data.tar.gz | tar -tvz":            `(?s)drwxr-xr-x .* usr/bin/\n-rwxr-xr-x .* usr/bin/contextd\n.* usr/share/doc/contextd/docs/api.md\n`,
		"ar p contextd_1.2.0~rc.1_arm64.deb control.tar.gz | tar -xzO control": `Version: 1.2.0~rc.1\nArchitecture: arm64\n`,
	} {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil || !regexp.MustCompile(want).Match(out) {
			t.Errorf("%s: %v\n%s", script, err, out)
		}
	}
}
