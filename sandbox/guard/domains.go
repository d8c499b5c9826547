package guard

import (
	"fmt"
	"slices"
	"strings"

	"porthole/internal/text"
)

// Domains is a set of hosts, each with its subdomains. An entry that names a port holds for that port alone.
// The zero value has no entries, and sets no limit.
type Domains struct{ entries []endpoint }

// ParseDomains reads entries as people type them: example.com, https://Example.com/path, *.example.com,
// localhost:3000, bücher.example or an address. Blank entries are skipped.
func ParseDomains(entries []string) (Domains, error) {
	var d Domains
	for _, entry := range entries {
		if entry = strings.TrimSpace(entry); entry == "" {
			continue
		}
		bare := strings.TrimPrefix(strings.TrimPrefix(strings.Replace(entry, "://*.", "://", 1), "*."), ".")
		parsed, err := parseEndpoint(bare)
		if err != nil {
			return Domains{}, fmt.Errorf("%q is not a domain such as example.com, which includes its subdomains: %w", text.Clip(entry, 100), err)
		}
		d.entries = append(d.entries, parsed)
	}
	return d, nil
}

// Empty reports whether there are no entries.
func (d Domains) Empty() bool { return len(d.entries) == 0 }

// String lists the entries in their canonical form.
func (d Domains) String() string {
	names := make([]string, len(d.entries))
	for i, entry := range d.entries {
		names[i] = entry.String()
	}
	return strings.Join(names, ", ")
}

// Has reports whether an entry covers HOST or HOST:PORT. With no entries it is false.
func (d Domains) Has(host string) bool {
	target, err := parseAuthority(host)
	return err == nil && d.covers(target)
}

// Check returns a *Refusal unless the URL is http or https and, if there are entries, one covers it.
func (d Domains) Check(rawURL string) error {
	scheme := schemeOf(rawURL)
	if scheme != "http" && scheme != "https" || !strings.HasPrefix(rawURL[len(scheme):], "://") {
		return &Refusal{Target: text.Clip(rawURL, 60), Reason: "only http and https pages can be opened"}
	}
	if d.Empty() {
		return nil
	}
	target, err := parseURL(rawURL)
	if err != nil {
		return &Refusal{Target: text.Clip(rawURL, 60), Reason: err.Error()}
	}
	if d.covers(target) {
		return nil
	}
	if target.port == 80 || target.port == 443 {
		target.port = 0
	}
	return &Refusal{Target: target.String(), Reason: "it is not in allowed_domains (" + text.Clip(d.String(), 300) + ")", Flag: "allowed_domains"}
}

func (d Domains) covers(target endpoint) bool {
	return slices.ContainsFunc(d.entries, func(entry endpoint) bool {
		samePort := entry.port == 0 || target.port == 0 || entry.port == target.port
		return samePort && (target.host == entry.host || strings.HasSuffix(target.host, "."+entry.host))
	})
}
