package main

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"contextd/daemon/words"
	"contextd/proto"
	"contextd/proto/api"
)

// completionTimeout keeps the Tab key from hanging on a slow server.
const completionTimeout = 2 * time.Second

// firstArgument completes a command's first argument and no other.
func firstArgument(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, prefix)
	}
}

// fromDaemon offers the names that list finds. It never starts a daemon, and
// a failure only means that there is nothing to offer.
func fromDaemon(list func(context.Context, *api.Client) []string) ([]string, cobra.ShellCompDirective) {
	endpoint, err := proto.Locate()
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	// Shells' completion scripts evaluate what they are given, and servers choose these names.
	names := slices.DeleteFunc(list(ctx, api.New(endpoint)), func(name string) bool { return !words.Plain(name) })
	slices.Sort(names)
	return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
}

func completeServers(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return fromDaemon(func(ctx context.Context, client *api.Client) (names []string) {
		status, _ := client.Status(ctx)
		for _, server := range status.Servers {
			names = append(names, server.Name)
		}
		return names
	})
}

func fromTools(cmd *cobra.Command, pick func(proto.ToolGroup) []string) ([]string, cobra.ShellCompDirective) {
	return fromDaemon(func(ctx context.Context, client *api.Client) (names []string) {
		root, _ := repoRoot(cmd)
		groups, _ := client.Tools(ctx, root)
		for _, group := range groups {
			names = append(names, pick(group)...)
		}
		return names
	})
}

func completeTools(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
	server, _ := cmd.Flags().GetString("server")
	return fromTools(cmd, func(group proto.ToolGroup) (names []string) {
		for _, tool := range group.Tools {
			switch {
			case !tool.Enabled || !group.Enabled:
			case server == group.Server:
				names = append(names, tool.OwnName)
			case server == "" && group.Merged:
				names = append(names, tool.Name)
			}
		}
		return names
	})
}

// completeSwitches offers the servers and tools that are now on, or now off.
func completeSwitches(enabled bool) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return fromTools(cmd, func(group proto.ToolGroup) (names []string) {
			if group.Enabled == enabled {
				names = append(names, group.Server)
			}
			for _, tool := range group.Tools {
				if tool.Enabled == enabled {
					names = append(names, tool.Name)
				}
			}
			return names
		})
	}
}
