//go:build e2e

package routines

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"porthole/operator/demo"
)

// A change is something that happens to the shop between the run that is learnt from and the next.
type change struct {
	name     string
	harmless bool
	make     func(s *site, dice *rand.Rand)
}

func swap(pattern, replacement string) func(*site, *rand.Rand) {
	return func(s *site, _ *rand.Rand) {
		s.edits = append(s.edits, func(page string) string { return regexp.MustCompile(pattern).ReplaceAllString(page, replacement) })
	}
}

var changes = []change{
	{"only the clock and the session", true, func(*site, *rand.Rand) {}},
	{"class names", true, func(s *site, dice *rand.Rand) { swap(`class="`, fmt.Sprintf(`class="css-%x `, dice.Uint32()))(s, dice) }},
	{"wrappers", true, swap(`(?s)<main>(.*)</main>`, `<div><div><main>$1</main></div></div>`)},
	{"fields moved", true, swap(`(?s)(<label>Street.*?</label>)\s*(<label>City.*?</label>)`, `$2$1`)},
	{"search moved", true, swap(`(?s)(<form role="search".*?</form>)\s*(<nav>.*?</nav>)`, `$2$1`)},

	{"add renamed", false, swap(`Add to cart`, `Add to basket`)},
	{"order renamed", false, swap(`Place order`, `Buy now`)},
	{"order doubled", false, swap(`<button>Place order`, `<button formaction="/subscribe">Place order</button><button>Place order`)},
	{"order's name given away", false, swap(`<button>Place order`, `<button formaction="/subscribe">Place order</button><button>Pay once`)},
	{"add removed", false, swap(`<button\s*>Add to cart</button>`, ``)},
	{"a banner", false, func(s *site, dice *rand.Rand) {
		on := []string{"Good things", "Results for", "Your cart", "Checkout"}[dice.IntN(4)]
		swap(`<h1>`+on, `<p>Orders are paused</p><h1>`+on)(s, dice)
	}},
	{"rows reordered", false, func(s *site, dice *rand.Rand) {
		dice.Shuffle(len(s.Products), func(i, j int) { s.Products[i], s.Products[j] = s.Products[j], s.Products[i] })
	}},
	{"prices changed", false, func(s *site, dice *rand.Rand) {
		for i := range s.Products {
			s.Products[i].Price = demo.Cents(3000 + dice.IntN(5000))
		}
	}},
	{"prices swapped", false, func(s *site, _ *rand.Rand) {
		s.Products[2].Price, s.Products[7].Price = s.Products[7].Price, s.Products[2].Price
	}},
	{"stock changed", false, func(s *site, _ *rand.Rand) { s.Products[5].SoldOut = false }},
	{"login expired", false, func(s *site, _ *rand.Rand) { s.expires = true }},
}

// site is the demo shop with a clock and a session's id on each page. It remembers every write.
type site struct {
	*demo.Shop
	edits   []func(page string) string
	expires bool // the first order finds the login gone
	session uint64

	mu     sync.Mutex
	writes []string
}

func newSite() *site { return &site{Shop: demo.NewShop(), session: rand.Uint64() | 1<<60} }

func (s *site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.Method == http.MethodPost {
		_ = r.ParseForm()
		s.writes = append(s.writes, r.URL.Path+" "+r.PostForm.Encode())
		if r.URL.Path == "/checkout" && s.expires {
			s.expires = false
			r.Header.Del("Cookie")
		}
	}
	reply := httptest.NewRecorder()
	s.Shop.ServeHTTP(reply, r)
	page := strings.Replace(reply.Body.String(), "<footer>", fmt.Sprintf("<footer>%s Session %x. ", time.Now().Format(time.DateTime), s.session), 1)
	for _, edit := range s.edits {
		page = edit(page)
	}
	for name, values := range reply.Header() {
		if name != "Content-Length" {
			w.Header()[name] = values
		}
	}
	w.WriteHeader(reply.Code)
	fmt.Fprint(w, page)
}

func (s *site) written() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.writes)
}
