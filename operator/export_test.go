package operator

import (
	"net/url"
	"slices"
	"strings"
	"time"
)

// Routes lists the table of routes, each as "METHOD path".
func Routes() (names []string) {
	for _, row := range routes() {
		names = append(names, row.method+" "+row.path)
	}
	return names
}

// Link returns the query of a link that a service with this key of links would have signed.
func Link(key []byte, tenant, path string, expires time.Time) string {
	return "?" + url.Values{linkParameter: {signer{key}.sign(path, grant{tenant, expires})}}.Encode()
}

// LinkKey is the purpose under which the store derives that key.
const LinkKey = linkKey

// Summaries lists the routes of the API, each with what it does.
func Summaries() (rows [][]string) {
	for _, row := range slices.SortedStableFunc(slices.Values(routes()), func(a, b route) int { return strings.Compare(a.path, b.path) }) {
		if row.name != "" {
			rows = append(rows, []string{"`" + row.method + " " + row.path + "`", row.summary})
		}
	}
	return rows
}

// The limits of a connection, for the manual.
const BodyTimeout, HeaderTimeout, MaxHeader = bodyTimeout, headerTimeout, maxHeader
