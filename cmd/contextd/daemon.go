package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

// stopTimeout is far longer than the daemon gives its servers to exit.
const stopTimeout = time.Minute

func newStartCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "start",
		Short: "Start the daemon in the background",
		Long:  "Start the daemon in the background, unless it runs already.\nClients and other commands also start it when they need it.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := connect()
			if err != nil {
				return err
			}
			status, err := client.Status(cmd.Context())
			if err != nil {
				return err
			}
			cmd.Printf("contextd is running (pid %d).\n", status.PID)
			printWarnings(cmd, status)
			return nil
		},
	}
}

func newStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop",
		Short: "Stop the daemon and its servers, and wait for them",
		Long:  "Stop the daemon and its servers, and wait until they are gone.\nA connected client starts a new daemon with its next request.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := stopDaemon(cmd.Context())
			if errors.Is(err, proto.ErrNoDaemon) {
				cmd.Println("contextd is not running.")
				return nil
			}
			if err == nil {
				cmd.Println("contextd has stopped.")
			}
			return err
		},
	}
}

func stopDaemon(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	endpoint, err := proto.Locate()
	if err != nil {
		return err
	}
	client := api.New(endpoint)
	status, err := client.Status(ctx)
	if err != nil {
		return err
	}
	// The handle remembers when the process began, so a reused pid cannot fool it.
	daemon, err := process.NewProcess(int32(status.PID))
	if err != nil {
		return fmt.Errorf("finding the daemon's process: %w", err)
	}
	// The daemon may be gone before its reply is; what counts is the wait below.
	refusal := client.Shutdown(ctx)
	for alive(daemon) {
		if ctx.Err() != nil {
			return errors.Join(fmt.Errorf("the daemon (pid %d) has not stopped after %s", status.PID, stopTimeout), refusal)
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// alive is false for a zombie too, whose parent may never collect it.
func alive(p *process.Process) bool {
	running, _ := p.IsRunning()
	states, _ := p.Status()
	return running && !slices.Contains(states, process.Zombie)
}
