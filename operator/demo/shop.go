package demo

import (
	"crypto/rand"
	"embed"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"sync"
)

// The shop's one account.
const (
	Email    = "kim@example.com"
	Password = "fair-winds-2718"
)

var (
	//go:embed pages static
	files embed.FS
	pages = template.Must(template.ParseFS(files, "pages/*.html"))
)

// Shop is a web shop with search, products, a cart, a login and a checkout. It records the orders that it takes.
type Shop struct {
	http.Handler
	// Products may be changed until the first request.
	Products []Product

	session string // the cookie of a visitor who has signed in

	mu     sync.Mutex
	orders []Order
}

// NewShop returns a shop with no orders.
func NewShop() *Shop {
	mux := http.NewServeMux()
	s := &Shop{Handler: mux, Products: catalog(), session: rand.Text()}
	mux.Handle("GET /static/", http.FileServerFS(files))
	mux.HandleFunc("GET /{$}", s.list)
	mux.HandleFunc("GET /search", s.list)
	mux.HandleFunc("GET /products/{slug}", s.product)
	mux.HandleFunc("POST /cart/{slug}", s.add)
	mux.HandleFunc("GET /cart", func(w http.ResponseWriter, r *http.Request) { s.show(w, r, "cart", view{Title: "Your cart"}) })
	mux.HandleFunc("GET /login", func(w http.ResponseWriter, r *http.Request) { s.show(w, r, "login", view{Title: "Sign in"}) })
	mux.HandleFunc("POST /login", s.signIn)
	mux.HandleFunc("GET /checkout", s.private(s.checkout))
	mux.HandleFunc("POST /checkout", s.private(s.checkout))
	mux.HandleFunc("GET /orders/{number}", s.private(s.receipt))
	return s
}

// Orders returns the orders taken so far, oldest first.
func (s *Shop) Orders() []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

// view is what a page's template gets.
type view struct {
	Title, Query, Problem string
	Products              []Product
	Product               Product
	Order                 Order
	Cart                  Cart
	SignedIn              bool
}

func (s *Shop) show(w http.ResponseWriter, r *http.Request, page string, v view) {
	v.Cart, v.SignedIn = s.cart(r), s.signedIn(r)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if v.Problem != "" {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	_ = pages.ExecuteTemplate(w, page+".html", v) // it fails when the visitor has left
}

func (s *Shop) list(w http.ResponseWriter, r *http.Request) {
	query := strings.TrimSpace(r.FormValue("q"))
	v := view{Title: "Good things for small boats", Query: query, Products: search(s.Products, query)}
	if query != "" {
		v.Title = "Results for “" + query + "”"
	}
	s.show(w, r, "list", v)
}

func (s *Shop) find(slug string) (Product, bool) {
	i := slices.IndexFunc(s.Products, func(p Product) bool { return p.Slug() == slug })
	if i < 0 {
		return Product{}, false
	}
	return s.Products[i], true
}

func (s *Shop) product(w http.ResponseWriter, r *http.Request) {
	p, found := s.find(r.PathValue("slug"))
	if !found {
		http.NotFound(w, r)
		return
	}
	s.show(w, r, "product", view{Title: p.Name, Product: p})
}

// cart reads the visitor's cart, which is kept in a cookie.
func (s *Shop) cart(r *http.Request) (cart Cart) {
	for slug := range strings.SplitSeq(cookie(r, "cart"), ".") {
		if p, found := s.find(slug); found && !p.SoldOut {
			cart = append(cart, p)
		}
	}
	return cart
}

func (s *Shop) add(w http.ResponseWriter, r *http.Request) {
	p, found := s.find(r.PathValue("slug"))
	if !found || p.SoldOut {
		http.Error(w, "That is not in stock.", http.StatusConflict)
		return
	}
	setCookie(w, "cart", cookie(r, "cart")+"."+p.Slug())
	w.WriteHeader(http.StatusNoContent)
}

func (s *Shop) signedIn(r *http.Request) bool { return cookie(r, "session") == s.session }

func (s *Shop) signIn(w http.ResponseWriter, r *http.Request) {
	if r.PostFormValue("email") != Email || r.PostFormValue("password") != Password {
		s.show(w, r, "login", view{Title: "Sign in", Problem: "That email and password do not match."})
		return
	}
	setCookie(w, "session", s.session)
	http.Redirect(w, r, "/checkout", http.StatusSeeOther)
}

// private sends visitors who have not signed in to the login.
func (s *Shop) private(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if s.signedIn(r) {
			next(w, r)
		} else {
			http.Redirect(w, r, "/login", http.StatusSeeOther)
		}
	}
}

func (s *Shop) checkout(w http.ResponseWriter, r *http.Request) {
	order := Order{
		Number: "HP-" + rand.Text()[:6], Items: s.cart(r),
		Street: r.PostFormValue("street"), City: r.PostFormValue("city"), Country: r.PostFormValue("country"),
	}
	switch {
	case len(order.Items) == 0:
		http.Redirect(w, r, "/cart", http.StatusSeeOther)
	case r.Method != http.MethodPost:
		s.show(w, r, "checkout", view{Title: "Checkout"})
	case order.Street == "" || order.City == "" || order.Country == "":
		s.show(w, r, "checkout", view{Title: "Checkout", Problem: "We need the whole address."})
	default:
		s.mu.Lock()
		s.orders = append(s.orders, order)
		s.mu.Unlock()
		setCookie(w, "cart", "")
		http.Redirect(w, r, "/orders/"+order.Number, http.StatusSeeOther)
	}
}

func (s *Shop) receipt(w http.ResponseWriter, r *http.Request) {
	for _, order := range s.Orders() {
		if order.Number == r.PathValue("number") {
			s.show(w, r, "receipt", view{Title: "Thank you", Order: order})
			return
		}
	}
	http.NotFound(w, r)
}

func cookie(r *http.Request, name string) string {
	if c, err := r.Cookie(name); err == nil {
		return c.Value
	}
	return ""
}

func setCookie(w http.ResponseWriter, name, value string) {
	http.SetCookie(w, &http.Cookie{Name: name, Value: value, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}
