package main

import (
	"strings"

	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

// connect returns a client of the daemon, first starting one if none runs.
func connect() (*api.Client, error) {
	endpoint, err := proto.Locate()
	if err != nil {
		return nil, err
	}
	conn, err := endpoint.Connect()
	if err != nil {
		return nil, err
	}
	return api.New(endpoint), conn.Close()
}

// addRootFlag gives a command --repo-root, which repoRoot reads.
func addRootFlag(cmd *cobra.Command) {
	cmd.Flags().String("repo-root", "", "the project's `folder` (default: the working directory)")
	_ = cmd.MarkFlagDirname("repo-root") // It fails only for an unknown flag.
}

// repoRoot returns the command's project, which is empty in / and at home.
func repoRoot(cmd *cobra.Command) (string, error) {
	flag, _ := cmd.Flags().GetString("repo-root")
	return proto.ResolveRoot(flag)
}

// inProject makes the body of a command that needs a daemon and a project. A
// root that does not exist is refused before any daemon starts.
func inProject(run func(cmd *cobra.Command, client *api.Client, root string, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		root, err := repoRoot(cmd)
		if err != nil {
			return err
		}
		client, err := connect()
		if err != nil {
			return err
		}
		return run(cmd, client, root, args)
	}
}

// arguments checks a command's arguments against their names, of which those
// in brackets are optional, and says which one is missing.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return usageError("too many arguments: expected %s (put quotes around one that holds spaces)", strings.Join(names, " "))
		}
		if len(args) < len(names) && !strings.HasPrefix(names[len(args)], "[") {
			return usageError("%s is missing", names[len(args)])
		}
		return nil
	}
}
