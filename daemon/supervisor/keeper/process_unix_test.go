//go:build unix

package keeper

import (
	"os/exec"
	"slices"
	"syscall"
	"testing"
)

// A reused pid looks like this: the number is alive, with another start time.
func TestSignalSparesTheHeirOfAPID(t *testing.T) {
	heir := exec.Command("sleep", "60")
	if err := heir.Start(); err != nil {
		t.Fatal(err)
	}
	current, ok := lookUp(heir.Process.Pid)
	if !ok {
		t.Fatal("a running process was not found")
	}
	process{pid: current.pid, started: current.started - 1}.signal(syscall.SIGKILL)
	current.signal(syscall.SIGTERM)
	_ = heir.Wait()
	if got := heir.ProcessState.Sys().(syscall.WaitStatus).Signal(); got != syscall.SIGTERM {
		t.Errorf("it ended by %v, want only the signal meant for it", got)
	}
}

func TestDescendantsLeaveOutChildrenOfAnEarlierHolderOfThePID(t *testing.T) {
	root, child, grandchild := process{10, 1, 100}, process{11, 10, 100}, process{5, 11, 120}
	stranger := process{7, 11, 50}
	got := withDescendants([]process{grandchild, stranger, {12, 1, 130}, child, root}, func(p process) bool { return p == root })
	if want := []process{root, child, grandchild}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
