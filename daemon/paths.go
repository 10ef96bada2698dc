package daemon

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
)

// paths are the config file, and the folders that the daemon writes to.
type paths struct{ config, data, state, cache string }

// makePaths creates the folders. Without a CONTEXTD_HOME they follow the login
// shell's XDG variables, since the client that started the daemon may have
// stripped or changed its own.
func makePaths(home string, loginEnv []string) (paths, error) {
	p := paths{
		config: filepath.Join(home, "config.json"),
		data:   filepath.Join(home, "data"), state: filepath.Join(home, "state"), cache: filepath.Join(home, "cache"),
	}
	if home == "" {
		if err := adoptXDG(loginEnv); err != nil {
			return p, err
		}
		p = paths{
			config: filepath.Join(xdg.ConfigHome, "contextd", "config.json"),
			data:   filepath.Join(xdg.DataHome, "contextd"),
			state:  filepath.Join(xdg.StateHome, "contextd"),
			cache:  filepath.Join(xdg.CacheHome, "contextd"),
		}
	}
	for _, dir := range []string{filepath.Dir(p.config), p.data, p.state, p.cache} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return p, err
		}
	}
	return p, nil
}

func adoptXDG(loginEnv []string) error {
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		value := ""
		for _, pair := range loginEnv {
			if rest, ok := strings.CutPrefix(pair, name+"="); ok {
				value = rest
			}
		}
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	xdg.Reload()
	return nil
}
