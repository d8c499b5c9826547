package demo

import (
	"fmt"
	"slices"
	"strings"
)

// Cents is an amount of money.
type Cents int

func (c Cents) String() string { return fmt.Sprintf("%d.%02d EUR", c/100, c%100) }

// Product is something on sale.
type Product struct {
	Name    string
	About   string
	Price   Cents
	SoldOut bool
	// Picture and Tint name a drawing and its colours.
	Picture, Tint string
}

// Slug is the product's name as it stands in addresses.
func (p Product) Slug() string { return strings.ReplaceAll(strings.ToLower(p.Name), " ", "-") }

func catalog() []Product {
	return []Product{
		{"Anchor lantern", "Solid brass with a ribbed lens, seen from two miles off.", 8900, false, "lantern", "sand"},
		{"Brass compass", "Gimballed, damped in oil, and never out of battery.", 5450, false, "compass", "sea"},
		{"Storm lantern", "Burns for twenty hours, in any wind that you should be out in.", 3490, false, "lantern", "rust"},
		{"Enamel mug", "Holds a long watch's worth of coffee, and bounces.", 1200, false, "mug", "moss"},
		{"Watch cap", "Ribbed wool that stays warm when it is wet.", 2400, false, "cap", "rust"},
		{"Pocket lantern", "Folds flat, and charges in the sun.", 1950, true, "lantern", "moss"},
		{"Life ring", "Cork and canvas, with thirty metres of line.", 6200, false, "ring", "sea"},
		{"Cabin lantern", "A soft light to read charts by.", 4200, false, "lantern", "sea"},
	}
}

// search returns the products whose names hold every word of the query.
func search(products []Product, query string) []Product {
	return slices.DeleteFunc(slices.Clone(products), func(p Product) bool {
		return slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(p.Slug(), word) })
	})
}

// Cart is what a visitor has picked, one entry for each piece.
type Cart []Product

// Shipping is the same for every order.
func (Cart) Shipping() Cents { return 490 }

// Total includes shipping.
func (c Cart) Total() Cents {
	total := c.Shipping()
	for _, p := range c {
		total += p.Price
	}
	return total
}

// Order is a purchase that the shop has taken.
type Order struct {
	Number                string
	Items                 Cart
	Street, City, Country string
}
