// Command copier runs a command and only copies bytes to and from it. Two of
// them in a row are the least that a shim and a daemon could cost.
package main

import (
	"io"
	"log"
	"os"
	"os/exec"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	// Hiding that these are files keeps exec from handing them to the child.
	cmd.Stdin, cmd.Stdout = struct{ io.Reader }{os.Stdin}, struct{ io.Writer }{os.Stdout}
	if err := cmd.Run(); err != nil {
		log.Fatal(err)
	}
}
