package request

import (
	"maps"
	"net/url"
	"slices"

	"porthole/sandbox/guard"
	"porthole/sandbox/secret"
)

func (r *Request) checkDomains() error {
	domains, err := guard.ParseDomains(r.AllowedDomains)
	if err != nil {
		return Invalid("allowed_domains", "allowed_domains: %v", err)
	}
	if domains.Empty() {
		r.AllowedDomains = nil
	}
	return nil
}

// bindSecrets gives each secret that names no domains those of the request. A kept secret may have its own.
func (r *Request) bindSecrets() error {
	fallback := r.AllowedDomains
	if start, _ := url.Parse(r.StartURL); fallback == nil && start.Host != "" {
		fallback = []string{start.Host}
	}
	given := map[string]secret.Secret{}
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		s := r.Secrets[name]
		if len(s.Domains) == 0 {
			s.Domains = fallback
		}
		switch r.Secrets[name] = s; {
		case s.Ref != "" && s.Value+s.TOTP != "":
			return Invalid("secrets", "the secret %.80s takes one of value, totp and ref", name)
		case s.Ref != "":
		case len(s.Domains) == 0:
			return Invalid("secrets", "the secret %.80s must say where it may be typed: give it domains, or give allowed_domains or start_url", name)
		default:
			given[name] = s
		}
	}
	if _, err := secret.NewVault(given); err != nil {
		return Invalid("secrets", "%v", err)
	}
	return nil
}

// inferStartURL takes the start from the task. It comes after bindSecrets: a task's words, which may be a stranger's,
// never decide where a secret goes. A run that carries on stays on its page.
func (r *Request) inferStartURL() {
	if r.StartURL != "" || r.ContinueFrom != "" {
		return
	}
	domains, _ := guard.ParseDomains(r.AllowedDomains) // checked already
	if named := onlyURL(r.Task); len(named) <= MaxURL && domains.Check(named) == nil {
		r.StartURL = named
	}
}
