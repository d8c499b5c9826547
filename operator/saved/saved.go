// Package saved holds what a tenant keeps by name from one run to the next: secrets, profiles and routines. Each is
// sealed in the store.
//
// It knows nothing of a run's life or of HTTP. What a caller got wrong comes back as a *request.Refusal, and a failure
// of the store as it is.
package saved

import (
	"errors"

	"porthole/operator/request"
	"porthole/operator/store"
)

// refuseMissing puts store.ErrNotFound into words for a caller, and leaves any other error as it is.
func refuseMissing(err error, kind, name string) error {
	if errors.Is(err, store.ErrNotFound) {
		return request.NotFound("no %s %.255q is kept", kind, name)
	}
	return err
}
