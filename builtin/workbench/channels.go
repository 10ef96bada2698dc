package workbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"contextd/builtin/workbench/folder"
	"contextd/builtin/workbench/python"
	"contextd/builtin/workbench/tabs"
	"contextd/proto"
)

// pageWait is how long a page waits for its backend, which may load a large model first.
const pageWait = 10 * time.Minute

// channelOptions holds the fields of every channel's first argument. Pages often
// pass a port as their input field has it, as text.
type channelOptions struct {
	VenvName, ScriptPath, ServerName, Package string
	WorkflowFolder, ScriptName                string
	Port                                      json.Number
	ExtraArgs                                 []folder.Word
}

// invoke answers a workflow's ipcRenderer.invoke.
func (s *server) invoke(ctx context.Context, tab *tabs.Tab, channel string, args []json.RawMessage) any {
	ctx, done := withProgress(ctx, nil)
	defer done()
	reply, err := s.answer(ctx, tab, channel, append(args, json.RawMessage("null"))[0])
	if err != nil {
		return object{"success": false, "error": err.Error()}
	}
	reply["success"] = true
	return reply
}

func (s *server) answer(ctx context.Context, tab *tabs.Tab, channel string, first json.RawMessage) (object, error) {
	withOptions := func(answer func(context.Context, *tabs.Tab, channelOptions) (object, error)) (object, error) {
		var options channelOptions
		if err := json.Unmarshal(first, &options); err != nil {
			return nil, fmt.Errorf("the options of %s cannot be read: %w", channel, err)
		}
		return answer(ctx, tab, options)
	}
	switch channel {
	case "python-list-venvs":
		return s.listVenvs(ctx)
	case "python-install-package":
		return withOptions(s.installPackage)
	case "resolve-workflow-script":
		return withOptions(s.resolveScript)
	case "python-start-script-server":
		return withOptions(s.startScriptFor)
	case "python-stop-script-server":
		// Its second argument, the port, is never a reason to end a process.
		var name string
		if json.Unmarshal(first, &name) != nil || name == "" {
			return nil, errors.New("the first argument must be the serverName")
		}
		return s.stopBackend(ctx, name)
	}
	return nil, fmt.Errorf("the workbench has no channel %q", channel)
}

func (s *server) installPackage(ctx context.Context, tab *tabs.Tab, options channelOptions) (object, error) {
	venv, err := s.venvs.Find(ctx, options.VenvName, progressOf(ctx))
	if err != nil {
		return nil, err
	}
	progressOf(ctx)("Installing Python packages for " + tab.Name)
	// A reload of the page must not leave a package half installed.
	output, err := venv.Install(context.WithoutCancel(ctx), filepath.Dir(s.folder.Path(tab.Path)), options.Package)
	return object{"output": output}, err
}

func (s *server) resolveScript(_ context.Context, tab *tabs.Tab, options channelOptions) (object, error) {
	path, err := s.folder.Script(tab.Path, options.WorkflowFolder, options.ScriptName)
	return object{"path": path}, err
}

func (s *server) startScriptFor(ctx context.Context, tab *tabs.Tab, options channelOptions) (object, error) {
	port, _ := options.Port.Int64() // What is no port is refused as 0.
	launch := scriptLaunch{VenvName: options.VenvName, ScriptPath: options.ScriptPath, Port: int(port), ServerName: options.ServerName}
	if launch.VenvName == "" {
		launch.VenvName = python.Default
	}
	reply, err := s.startScript(ctx, launch, folder.Strings(options.ExtraArgs), tab.ID, pageWait)
	switch {
	case tab.Closed():
		// The start may have reached the daemon after the tab's closing did.
		s.stopBackendsOf(tab)
	case err == nil && reply["state"] != proto.Ready:
		err = fmt.Errorf("%s runs, but has not listened on port %d within %v", launch.ServerName, port, pageWait)
	}
	return reply, err
}
