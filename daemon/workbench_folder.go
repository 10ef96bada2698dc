package daemon

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"contextd/daemon/bridge"
	"contextd/daemon/config"
	"contextd/daemon/registry"
	"contextd/daemon/textfile"
	"contextd/gateway"
	"contextd/proto"
)

// setUpWorkbenchFolder looks after the two things in the workbench's folder
// that are the daemon's: ContextUI's tool settings, and the file bridge.
func (d *daemon) setUpWorkbenchFolder() {
	var trouble atomic.Pointer[error]
	report := func(err error) {
		trouble.Store(&err)
		d.feed.statusChanged()
	}
	d.addStatus(func(s *proto.Status) {
		if err := trouble.Load(); err != nil && *err != nil {
			s.Warnings = append(s.Warnings, (*err).Error())
		}
	})
	changed := make(chan struct{}, 1)
	d.followConfig(func(*config.Config) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	d.runPart(func(ctx context.Context) error {
		for ctx.Err() == nil {
			c := d.config.Current()
			same, cancel := context.WithCancel(ctx)
			var serving sync.WaitGroup
			serving.Go(func() { d.serveWorkbenchFolder(same, d.workbenchDir(c), c.Workbench.Enabled, report) })
			for ctx.Err() == nil && d.config.Current().Workbench == c.Workbench {
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
			cancel()
			serving.Wait()
		}
		return nil
	})
}

func (d *daemon) serveWorkbenchFolder(ctx context.Context, dir string, on bool, report func(error)) {
	unread := d.importToolSettings(filepath.Join(dir, ".tool-settings.json"))
	if report(unread); !on {
		return
	}
	caller := gateway.Caller{Name: "file bridge", View: proto.View{Server: proto.WorkbenchServer}}
	report(errors.Join(unread, bridge.Serve(ctx, filepath.Join(dir, ".mcp-bridge"), func(ctx context.Context, tool string, arguments json.RawMessage) (json.RawMessage, error) {
		return d.gateway.Call(ctx, caller, tool, arguments)
	})))
}

// importToolSettings switches off what the file does, once, so that it cannot
// undo what the user switches on later.
func (d *daemon) importToolSettings(path string) error {
	marker := filepath.Join(d.paths.state, "imported", fmt.Sprintf("%.8x", sha256.Sum256([]byte(textfile.Target(path)))))
	if _, err := os.Stat(marker); err == nil {
		return nil
	}
	file, err := textfile.Read(path)
	if err != nil || !file.Exists {
		return err
	}
	off, err := registry.ParseSettings(file.Text)
	if err == nil {
		err = switches{d}.Apply(off)
	}
	if err != nil {
		return fmt.Errorf("%s was not imported, so the tools that it disables are on: %w", path, err)
	}
	return textfile.Write(marker, []byte(path))
}
