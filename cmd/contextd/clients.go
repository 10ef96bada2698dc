package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"contextd/daemon/clients"
	"contextd/proto"
	"contextd/proto/api"
)

func newImportCommand() *cobra.Command {
	var request proto.Import
	cmd := &cobra.Command{
		Use:   "import [FILE | CLIENT | -]",
		Short: "Copy the servers that your clients have into the config",
		Long: `Copy servers into the config: from every client's user file, from one client,
from one file, or with - from a snippet on standard input. No client's file
changes.

An imported server is offered only to a client that names it, unless --merge
is given, because clients' permission rules know its tools by their old names.`,
		Example: `  contextd import --dry-run
  contextd import .mcp.json --merge`,
		Args: arguments("[FILE]"),
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, args []string) error {
			request.Root, request.Env = root, os.Environ()
			if len(args) == 1 {
				if err := chooseSource(&request, args[0]); err != nil {
					return err
				}
			}
			report, err := client.Import(cmd.Context(), request)
			if err != nil {
				return err
			}
			printImported(cmd, report, request)
			if report.Unreadable > 0 {
				return errReported
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&request.Merge, "merge", false, "offer the servers to every client")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show what would be imported, and change nothing")
	addRootFlag(cmd)
	return cmd
}

func chooseSource(request *proto.Import, source string) (err error) {
	var text []byte
	switch {
	case slices.Contains(clients.Names(), source):
		request.Client = source
		return nil
	case source == "-":
		text, err = readAll(os.Stdin)
	case strings.HasPrefix(source, "/dev/") || strings.HasPrefix(source, "/proc/"):
		// Such as <(pbpaste), which is open in this process only.
		var pipe *os.File
		if pipe, err = os.Open(source); err == nil {
			defer pipe.Close()
			text, err = readAll(pipe)
		}
	case strings.Contains(source, `":`):
		text = []byte(source)
	default:
		request.File, err = filepath.Abs(source)
		return err
	}
	if request.Text = string(text); err == nil && strings.TrimSpace(request.Text) == "" {
		return errors.New("there is nothing to import: the input is empty")
	}
	return err
}

func printImported(cmd *cobra.Command, report proto.Imported, request proto.Import) {
	verb := "Imported"
	if request.DryRun {
		verb = "Would import"
	}
	for _, server := range report.Added {
		cmd.Printf("%s %s from %s", verb, server.Name, server.From)
		if server.Project != "" {
			cmd.Printf(", for %s", server.Project)
		}
		if server.Disabled {
			cmd.Print(", disabled")
		}
		cmd.Printf("\n  scope: %s (%s)\n", server.Scope, server.Why)
	}
	for _, server := range report.Skipped {
		cmd.Printf("Skipped %s: %s\n", oneLine(server.Name), server.Reason)
	}
	printProblems(cmd, report.Problems)
	switch {
	case len(report.Added) == 0:
		cmd.Println("No new servers.")
	case !request.Merge && !request.DryRun:
		cmd.Println("\nOnly clients that name these servers see them. `contextd install CLIENT --move` makes\na client do so, and importing again with --merge offers them to every client.")
	}
}

func printProblems(cmd *cobra.Command, problems []string) {
	for _, problem := range problems {
		cmd.Println("Note:", indent(problem, "  "))
	}
}

// clientArgument checks a command's one argument before any daemon starts.
func clientArgument(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return usageError("name one client: %s", strings.Join(clients.Names(), ", "))
	}
	_, err := clients.Lookup(args[0])
	return err
}

func newInstallCommand() *cobra.Command {
	var request proto.Install
	cmd := &cobra.Command{
		Use:   "install CLIENT",
		Short: "Add contextd to a client's settings",
		Long: `Add one entry, contextd, to a client's user file, after backing the file up.
CLIENT is one of ` + strings.Join(clients.Names(), ", ") + `.

With --move, the client's own servers are imported too, and each one that
starts is then reached through contextd under the name that it had.

The entry follows the folder that the client has open. --repo-root fixes it to
one folder instead, which suits Claude Desktop.`,
		Example: `  contextd install cursor --move
  contextd install claude-desktop --repo-root ~/code/shop`,
		Args:      clientArgument,
		ValidArgs: clients.Names(),
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, args []string) error {
			request.Root, request.Pin, request.Env = root, cmd.Flags().Changed("repo-root"), os.Environ()
			// The daemon may be running from a folder that has since been moved.
			request.Shim, _ = proto.FindProgram("context-server")
			report, err := client.Install(cmd.Context(), args[0], request)
			if err == nil {
				printInstalled(cmd, report, args[0])
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&request.Move, "move", false, "also run the client's own servers through contextd")
	addRootFlag(cmd)
	return cmd
}

func newUninstallCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:       "uninstall CLIENT",
		Short:     "Take contextd out of a client's settings",
		Long:      "Undo `contextd install`, and --move with it. Whatever else has changed in the\nclient's files since then stays.",
		Args:      clientArgument,
		ValidArgs: clients.Names(),
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, args []string) error {
			report, err := client.Uninstall(cmd.Context(), args[0], proto.Install{Root: root, Env: os.Environ()})
			if err == nil {
				printInstalled(cmd, report, args[0])
			}
			return err
		}),
	}
	addRootFlag(cmd)
	return cmd
}

func printInstalled(cmd *cobra.Command, report proto.Installed, client string) {
	for _, change := range report.Changes {
		cmd.Println(change)
	}
	printProblems(cmd, report.Problems)
	if len(report.Changes) == 0 {
		cmd.Println("Nothing was changed.")
	} else {
		cmd.Printf("Restart %s for this to take effect.\n", client)
	}
}
