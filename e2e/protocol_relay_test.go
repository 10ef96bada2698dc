package e2e

import (
	"testing"

	"contextd/e2e/harness"
)

func TestACallReachesItsServer(t *testing.T) {
	t.Parallel()
	c := harness.New(t).Serve(harness.Object{"fake": harness.Fake()}).Connect()
	harness.Contains(t, harness.JSON(c.Tools()), `"fake__echo"`)
	if got := c.Text("fake__echo", harness.Object{"text": "hello"}); got != "hello" {
		t.Errorf("got %q", got)
	}
}
