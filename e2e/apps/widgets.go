// Package apps serves applications that other people wrote, on loopback, for tests and benchmarks to drive:
// pages built from npm's popular widgets, and DokuWiki. It copies none of them and drives nothing itself.
// It works in a checkout, once `make e2e` has installed them.
package apps

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/evanw/esbuild/pkg/api"

	"porthole/sandbox/sandboxtest"
)

// WidgetPages are the paths that Widgets serves. Each is built from the file of that name in widgets/.
var WidgetPages = []string{"mui", "element-plus", "select2", "flatpickr", "imask", "quill", "codemirror", "ag-grid", "sortable"}

const widgetPage = `<!doctype html><html lang="en"><meta charset="utf-8"><title>%[1]s</title><link rel="stylesheet" href="/%[1]s/app.css">
<body style="font-family: sans-serif; margin: 24px"><h1>%[1]s</h1><main id="app"></main><script src="/%[1]s/app.js"></script>`

// Widgets serves the WidgetPages. Each has a button, "Save", that sends the application's own state here.
// It also serves /causes, whose button changes the page in every late way.
type Widgets struct {
	*httptest.Server
	saved sync.Map
}

// StartWidgets starts the server, which the caller must Close. A page is bundled when it is first asked for.
func StartWidgets() (*Widgets, error) {
	if _, err := os.Stat(filepath.Join(sourceDir(), "node_modules")); err != nil {
		return nil, fmt.Errorf("the widgets are not installed; `make e2e` installs them: %w", err)
	}
	w := &Widgets{}
	mux := http.NewServeMux()
	mux.HandleFunc("/slow", sandboxtest.AnswerAfter)
	for _, name := range append([]string{"causes"}, WidgetPages...) {
		files := sync.OnceValues(func() (map[string][]byte, error) { return bundle(name) })
		mux.HandleFunc("GET /"+name, func(rw http.ResponseWriter, _ *http.Request) {
			if _, err := files(); err != nil {
				http.Error(rw, err.Error(), http.StatusInternalServerError)
				return
			}
			fmt.Fprintf(rw, widgetPage, name)
		})
		for file, kind := range map[string]string{"app.js": "text/javascript", "app.css": "text/css"} {
			mux.HandleFunc("GET /"+name+"/"+file, func(rw http.ResponseWriter, _ *http.Request) {
				built, _ := files() // the page has reported any error
				rw.Header().Set("Content-Type", kind)
				_, _ = rw.Write(built[file])
			})
		}
		mux.HandleFunc("POST /"+name, func(_ http.ResponseWriter, r *http.Request) {
			if state, err := io.ReadAll(r.Body); err == nil {
				w.saved.Store(name, json.RawMessage(state))
			}
		})
	}
	w.Server = httptest.NewServer(mux)
	return w, nil
}

// Saved returns the state that a page last saved, or nil.
func (w *Widgets) Saved(page string) json.RawMessage {
	state, _ := w.saved.Load(page)
	saved, _ := state.(json.RawMessage)
	return saved
}

func bundle(name string) (map[string][]byte, error) {
	result := api.Build(api.BuildOptions{
		AbsWorkingDir:    sourceDir(),
		EntryPoints:      []string{"./widgets/" + name},
		Outfile:          "app.js",
		Bundle:           true,
		MinifyWhitespace: true,
		JSX:              api.JSXAutomatic,
		Alias:            map[string]string{"vue": "vue/dist/vue.esm-bundler.js"}, // the build that compiles templates
		Define:           map[string]string{"process.env.NODE_ENV": `"production"`},
	})
	if len(result.Errors) > 0 {
		return nil, fmt.Errorf("bundle %s: %s", name, strings.Join(api.FormatMessages(result.Errors, api.FormatMessagesOptions{}), ""))
	}
	files := map[string][]byte{}
	for _, file := range result.OutputFiles {
		files[filepath.Base(file.Path)] = file.Contents
	}
	return files, nil
}

func sourceDir() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Dir(file)
}
