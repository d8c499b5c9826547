package runs

import "context"

// Abandon ends a run as a sweep does that has taken its node for dead.
func (s *Service) Abandon(ctx context.Context, tenant, id string) error {
	last, err := s.last(ctx, ref{tenant, id})
	if err != nil {
		return err
	}
	return s.endWithoutNode(ctx, ref{tenant, id}, last.rev, errNodeLost)
}
