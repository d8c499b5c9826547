// Package web holds the pages that the service shows to people, embedded in the binary.
//
// They are static and load nothing from outside. They reach runs only through the HTTP API.
package web

import (
	"embed"
	"html/template"
)

// Files holds index.html and, under assets/, what the pages load.
//
//go:embed index.html assets
var Files embed.FS

//go:embed view.html
var view string

// View is the read-only page of one run, for other sites to embed. Its data is the link to the run's events.
var View = template.Must(template.New("view").Parse(view))
