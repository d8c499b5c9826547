package saved

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"porthole/operator/request"
	"porthole/operator/store"
	"porthole/sandbox/secret"
)

// Secrets are those that the server keeps for requests to name.
type Secrets struct {
	all store.Collection[secret.Secret]
}

// NewSecrets returns a store's secrets.
func NewSecrets(s *store.Store) Secrets {
	return Secrets{store.NewCollection[secret.Secret](s, "secrets")}
}

// Secret describes a secret that the server keeps. Its value is never given back.
type Secret struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" enum:"value,totp"`
	Domains []string  `json:"domains,omitzero"`
	Updated time.Time `json:"updated_at"`
}

// Put keeps a secret for a tenant's runs to name by ref. If it has domains, no request can change them.
func (s Secrets) Put(ctx context.Context, tenant, name string, kept secret.Secret) error {
	const longestName = 200
	if strings.TrimSpace(name) == "" || len(name) > longestName {
		return request.Invalid("name", "a secret's name has 1 to %d bytes", longestName)
	}
	if kept.Ref != "" {
		return request.Invalid("ref", "a kept secret has a value or a totp, not a ref")
	}
	trial := kept
	if len(trial.Domains) == 0 { // each request will bring its own
		trial.Domains = []string{"example.com"}
	}
	if _, err := secret.NewVault(map[string]secret.Secret{"SECRET": trial}); err != nil {
		return request.Invalid("value", "%v", err)
	}
	return s.all.Put(ctx, tenant, name, kept)
}

// List describes a tenant's kept secrets, by name.
func (s Secrets) List(ctx context.Context, tenant string) ([]Secret, error) {
	items, err := s.all.List(ctx, tenant)
	if err != nil {
		return nil, err
	}
	list := []Secret{}
	for _, item := range items {
		kept, _, err := s.all.Get(ctx, tenant, item.Name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		kind := "value"
		if kept.TOTP != "" {
			kind = "totp"
		}
		list = append(list, Secret{Name: item.Name, Kind: kind, Domains: kept.Domains, Updated: item.Updated})
	}
	return list, nil
}

// Delete erases a kept secret.
func (s Secrets) Delete(ctx context.Context, tenant, name string) error {
	return refuseMissing(s.all.Delete(ctx, tenant, name), "secret", name)
}

// Resolve returns a request's secrets with each ref replaced by what it names.
func (s Secrets) Resolve(ctx context.Context, tenant string, given map[string]secret.Secret) (map[string]secret.Secret, error) {
	resolved := maps.Clone(given)
	for name, asked := range given {
		if asked.Ref == "" {
			continue
		}
		field := "secrets." + name
		kept, _, err := s.all.Get(ctx, tenant, asked.Ref)
		if errors.Is(err, store.ErrNotFound) {
			return nil, request.Invalid(field+".ref", "no secret %.200q is kept; GET /operator/secrets lists them", asked.Ref)
		} else if err != nil {
			return nil, err
		}
		if len(kept.Domains) == 0 {
			kept.Domains = asked.Domains
		}
		if len(kept.Domains) == 0 {
			return nil, request.Invalid(field+".domains", "the kept secret %.200q names no domains, so the request must: give domains, allowed_domains or start_url", asked.Ref)
		}
		resolved[name] = kept
	}
	return resolved, nil
}
