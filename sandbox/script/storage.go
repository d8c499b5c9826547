package script

import "sync"

// Storage returns the script that reads and writes what an origin has stored. It runs only in blank documents of
// the sandbox's own, where it defines Global.
var Storage = sync.OnceValues(func() (string, error) { return build(`export * from "./storage/errand.js"`, Global) })
