// Package e2e tests the built programs from outside, as users and clients meet them.
package e2e

import (
	"testing"

	"contextd/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }
