//go:build unix

package e2e

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"contextd/e2e/harness"
)

// Node gives a child sockets, and other launchers one socket for both directions.
func TestAShimWorksOnAnyKindOfStandardStream(t *testing.T) {
	t.Parallel()
	w := harness.New(t).Serve(harness.Object{"fake": harness.Fake()})
	const request = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fake__big","arguments":{"count":2000000}}}` + "\n"
	for _, nonBlocking := range []bool{false, true} {
		syscall.ForkLock.RLock()
		pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
		syscall.ForkLock.RUnlock()
		harness.Check(t, err)
		ours, theirs := os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs")
		harness.Check(t, syscall.SetNonblock(pair[1], nonBlocking))
		shim := w.Command(harness.Program("context-server"))
		shim.Stdin, shim.Stdout = theirs, theirs
		harness.Check(t, shim.Start())
		theirs.Close()
		for lines, i := bufio.NewReader(ours), 0; i < 2; i++ {
			fmt.Fprint(ours, request)
			var reply string
			for !strings.Contains(reply, `"id"`) {
				reply, err = lines.ReadString('\n')
				harness.Check(t, err)
			}
			harness.Contains(t, reply, strings.Repeat("x", 2e6))
		}
		ours.Close()
		harness.Check(t, shim.Wait())
	}

	w.Write(w.Project+"/request", request)
	w.Finish(w.Command("sh", "-c", "context-server <request >reply"))
	harness.Contains(t, strings.Join(harness.Words(w.Project+"/reply"), ""), strings.Repeat("x", 2e6))
}
