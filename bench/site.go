package main

import (
	"context"
	"crypto/rand"
	"embed"
	"fmt"
	"html/template"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"time"
)

var (
	//go:embed pages
	pageFiles embed.FS
	pages     = template.Must(template.ParseFS(pageFiles, "pages/*.html"))
)

// site serves the workloads' pages on loopback.
type site struct {
	*httptest.Server
	visits sync.Map // by token
}

// A visit is one opening of a page. All that a trial looks for holds its token, so no old view can pass for a new one.
type visit struct {
	Token string
	Body  template.HTML // of the document or the table

	page  string
	url   string
	delay time.Duration // of the late content
	// sent gets the form that the page posted.
	sent chan url.Values
}

func (v *visit) heading() string { return "Visit " + v.Token }

func newSite() *site {
	s := &site{}
	mux := http.NewServeMux()
	handle := func(pattern string, serve func(http.ResponseWriter, *http.Request, *visit) error) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if v, known := s.visits.Load(r.PathValue("token")); !known {
				http.NotFound(w, r)
			} else if err := serve(w, r, v.(*visit)); err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			}
		})
	}
	handle("GET /{token}/{$}", func(w http.ResponseWriter, _ *http.Request, v *visit) error {
		return pages.ExecuteTemplate(w, v.page+".html", v)
	})
	handle("POST /{token}/order", func(w http.ResponseWriter, r *http.Request, v *visit) error {
		if err := r.ParseForm(); err != nil {
			return err
		}
		select {
		case v.sent <- r.PostForm:
			return pages.ExecuteTemplate(w, "thanks.html", v)
		default:
			return fmt.Errorf("the form of %s was sent twice", v.Token)
		}
	})
	handle("GET /{token}/late", func(w http.ResponseWriter, r *http.Request, v *visit) error {
		delayed, cancel := context.WithTimeout(r.Context(), v.delay)
		defer cancel()
		<-delayed.Done()
		_, err := fmt.Fprint(w, "Arrived ", v.Token)
		return err
	})
	s.Server = httptest.NewServer(mux)
	return s
}

// visit gives a page an address of its own.
func (s *site) visit(page string, v visit) *visit {
	v.page, v.Token, v.sent = page, strings.ToLower(rand.Text()[:8]), make(chan url.Values, 1)
	v.url = s.URL + "/" + v.Token + "/"
	s.visits.Store(v.Token, &v)
	return &v
}
