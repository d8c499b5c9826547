//go:build e2e || soak

package faults

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/operator/demo"
	"porthole/operator/request"
)

// A site is the demo's shop, and a scripted model that buys from it. Each buyer orders to a street of their own name.
type site struct {
	*httptest.Server
	*http.ServeMux
	t    *testing.T
	shop *demo.Shop
	// env is added to the variables of the nodes that use the site.
	env []string

	// By buyer: what to do before the model answers a turn, and between taking an order and saying so.
	onTurn, onOrder sync.Map
	// scripts has a modeltest.Script for each buyer whose model does other than buy.
	scripts sync.Map
}

func newSite(t *testing.T) *site {
	s := &site{ServeMux: http.NewServeMux(), t: t, shop: demo.NewShop()}
	s.Handle("/", s.shop)
	s.Handle("/model/", modeltest.Handler(s.decide))
	s.HandleFunc("GET /enter", s.enter)
	s.HandleFunc("POST /checkout", func(w http.ResponseWriter, r *http.Request) {
		s.shop.ServeHTTP(w, r) // its answer stays in a buffer until this returns
		if hook, ok := s.onOrder.Load(r.PostFormValue("street")); ok {
			hook.(func())()
		}
	})
	s.Server = httptest.NewServer(s.ServeMux)
	t.Cleanup(s.Close)
	return s
}

// enter brings a visitor to the checkout, signed in and with a full cart, so that most of a run is its purchase.
func (s *site) enter(w http.ResponseWriter, r *http.Request) {
	product := s.shop.Products[slices.IndexFunc(s.shop.Products, func(p demo.Product) bool { return !p.SoldOut })]
	for _, path := range []string{"/login", "/cart/" + product.Slug()} {
		post, answer := httptest.NewRequest(http.MethodPost, path, nil), httptest.NewRecorder()
		post.PostForm = url.Values{"email": {demo.Email}, "password": {demo.Password}}
		s.shop.ServeHTTP(answer, post)
		w.Header().Add("Set-Cookie", answer.Header().Get("Set-Cookie"))
	}
	http.Redirect(w, r, "/checkout", http.StatusSeeOther)
}

var buyerPattern = regexp.MustCompile(`Buy for (\S+)\.`)

func (s *site) decide(turn modeltest.Turn) modeltest.Answer {
	buyer := buyerPattern.FindStringSubmatch(turn.Task())[1]
	if hook, ok := s.onTurn.Load(buyer); ok {
		hook.(func(modeltest.Turn))(turn)
	}
	if script, ok := s.scripts.Load(buyer); ok {
		return script.(modeltest.Script)(turn)
	}
	return checkOut(turn, buyer)
}

func checkOut(turn modeltest.Turn, buyer string) modeltest.Answer {
	if !turn.Sees(`button "Place order"`) {
		return demo.StandIn(turn)
	}
	return modeltest.Fill(turn.Ref(`textbox "Street"`), buyer).And(modeltest.Fill(turn.Ref(`textbox "City"`), "Bergen"),
		modeltest.Select(turn.Ref(`combobox "Country"`), "Norway"), modeltest.Click(turn.Ref(`button "Place order"`)))
}

// hold keeps the model from answering a buyer until release is called. asked is closed when it has been asked.
func (s *site) hold(buyer string) (asked <-chan struct{}, release func()) {
	heard, released := make(chan struct{}), make(chan struct{})
	hear := sync.OnceFunc(func() { close(heard) })
	s.onTurn.Store(buyer, func(turn modeltest.Turn) {
		hear()
		select {
		case <-released:
		case <-turn.Context.Done():
		}
	})
	return heard, func() { close(released) }
}

type fields = map[string]any

// request asks for a buyer's purchase. It may be sent any number of times.
func (s *site) request(buyer string, more ...fields) *request.Request {
	all := fields{"task": "Buy for " + buyer + ".", "start_url": s.URL + "/enter", "idempotency_key": buyer}
	for _, some := range more {
		maps.Copy(all, some)
	}
	body, err := json.Marshal(all)
	require.NoError(s.t, err)
	r, err := request.Parse(body)
	require.NoError(s.t, err)
	return r
}

// orders returns the numbers of the orders that the shop has taken from a buyer.
func (s *site) orders(buyer string) (numbers []string) {
	for _, order := range s.shop.Orders() {
		if strings.TrimSpace(order.Street) == buyer {
			numbers = append(numbers, order.Number)
		}
	}
	return numbers
}
