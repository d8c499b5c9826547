// Package webhook posts a run's event to a caller's address, as Standard Webhooks, and says when to try again.
//
// It makes one attempt at a time and keeps nothing. What is due, across restarts and nodes, is kept by package runs.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/sandbox/guard"
	"porthole/stream"
)

// Pauses double from the first to the longest, so that the attempts span about a day.
const (
	firstPause   = time.Second
	longestPause = time.Hour
	maxAttempts  = 36
)

// Sender posts through a guard, and follows no redirects. It is safe for concurrent use.
type Sender struct {
	guard  *guard.Guard
	client *http.Client
}

// New returns a Sender that reaches what g admits.
func New(g *guard.Guard) *Sender { return &Sender{g, g.Client()} }

// Close drops the connections that are kept for the next call.
func (s *Sender) Close() { s.client.CloseIdleConnections() }

// Check refuses a request whose webhook could never be sent. A name that does not resolve now may do so later.
func (s *Sender) Check(ctx context.Context, r *request.Request) error {
	if r.WebhookURL == "" {
		return nil
	}
	if _, err := signerOf(r.WebhookSecret); err != nil {
		return request.Invalid("webhook_secret", "a webhook_secret that begins whsec_ must go on in base64")
	}
	address, _ := url.Parse(r.WebhookURL) // package request has read it
	port, _ := strconv.Atoi(cmp.Or(address.Port(), map[string]string{"http": "80", "https": "443"}[address.Scheme]))
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	if refusal, refused := errors.AsType[*guard.Refusal](s.guard.Check(ctx, address.Hostname(), port)); refused {
		return request.Invalid("webhook_url", "webhook_url: %v", refusal)
	}
	return nil
}

// signerOf reads a secret as the standard's libraries do, and as plain text if they would not. No secret has no signer.
func signerOf(secret string) (*standardwebhooks.Webhook, error) {
	if secret == "" {
		return nil, nil
	}
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil && !strings.HasPrefix(secret, "whsec_") {
		return standardwebhooks.NewWebhookRaw([]byte(secret))
	}
	return signer, err
}

// Send makes one attempt. With an error, which never shows the address, it says how long to wait, or zero to give up.
func (s *Sender) Send(ctx context.Context, d runs.Delivery) (retryAfter time.Duration, err error) {
	req, err := signed(ctx, d)
	if err != nil {
		return 0, errors.New("the call could not be made from webhook_url and webhook_secret")
	}
	response, err := s.client.Do(req)
	if _, refused := errors.AsType[*guard.Refusal](err); refused {
		return 0, errors.Unwrap(err)
	}
	if err != nil {
		return pause(d.Attempt, ""), errors.Unwrap(err) // the *url.Error around it has the address
	}
	response.Body.Close()
	err = fmt.Errorf("the receiver answered %d", response.StatusCode)
	switch response.StatusCode / 100 {
	case 2:
		return 0, nil
	case 3:
		err = fmt.Errorf("%w, and redirects are not followed", err)
	}
	if response.StatusCode == http.StatusGone { // the standard's way to ask for no more
		return 0, err
	}
	return pause(d.Attempt, response.Header.Get("Retry-After")), err
}

func signed(ctx context.Context, d runs.Delivery) (*http.Request, error) {
	body, now := stream.Marshal(d.Event), time.Now()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, d.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "Porthole")
	req.Header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	signer, err := signerOf(d.Secret)
	if signer == nil {
		return req, err
	}
	signature, err := signer.Sign(d.ID, now, body)
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, err
}

// pause returns the wait after an attempt, which a receiver's Retry-After may lengthen, or zero after the last.
func pause(attempt int, retryAfter string) time.Duration {
	if attempt >= maxAttempts {
		return 0
	}
	asked, _ := time.ParseDuration(retryAfter + "s")
	return min(max(firstPause<<min(attempt-1, 20), asked), longestPause)
}
