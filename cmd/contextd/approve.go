package main

import (
	"net/http"
	"net/url"

	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

func newApproveCommand() *cobra.Command {
	var deny bool
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "List the servers that agents have asked for, or approve one",
		Long:  "List the new servers that agents have asked for, or approve one.\nAn approved server is added to the config, and runs as you.",
		Example: `  contextd approve
  contextd approve k7qm2x
  contextd approve k7qm2x --deny`,
		Args: arguments("[ID]"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if deny && len(args) == 0 {
				return usageError("--deny needs the ID of a request")
			}
			client, err := connect()
			if err != nil {
				return err
			}
			if len(args) == 0 {
				return listApprovals(cmd, client)
			}
			var outcome proto.Connection
			if err := client.Do(cmd.Context(), http.MethodPost, "/api/approvals/"+url.PathEscape(args[0]), proto.Decision{Approve: !deny}, &outcome); err != nil {
				return err
			}
			if deny {
				cmd.Printf("Denied %s.\n", outcome.Name)
			} else {
				cmd.Printf("Added %s, with %s.\n", outcome.Name, count(len(outcome.Tools), "tool"))
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&deny, "deny", false, "refuse the request")
	return cmd
}

func listApprovals(cmd *cobra.Command, client *api.Client) error {
	status, err := client.Status(cmd.Context())
	if err != nil {
		return err
	}
	if len(status.Approvals) == 0 {
		cmd.Println("No request is waiting.")
		return nil
	}
	rows := [][]string{{"ID", "NAME", "WOULD RUN"}}
	for _, request := range status.Approvals {
		rows = append(rows, []string{request.ID, request.Name, request.Command})
	}
	printTable(cmd.OutOrStdout(), rows)
	cmd.Println("\nRun `contextd approve ID`, or add --deny.")
	return nil
}
