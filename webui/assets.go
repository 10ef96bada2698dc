package webui

import (
	"embed"
	"io/fs"
	"net/http"
	"path"
)

//go:embed assets
var assets embed.FS

// assetHandler serves the page's files. They hold no data, so need no token.
func assetHandler() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Join("assets", path.Clean("/"+r.URL.Path))
		if name == "assets" {
			name = "assets/index.html"
		}
		info, err := fs.Stat(assets, name)
		if err != nil || info.IsDir() || r.Method != http.MethodGet && r.Method != http.MethodHead {
			refuse(w, http.StatusNotFound, "nothing is served here: the dashboard is at /")
			return
		}
		http.ServeFileFS(w, r, assets, name)
	})
}
