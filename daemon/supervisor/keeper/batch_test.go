package keeper_test

import (
	"testing"

	"contextd/daemon/supervisor/keeper"
)

func TestBatchCommandLine(t *testing.T) {
	for arg, want := range map[string]string{
		``:         `""`,
		`a & b`:    `"a & b"`,
		`"&calc&"`: `"""&calc&"""`,
		`%PATH%`:   `"%%cd:~,%PATH%%cd:~,%"`,
		`C:\dir\`:  `"C:\dir\\"`,
		`a\"b`:     `"a\\""b"`,
	} {
		want = `cmd.exe /d /e:on /v:off /s /c ""C:\a b\npx.cmd" ` + want + `"`
		if got, err := keeper.BatchCommandLine(`C:\a b\npx.cmd`, []string{arg}); got != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", arg, got, err, want)
		}
	}
	if line, err := keeper.BatchCommandLine("npx.cmd", []string{"a\nb"}); err == nil {
		t.Errorf("a line break was let through: %q", line)
	}
}
