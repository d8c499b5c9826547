// Package script holds the code that runs inside pages.
//
// Each folder is a set of ES modules. Whatever its index.js exports is callable from Go, in an isolated world that
// the page cannot see. A file named *.page.js is instead a script for the page's own world.
//
// What runs is their bundles in dist. After changing a module, run go generate ./sandbox/script.
package script

import (
	"crypto/rand"
	_ "embed"
	"strings"
)

//go:generate go run ./bundler

const (
	// Global is the name of the object that holds the exports of Isolated, or of Storage.
	Global = "porthole"
	// AliasMark begins each alias of a DOM member in the bundle. It stands for a prefix that no page can know.
	AliasMark = "$ALIAS$"
)

var (
	// Page runs in the page's own world at the start of each document.
	//
	//go:embed dist/page.js
	Page string

	// Isolated runs after it, in the isolated world.
	Isolated = strings.ReplaceAll(isolated, AliasMark, "$"+rand.Text()[:8])
	//go:embed dist/isolated.js
	isolated string

	// Storage reads and writes what an origin has stored. It runs only in blank documents of the sandbox's own.
	//
	//go:embed dist/storage.js
	Storage string
)
