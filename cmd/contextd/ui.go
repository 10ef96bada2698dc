package main

import (
	"cmp"
	"net/url"
	"time"

	"github.com/pkg/browser"
	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

func newUICommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Open the dashboard",
		Long:  "Print the dashboard's address and open it in a browser.\nThe address holds a code that lets one browser in, once.",
		Args:  cobra.NoArgs,
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, _ []string) error {
			status, err := client.Status(cmd.Context())
			if err != nil {
				return err
			}
			printWarnings(cmd, status)
			address, err := client.DashboardURL(cmd.Context())
			if err != nil {
				return err
			}
			if root != "" {
				address += "&root=" + url.QueryEscape(root)
				if err := client.StartServer(cmd.Context(), proto.RepoServer, root); err != nil {
					cmd.PrintErrln("Warning:", err)
				}
			}
			cmd.Println("ContextServer UI:", address)
			cmd.Println("Repository root:", cmp.Or(root, "none"))
			cmd.Println("Config:", status.Config)
			if !noOpen {
				openBrowser(cmd, address)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	addRootFlag(cmd)
	return cmd
}

// openBrowser opens an address that the command has already printed.
func openBrowser(cmd *cobra.Command, address string) {
	browser.Stdout, browser.Stderr = nil, nil
	// Where the opener is the browser itself, it returns only when that closes.
	done := make(chan error, 1)
	go func() { done <- browser.OpenURL(address) }()
	select {
	case err := <-done:
		if err != nil {
			cmd.PrintErrln("No browser could be opened here: open the address yourself.")
		}
	case <-time.After(2 * time.Second):
	}
}

func newURLCommand() *cobra.Command {
	var view proto.View
	cmd := &cobra.Command{
		Use:   "url",
		Short: "Print the address for clients that speak MCP over HTTP",
		Long:  "Print a Streamable HTTP address for this project's tools.\nThe key in it opens that view and nothing else. Treat it as a password.",
		Example: `  contextd url
  contextd url --server memory`,
		Args: cobra.NoArgs,
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, _ []string) error {
			view.Root = root
			address, err := client.MCPURL(cmd.Context(), view)
			if err == nil {
				cmd.Println(address)
			}
			return err
		}),
	}
	addViewFlags(cmd, &view)
	return cmd
}
