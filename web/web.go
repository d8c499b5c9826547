// Package web holds the pages that the service shows to people, embedded in the binary.
//
// They are static and load nothing from outside. They reach runs only through the HTTP API.
package web

import (
	"embed"
	"html/template"
)

// Files holds index.html and, under assets/ and third_party/, what the pages load.
//
//go:embed index.html assets third_party
var Files embed.FS

//go:embed view.html
var view string

// View is the read-only page of one run, for other sites to embed. Its data is a ViewLinks.
var View = template.Must(template.New("view").Parse(view))

// ViewLinks are the signed links to a run's events and to its live browser.
type ViewLinks struct{ Events, Live string }
