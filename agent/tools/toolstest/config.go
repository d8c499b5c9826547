package toolstest

import (
	"time"

	"porthole/agent/tools"
	"porthole/agent/tools/catalogue"
	"porthole/internal/loose"
	"porthole/sandbox/secret"
)

// Impatient shortens the wait for an element, for tests of what never becomes ready.
func Impatient(config *tools.Config) {
	config.Browser.Settings.ActionTimeout = loose.Seconds(300 * time.Millisecond)
}

// Patient keeps a page with much to do from being taken for a frozen one on a busy machine.
func Patient(config *tools.Config) {
	config.Browser.Settings.ActionTimeout = loose.Seconds(time.Minute)
}

// Selecting selects the named tools, or with no names the default ones.
func Selecting(names ...string) func(*tools.Config) {
	selected, err := catalogue.Select(names, catalogue.Offer{})
	if err != nil {
		panic(err) // a test names its own tools
	}
	return func(config *tools.Config) { config.Selected = selected }
}

// WithSecret gives a Session one secret, which may be typed on 127.0.0.1.
func WithSecret(name, value string) func(*tools.Config) {
	return func(config *tools.Config) {
		var err error
		if config.Secrets, err = secret.NewVault(map[string]secret.Secret{name: {Value: value, Domains: []string{"127.0.0.1"}}}); err != nil {
			panic(err) // a test names its own secret
		}
	}
}
