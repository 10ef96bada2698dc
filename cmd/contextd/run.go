package main

import (
	"errors"
	"runtime/debug"

	"github.com/spf13/cobra"

	"contextd/daemon"
	"contextd/proto"
)

func newRunCommand() *cobra.Command {
	var options daemon.Options
	cmd := &cobra.Command{
		Use:    "run",
		Short:  "Run the daemon in the foreground",
		Long:   "Run the daemon in the foreground until it is interrupted.\nThe exit code is 4 if another daemon is running.",
		Args:   cobra.NoArgs,
		PreRun: endContextOnSignal,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// The daemon runs all day, and most of Go's usual heap would be garbage.
			debug.SetGCPercent(50)
			err := daemon.Run(cmd.Context(), options)
			if errors.Is(err, daemon.ErrAlreadyRunning) {
				return exitError{proto.ExitAlreadyRunning, err.Error()}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&options.Quiet, "quiet", false, "log to the log file only")
	return cmd
}
