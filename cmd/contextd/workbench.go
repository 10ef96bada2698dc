package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"contextd/proto"
)

func newWorkbenchCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "workbench",
		Short: "Turn the workbench on, and open it in the dashboard",
		Long: "Turn the workbench on, and open it in the dashboard.\n" +
			"It lets agents run programs as you. `contextd disable workbench` turns it off.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := connect()
			if err != nil {
				return err
			}
			if _, err := client.Switch(cmd.Context(), proto.Switch{Name: proto.WorkbenchServer, Enabled: true}); err != nil {
				return err
			}
			var listing struct{ Dir string }
			if err := client.Do(cmd.Context(), http.MethodGet, "/api/workbench/entries", nil, &listing); err != nil {
				return err
			}
			address, err := client.DashboardURL(cmd.Context())
			if err != nil {
				return err
			}
			address += "&view=workbench"
			cmd.Println("Workbench:", address)
			cmd.Println("Folder:", listing.Dir)
			if !noOpen {
				openBrowser(cmd, address)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	return cmd
}
