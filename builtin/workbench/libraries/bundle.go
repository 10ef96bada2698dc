package libraries

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/evanw/esbuild/pkg/api"
)

// reactEntry publishes React as the globals that workflows expect, and as
// the modules that the compiler links their imports to.
const reactEntry = `
const React = require("react");
const ReactDOM = { ...require("react-dom"), ...require("react-dom/client") };
const hooks = Object.entries(React).filter(([name]) => /^use[A-Z]/.test(name));
Object.assign(globalThis, Object.fromEntries(hooks), { React, ReactDOM, ReactJSX: require("react/jsx-runtime") });
`

const iconsEntry = `
import * as icons from "@phosphor-icons/react";
globalThis.PhosphorIcons = icons;
`

// bundle builds the scripts from the packages installed in dir.
func bundle(dir, out string) error {
	if err := os.Mkdir(out, 0o700); err != nil {
		return err
	}
	modules := filepath.Join(dir, "node_modules")
	return errors.Join(
		build(dir, reactEntry, filepath.Join(out, React)),
		build(dir, iconsEntry, filepath.Join(out, Icons), api.Plugin{Name: "icons", Setup: lazyIcons}),
		os.Rename(filepath.Join(modules, "@tailwindcss", "browser", "dist", "index.global.js"), filepath.Join(out, Tailwind)),
		os.Rename(filepath.Join(modules, "axe-core", "axe.min.js"), filepath.Join(out, Axe)),
		os.Rename(filepath.Join(modules, "@phosphor-icons", "react", "dist", "defs"), filepath.Join(out, shapesDir)),
	)
}

func build(dir, entry, out string, plugins ...api.Plugin) error {
	result := api.Build(api.BuildOptions{
		Stdin:         &api.StdinOptions{Contents: entry, ResolveDir: dir},
		AbsWorkingDir: dir,
		Bundle:        true,
		Format:        api.FormatIIFE,
		// React's development build spells out its errors; the other numbers them.
		Define:           map[string]string{"process.env.NODE_ENV": `"development"`},
		MinifyWhitespace: true, MinifyIdentifiers: true, MinifySyntax: true,
		Plugins: plugins,
	})
	if len(result.Errors) > 0 {
		return errors.New(result.Errors[0].Text)
	}
	return os.WriteFile(out, result.OutputFiles[0].Contents, 0o600)
}

// lazyIcons makes an icon's shapes wait until it is drawn. As published, the
// package creates some 20,000 React elements as it loads, in every tab.
func lazyIcons(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: `^react$|^\.\./defs/`}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		if args.Path == "react" {
			return api.OnResolveResult{Path: args.Path, Namespace: "react"}, nil
		}
		return api.OnResolveResult{Path: filepath.Join(args.ResolveDir, args.Path), Namespace: "lazy"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: `.`, Namespace: "react"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
		return api.OnLoadResult{Contents: new("export const { createContext, createElement, forwardRef, Fragment, useContext } = React")}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: `.`, Namespace: "lazy"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		shapes := fmt.Sprintf("export default { get: (weight) => require(%q).default.get(weight) }", "./"+filepath.Base(args.Path))
		return api.OnLoadResult{Contents: &shapes, ResolveDir: filepath.Dir(args.Path)}, nil
	})
}
