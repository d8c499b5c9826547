package store

import (
	"testing"

	"github.com/stretchr/testify/require"
)

var RoomOn = roomOn

// SealedHeads returns the bytes that are stored for a tenant's items.
func (s *Store) SealedHeads(t *testing.T, tenant string) (heads [][]byte) {
	for entry, err := range s.sealed.Scan(t.Context(), TenantKey(tenant, ">"), 0) {
		require.NoError(t, err)
		heads = append(heads, entry.Data)
	}
	return heads
}
