package site

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"contextd/builtin/workbench/compile"
	"contextd/builtin/workbench/folder"
	"contextd/builtin/workbench/libraries"
)

// Script is the name, in Own, of a workflow's compiled code.
const Script = "workflow.js"

// Invoke answers a page's ipcRenderer.invoke. The reply is a JSON object.
type Invoke func(ctx context.Context, channel string, args []json.RawMessage) any

// Workflow serves the page that runs a bundle. Other requests go to files.
func (s *Site) Workflow(title string, bundle *compile.Bundle, invoke Invoke, files http.Handler) http.Handler {
	scripts := []string{libraries.React, libraries.Tailwind}
	if bundle.UsesIcons() {
		scripts = append(scripts, libraries.Icons)
	}
	var page strings.Builder
	fmt.Fprintf(&page, `<!doctype html><html lang="en"><meta charset="utf-8"><title>%s</title>`, html.EscapeString(title))
	fmt.Fprintf(&page, `<style>html, body, #root { height: 100%% }</style><style>%s</style>`, strings.ReplaceAll(string(bundle.Style), "</", `<\/`))
	fmt.Fprintf(&page, `<link rel="modulepreload" href="%s">`, Own+Script)
	for _, name := range scripts {
		fmt.Fprintf(&page, `<script defer src="%s%s/%s"></script>`, Own, filepath.Base(s.libraries), name)
	}
	fmt.Fprintf(&page, `<script type="module" src="%sassets/host.js"></script><div id="root"></div>`, Own)

	mux := http.NewServeMux()
	mux.Handle("/", files)
	mux.Handle("GET /{$}", content("text/html", []byte(page.String())))
	mux.Handle("GET "+Own+Script, content("text/javascript", bundle.Script))
	mux.HandleFunc("POST "+Own+"invoke", func(w http.ResponseWriter, r *http.Request) {
		// Tabs share the cookie, so the origin tells whose request this is.
		if r.Header.Get("Origin") != "http://"+r.Host {
			http.Error(w, "A tab may only use its own channels.", http.StatusForbidden)
			return
		}
		var call struct {
			Channel string
			Args    []json.RawMessage
		}
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 1<<20)).Decode(&call); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(invoke(r.Context(), call.Channel, call.Args)) // The page may have gone.
	})
	return mux
}

func content(kind string, body []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind+"; charset=utf-8")
		_, _ = w.Write(body)
	}
}

// Files serves what is in dir, and calls reading before it reads each file.
func Files(f folder.Folder, dir string, reading func(file string)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := path.Clean("/" + r.URL.Path)
		if strings.HasSuffix(r.URL.Path, "/") {
			name = path.Join(name, "index.html")
		}
		real, err := f.Source(filepath.Join(dir, filepath.FromSlash(name)))
		if err != nil {
			http.NotFound(w, r)
			return
		}
		reading(real)
		info, err := os.Stat(real)
		if err != nil || !info.Mode().IsRegular() {
			http.NotFound(w, r)
			return
		}
		file, err := os.Open(real)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		defer file.Close()
		http.ServeContent(w, r, name, info.ModTime(), file)
	})
}
