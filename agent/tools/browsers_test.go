package tools_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools"
	"porthole/sandbox/sandboxtest"
)

func TestASessionHoldsOnlySoManyBrowsers(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": "page"}, selectingOnly("default", "browser-launch"))
	for range tools.MaxBrowsers - 1 {
		s.Do("browser-launch", nil)
	}
	assert.Contains(t, s.Fail("browser-launch", nil), "at most 4 browsers")
}
