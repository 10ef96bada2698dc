package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"contextd/proto"
)

func ask[Reply any](ctx context.Context, c *Client, method, path string, in any) (Reply, error) {
	var reply Reply
	err := c.Do(ctx, method, path, in, &reply)
	return reply, err
}

// Status returns the daemon's whole state.
func (c *Client) Status(ctx context.Context) (proto.Status, error) {
	return ask[proto.Status](ctx, c, http.MethodGet, "/api/status", nil)
}

// Shutdown asks the daemon to stop, and does not wait for it.
func (c *Client) Shutdown(ctx context.Context) error {
	return c.Do(ctx, http.MethodPost, "/api/shutdown", nil, nil)
}

// DashboardURL returns an address that lets one browser in, once.
func (c *Client) DashboardURL(ctx context.Context) (string, error) {
	reply, err := ask[proto.URL](ctx, c, http.MethodPost, "/api/ui-code", nil)
	return reply.URL, err
}

// MCPURL returns the Streamable HTTP address of a view.
func (c *Client) MCPURL(ctx context.Context, view proto.View) (string, error) {
	query := url.Values{"root": {view.Root}, "server": {view.Server}, "only": {strings.Join(view.Only, ",")}}
	if view.Compact {
		query.Set("compact", "1")
	}
	reply, err := ask[proto.URL](ctx, c, http.MethodGet, "/api/url?"+query.Encode(), nil)
	return reply.URL, err
}

// Tools lists a project's tools by server, the disabled and unmerged ones too.
func (c *Client) Tools(ctx context.Context, root string) ([]proto.ToolGroup, error) {
	return ask[[]proto.ToolGroup](ctx, c, http.MethodGet, "/api/tools?root="+url.QueryEscape(root), nil)
}

// Switch turns a tool or server on or off, and returns what the name meant.
func (c *Client) Switch(ctx context.Context, change proto.Switch) (proto.Switch, error) {
	return ask[proto.Switch](ctx, c, http.MethodPost, "/api/switch", change)
}

// AddServer writes a new entry and tries it.
func (c *Client) AddServer(ctx context.Context, entry proto.ServerEntry) (proto.AddedServer, error) {
	return ask[proto.AddedServer](ctx, c, http.MethodPost, "/api/servers", entry)
}

// RemoveServer removes the entry that applies in root, and says whose it was.
func (c *Client) RemoveServer(ctx context.Context, name, root string) (proto.ServerEntry, error) {
	return ask[proto.ServerEntry](ctx, c, http.MethodDelete, ServerPath(name)+"?root="+url.QueryEscape(root), nil)
}

// RestartServer restarts every instance of a server.
func (c *Client) RestartServer(ctx context.Context, name string) error {
	return c.Do(ctx, http.MethodPost, ServerPath(name)+"/restart", nil, nil)
}

// Logs returns the last lines of a server's log.
func (c *Client) Logs(ctx context.Context, name string, lines int) ([]proto.LogLine, error) {
	return ask[[]proto.LogLine](ctx, c, http.MethodGet, ServerPath(name)+"/logs?lines="+strconv.Itoa(lines), nil)
}

// FollowLogs passes on the last lines of a log and then each new one, until
// ctx ends or the daemon stops.
func (c *Client) FollowLogs(ctx context.Context, name string, lines int, each func(proto.LogLine)) error {
	body, err := c.Stream(ctx, http.MethodGet, ServerPath(name)+"/logs?follow=1&lines="+strconv.Itoa(lines), nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var line proto.LogLine
		if err := decoder.Decode(&line); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if err != nil {
			return err
		}
		each(line)
	}
}

// Import copies other programs' servers into the config.
func (c *Client) Import(ctx context.Context, request proto.Import) (proto.Imported, error) {
	return ask[proto.Imported](ctx, c, http.MethodPost, "/api/import", request)
}

// Install adds contextd to a client.
func (c *Client) Install(ctx context.Context, client string, request proto.Install) (proto.Installed, error) {
	return ask[proto.Installed](ctx, c, http.MethodPost, "/api/clients/"+url.PathEscape(client)+"/install", request)
}

// Uninstall undoes every Install in a client.
func (c *Client) Uninstall(ctx context.Context, client string, request proto.Install) (proto.Installed, error) {
	return ask[proto.Installed](ctx, c, http.MethodPost, "/api/clients/"+url.PathEscape(client)+"/uninstall", request)
}

// Doctor runs every check.
func (c *Client) Doctor(ctx context.Context, request proto.Checkup) ([]proto.Finding, error) {
	return ask[[]proto.Finding](ctx, c, http.MethodPost, "/api/doctor", request)
}

// StartServer starts a server's instance for a project.
func (c *Client) StartServer(ctx context.Context, name, root string) error {
	return c.Do(ctx, http.MethodPost, ServerPath(name)+"/start?root="+url.QueryEscape(root), nil, nil)
}
