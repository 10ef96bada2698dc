package e2e

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"contextd/e2e/harness"
)

// TestCommands runs the terminal sessions in testdata/cli, each in its own world.
func TestCommands(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{Dir: "testdata/cli", Setup: func(env *testscript.Env) error {
		w := harness.New(env.T().(testing.TB))
		env.Vars = append(env.Vars, w.Env...)
		env.Setenv("CONFIG", w.ConfigPath())
		return nil
	}})
}
