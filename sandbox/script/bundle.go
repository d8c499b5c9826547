// Package script holds the code that runs inside pages.
//
// Each folder is a set of ES modules. Whatever its index.js exports is callable from Go, in an isolated world that
// the page cannot see. A file named *.page.js is instead a plain script for the page's own world.
package script

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"
)

// Global is the name, in the isolated world, of the object that holds the exports.
const Global = "porthole"

//go:embed */*.js
var sources embed.FS

// Scripts are run at the start of each document, in this order.
type Scripts struct {
	Page     []string // for the page's own world
	Isolated string
}

// Bundle returns the scripts, which it builds once.
var Bundle = sync.OnceValues(func() (Scripts, error) {
	var scripts Scripts
	pages, _ := fs.Glob(sources, "*/*.page.js")
	for _, name := range pages {
		code, err := build(fmt.Sprintf("import %q", "./"+name), "")
		if err != nil {
			return Scripts{}, err
		}
		scripts.Page = append(scripts.Page, code)
	}
	var entry strings.Builder
	entry.WriteString(importAliases)
	indexes, _ := fs.Glob(sources, "*/index.js")
	for _, name := range indexes {
		fmt.Fprintf(&entry, "export * from %q\n", "./"+name)
	}
	var err error
	scripts.Isolated, err = build(entry.String(), Global)
	return scripts, err
})

func build(entry, global string) (string, error) {
	options := api.BuildOptions{
		Stdin:             &api.StdinOptions{Contents: entry},
		Bundle:            true,
		Format:            api.FormatIIFE,
		GlobalName:        global,
		MinifyWhitespace:  true,
		MinifyIdentifiers: true,
		Plugins:           []api.Plugin{{Name: "embedded", Setup: loadEmbedded}},
	}
	if strings.HasPrefix(entry, importAliases) {
		options.MangleProps, options.MangleCache = "^("+strings.Join(members, "|")+")$", aliases()
	}
	result := api.Build(options)
	if len(result.Errors) > 0 {
		return "", fmt.Errorf("bundling the page script: %s", api.FormatMessages(result.Errors, api.FormatMessagesOptions{}))
	}
	return restoreKeys(string(result.OutputFiles[0].Contents)), nil
}

func loadEmbedded(build api.PluginBuild) {
	build.OnResolve(api.OnResolveOptions{Filter: ".*"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
		return api.OnResolveResult{Path: path.Join(path.Dir(args.Importer), args.Path), Namespace: "embedded"}, nil
	})
	build.OnLoad(api.OnLoadOptions{Filter: ".*"}, func(args api.OnLoadArgs) (api.OnLoadResult, error) {
		if args.Path == aliasModule {
			return api.OnLoadResult{Contents: new(defineAliases())}, nil
		}
		source, err := sources.ReadFile(args.Path)
		return api.OnLoadResult{Contents: new(string(source))}, err
	})
}
