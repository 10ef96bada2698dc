package main

import (
	"net/http"
	"net/url"
	"os"

	"github.com/spf13/cobra"

	"contextd/proto"
	"contextd/proto/api"
)

func newLoginCommand() *cobra.Command {
	var noOpen bool
	cmd := &cobra.Command{
		Use:               "login NAME",
		Short:             "Sign in to a remote server",
		Long:              "Sign in to a remote server with OAuth, in a browser on this machine.\nEvery client then uses that login, and the daemon keeps it fresh.",
		Args:              arguments("NAME"),
		ValidArgsFunction: firstArgument(completeServers),
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, args []string) error {
			path := loginPath(args[0], root)
			var page proto.URL
			if err := client.Do(cmd.Context(), http.MethodPost, path, proto.Login{Env: os.Environ()}, &page); err != nil {
				return err
			}
			cmd.Println("Sign in at:", page.URL)
			if !noOpen {
				openBrowser(cmd, page.URL)
			}
			if err := client.Do(cmd.Context(), http.MethodGet, path, nil, nil); err != nil {
				return err
			}
			cmd.Printf("Signed in to %s.\n", args[0])
			return nil
		}),
	}
	cmd.Flags().BoolVar(&noOpen, "no-open", false, "only print the address")
	addRootFlag(cmd)
	return cmd
}

func newLogoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logout NAME",
		Short:             "Delete a remote server's saved login",
		Args:              arguments("NAME"),
		ValidArgsFunction: firstArgument(completeServers),
		RunE: inProject(func(cmd *cobra.Command, client *api.Client, root string, args []string) error {
			if err := client.Do(cmd.Context(), http.MethodDelete, loginPath(args[0], root), nil, nil); err != nil {
				return err
			}
			cmd.Printf("Signed out of %s.\n", args[0])
			return nil
		}),
	}
	addRootFlag(cmd)
	return cmd
}

func loginPath(name, root string) string {
	return api.ServerPath(name) + "/login?root=" + url.QueryEscape(root)
}
