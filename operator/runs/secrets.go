package runs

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

// KeptSecret describes a secret that the server keeps. Its value is never given back.
type KeptSecret struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind" enum:"value,totp"`
	Domains []string  `json:"domains,omitzero"`
	Updated time.Time `json:"updated_at"`
}

// PutSecret keeps a secret for a tenant's runs to name by ref. If it has domains, no request can change them.
func (s *Service) PutSecret(ctx context.Context, tenant, name string, kept secret.Secret) error {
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
	return refusal("", s.secrets.Put(ctx, tenant, name, kept))
}

// Secrets lists a tenant's kept secrets, by name.
func (s *Service) Secrets(ctx context.Context, tenant string) ([]KeptSecret, error) {
	items, err := s.secrets.List(ctx, tenant)
	if err != nil {
		return nil, refusal("", err)
	}
	list := []KeptSecret{}
	for _, item := range items {
		kept, _, err := s.secrets.Get(ctx, tenant, item.Name)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, refusal("", err)
		}
		kind := "value"
		if kept.TOTP != "" {
			kind = "totp"
		}
		list = append(list, KeptSecret{Name: item.Name, Kind: kind, Domains: kept.Domains, Updated: item.Updated})
	}
	return list, nil
}

// DeleteSecret erases a kept secret.
func (s *Service) DeleteSecret(ctx context.Context, tenant, name string) error {
	err := s.secrets.Delete(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return request.NotFound("no secret %.200q is kept", name)
	}
	return refusal("", err)
}

// resolveSecrets returns a request's secrets with each ref replaced by what it names.
func (s *Service) resolveSecrets(ctx context.Context, tenant string, given map[string]secret.Secret) (map[string]secret.Secret, error) {
	resolved := maps.Clone(given)
	for name, asked := range given {
		if asked.Ref == "" {
			continue
		}
		field := "secrets." + name
		kept, _, err := s.secrets.Get(ctx, tenant, asked.Ref)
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
