// Command context-server-ui runs `contextd ui`, under the name that users of
// the Python ContextServer know.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"contextd/proto"
)

func main() {
	program, err := proto.FindProgram("contextd")
	if err == nil {
		cmd := exec.Command(program, append([]string{"ui"}, os.Args[1:]...)...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
		err = cmd.Run()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "context-server-ui:", err)
		os.Exit(1)
	}
}
