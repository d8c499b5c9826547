package runs

import "context"

// SaveAs is Save under a name, which the profile has from then on. Another profile of that name is replaced.
func (p *Profile) SaveAs(ctx context.Context, name string) error {
	if err := p.rename(ctx, name); err != nil {
		return refusal("", err)
	}
	return p.Save(ctx)
}

func (p *Profile) rename(ctx context.Context, name string) error {
	replaced, err := p.s.OpenProfile(ctx, p.tenant, name)
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.name, p.rev = name, replaced.rev
	}
	return err
}
