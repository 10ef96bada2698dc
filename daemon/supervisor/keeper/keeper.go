// Package keeper is the small process that stands between the daemon and each
// program it runs, so that the program's whole tree ends when the daemon asks
// or dies.
//
// A keeper is the daemon's own executable, started under the name [Name]. It
// takes over in this package's init, before the larger packages have built
// their tables, and that is what keeps it small. Go initialises packages in
// the order of their import paths, each once its imports are done, so on Linux
// this package must import only the standard library's lowest layers: fmt,
// os/exec or os/signal would let most of the program go first.
package keeper

import (
	"bufio"
	"io"
	"os"
	"time"
)

// Name is a keeper's argv[0]. It leaves out "contextd", so that someone who
// kills the daemon by name spares the processes that clean up after it.
const Name = "mcp-keeper"

// stdinGrace is how long a program has to exit once its stdin is closed.
const stdinGrace = time.Second

// Patience is longer than all of a keeper's own waits together.
const Patience = 25 * time.Second

func init() {
	if len(os.Args) > 0 && os.Args[0] == Name {
		os.Exit(keep())
	}
}

// keep runs one program. The daemon writes a Spec to the control pipe and then
// holds it open: its closing, for whatever reason, is the order to stop.
func keep() int {
	control, reports := inheritedPipes()
	orders := bufio.NewReader(control)
	spec, err := readSpec(orders)
	if err != nil {
		return 1
	}
	tree, err := startTree(spec)
	if err != nil {
		report(reports, reportFailed, err.Error())
		return 0
	}
	// These are the program's now. Copies held here would hide their closing.
	os.Stdin.Close()
	os.Stdout.Close()
	os.Stderr.Close()
	reportPID(reports, tree.pid)

	exited := make(chan struct{})
	go func() {
		report(reports, reportExited, tree.wait())
		close(exited)
	}()
	released := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, orders)
		close(released)
	}()

	select {
	case <-exited:
	case <-released:
		tree.remember()
		select {
		case <-exited:
		case <-time.After(spec.grace()):
		}
	}
	tree.end()
	// The report must not be lost, but a program stuck in the kernel never exits.
	select {
	case <-exited:
	case <-time.After(time.Second):
	}
	spec.Container.Stop(spec.Env)
	report(reports, reportDone, "")
	return 0
}
