package operator

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"porthole/operator/artifact"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/stream"
)

const (
	linkParameter = "link"
	linkLifetime  = 24 * time.Hour
)

// A grant is what a link says: that until it expires, one path may be read as a tenant.
type grant struct {
	tenant  string
	expires time.Time
}

// A signer turns a grant into EXPIRY.TENANT.SIGNATURE, and back.
type signer struct{ key []byte }

func (s signer) sign(path string, g grant) string {
	claims := fmt.Sprintf("%d.%x", g.expires.Unix(), g.tenant)
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(claims + " " + path))
	return fmt.Sprintf("%s.%x", claims, mac.Sum(nil))
}

// claimed returns what a link says, whoever wrote it.
func claimed(link string) grant {
	expiry, rest, _ := strings.Cut(link, ".")
	name, _, _ := strings.Cut(rest, ".")
	seconds, _ := strconv.ParseInt(expiry, 10, 64)
	tenant, _ := hex.DecodeString(name)
	return grant{string(tenant), time.Unix(seconds, 0)}
}

// made reports whether this signer wrote the link, for this path.
func (s signer) made(path, link string) bool {
	return hmac.Equal([]byte(link), []byte(s.sign(path, claimed(link))))
}

func (s signer) open(path, link string) (grant, error) {
	g := claimed(link)
	switch {
	case !s.made(path, link):
		return grant{}, request.Refuse(http.StatusForbidden, "invalid_link", "this link was changed, or is for something else")
	case time.Now().After(g.expires):
		return grant{}, request.Refuse(http.StatusForbidden, "expired_link", "this link has expired; read the run again for a new one")
	}
	return g, nil
}

// links writes the links of one reader. Stored events name files; a link is made each time one is read.
type links struct {
	signer
	base, tenant string
	// notAfter is the end of the link that this reader came by, if it did: a link cannot be used to renew itself.
	notAfter time.Time
}

func (s *Server) linksFor(c *call) links { return links{s.signer, c.base, c.tenant, c.linkExpires} }

func runPath(id string) string { return "/operator/runs/" + id }

func (l links) to(path string) string {
	// Within an hour a link stays the same, so that browsers can keep what it opens.
	expires := time.Now().Truncate(time.Hour).Add(time.Hour + linkLifetime)
	if !l.notAfter.IsZero() {
		expires = l.notAfter
	}
	return l.base + (&url.URL{Path: path, RawQuery: linkParameter + "=" + l.sign(path, grant{l.tenant, expires})}).RequestURI()
}

func (l links) artifact(runID, name string) string {
	if name == "" {
		return ""
	}
	return l.to(runPath(runID) + "/artifacts/" + name)
}

func (l links) ofRun(id string) (dashboard, events, view string) {
	return l.base + "/#/runs/" + id, l.to(runPath(id) + "/events"), l.to(runPath(id) + "/view")
}

// event returns a stored event as this reader gets it. Readers share what an event points to, so that is copied.
func (l links) event(e stream.Event) stream.Event {
	if e.Type == stream.Start {
		e.DashboardURL, e.EventsURL, e.ViewURL = l.ofRun(e.RunID)
	}
	e.Screenshot = l.artifact(e.RunID, e.Screenshot)
	e.Question = l.question(e.RunID, e.Question)
	e.Outcome = l.outcome(e.RunID, e.Outcome)
	return e
}

// run returns a stored run as this reader gets it.
func (l links) run(r runs.Run) runs.Run {
	r.DashboardURL, r.EventsURL, r.ViewURL = l.ofRun(r.ID)
	r.Question, r.Outcome = l.question(r.ID, r.Question), l.outcome(r.ID, r.Outcome)
	return r
}

func (l links) question(runID string, stored *stream.Question) *stream.Question {
	if stored == nil {
		return nil
	}
	question := *stored
	question.Screenshot = l.artifact(runID, question.Screenshot)
	return &question
}

func (l links) outcome(runID string, stored *stream.Outcome) *stream.Outcome {
	if stored == nil {
		return nil
	}
	outcome := *stored
	outcome.Artifacts = slices.Clone(outcome.Artifacts)
	if !l.notAfter.IsZero() { // a link may be in an end user's hands
		outcome.Metadata, outcome.Artifacts = nil, slices.DeleteFunc(outcome.Artifacts, artifact.Confidential)
	}
	for i := range outcome.Artifacts {
		outcome.Artifacts[i].URL = l.artifact(runID, outcome.Artifacts[i].Name)
	}
	return &outcome
}
