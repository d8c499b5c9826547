package model

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"porthole/internal/golden"
)

func TestTheManualIsCurrent(t *testing.T) {
	const path = "../../docs/providers.md"
	rows := [][]string{{"Prefix", "Address", "Key variable", "Wire format", "Window", "Key checked at start"}}
	for _, p := range Providers() {
		checked := map[bool]string{true: "no", false: "yes"}[p.unchecked]
		rows = append(rows, []string{
			"`" + p.Name + "/`", cmp.Or(p.URL, "yours"), cmp.Or(strings.Join(p.Variables, ", "), "none"), string(p.Wire), fmt.Sprint(p.Window), checked,
		})
	}
	golden.Section(t, path, "providers", golden.Table(rows))

	rows = [][]string{{"`providerName`", "Speaks as", "Key field", "Address field", "Default address"}}
	for _, name := range slices.Sorted(maps.Keys(xpertProviders)) {
		x := xpertProviders[name]
		rows = append(rows, []string{name, x.speaksAs, cmp.Or(x.keyField, "api_key"), cmp.Or(x.urlField, "endpoint_url"), cmp.Or(x.url, "as above")})
	}
	golden.Section(t, path, "xpert", golden.Table(rows))
}
