//go:build e2e

package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func widget(t *testing.T, page string) driver { return drive(t, widgets.URL+"/"+page) }

// saves presses Save, and compares what the application then sent with want.
func (d driver) saves(page, want string) {
	d.t.Helper()
	d.act("click", `button "Save"`)
	assert.JSONEq(d.t, want, string(widgets.Saved(page)))
}

func TestMUI(t *testing.T) {
	d := widget(t, "mui")
	d.act("click", `tab "PICK-UP"`)
	d.act("fill", `textbox "Name"`, "Zoë 東")
	assert.Contains(t, d.refuse("selectOption", `combobox "Size"`, "Medium"), `"Small", "Large", "Extra large"`)
	d.act("selectOption", `combobox "Size"`, "Large")
	d.act("selectOption", `combobox "Toppings"`, "Basil, Onion")
	d.act("selectOption", `combobox "City"`, "Kraków")
	assert.Contains(t, d.refuse("selectOption", `combobox "City"`, "Paris"), `"Lisbon"`)
	d.act("check", `checkbox "Gift wrap"`)
	d.act("uncheck", `switch "Newsletter"`)
	d.act("check", `radio "Invoice"`)
	d.act("fill", `slider "Tip"`, "35")
	d.act("click", `button "READ TERMS"`)
	d.act("click", `button "ACCEPT"`)
	d.saves("mui", `{"tab": 1, "name": "Zoë 東", "size": "l", "toppings": ["Basil", "Onion"], "city": "Kraków",
		"gift": true, "news": false, "pay": "invoice", "tip": 35, "terms": true}`)
}

func TestElementPlus(t *testing.T) {
	d := widget(t, "element-plus")
	d.act("fill", `textbox "Title"`, "Launch")
	d.act("selectOption", `combobox "Zone"`, "South")
	d.act("selectOption", `combobox "Host"`, "Host 57")
	d.act("fill", `combobox "Day"`, "2030-03-05") // its calendar then lies over the next field
	d.act("fill", `spinbutton "Seats"`, "12")
	d.act("check", `switch "Online"`)
	d.act("check", `checkbox "Catering"`)
	d.act("check", `radio "Garden"`)
	d.act("fill", `slider "Volume"`, "42")
	d.saves("element-plus", `{"title": "Launch", "zone": "s", "host": 57, "day": "2030-03-05", "seats": 12,
		"online": true, "catering": true, "room": "garden", "volume": 42}`)
}

func TestSelect2(t *testing.T) {
	d := widget(t, "select2")
	d.act("selectOption", `combobox "Denmark"`, "Sweden")
	d.act("selectOption", `combobox ""`, `["Rust", "Go"]`)
	d.act("selectOption", `combobox "Find an airport"`, "Torp")
	d.saves("select2", `{"country": ["Sweden"], "languages": ["Go", "Rust"], "airport": ["Oslo Torp"]}`)
}

func TestFlatpickr(t *testing.T) {
	d := widget(t, "flatpickr")
	assert.Contains(t, d.refuse("fill", `textbox "Departure"`, "2030-04-09"), "read-only")
	d.act("click", `textbox "Departure"`)
	assert.NotContains(t, d.Page(), `button "24 25`, "a calendar is not one button")
	d.act("selectOption", `combobox "Month"`, "April")
	d.act("click", `"April 9, 2030"`)
	d.act("fill", `textbox "Return"`, "2030-04-20\n")
	d.saves("flatpickr", `{"departure": "Tue Apr 09 2030", "return": "Sat Apr 20 2030"}`)
}

func TestIMask(t *testing.T) {
	d := widget(t, "imask")
	d.act("fill", `textbox "Phone"`, "1112223333")
	d.act("clear", `textbox "Phone"`)
	assert.Contains(t, d.act("fill", `textbox "Phone"`, "555-123-4567"), "(555) 123-4567")
	assert.Contains(t, d.refuse("fill", `textbox "Card"`, "none"), "did not take")
	d.act("fill", `textbox "Card"`, "4111222233334444")
	d.act("fill", `textbox "Amount"`, "12345.5")
	d.saves("imask", `{"phone": "5551234567", "card": "4111222233334444", "amount": "12345.5"}`)
}

func TestQuill(t *testing.T) {
	d := widget(t, "quill")
	d.act("fill", `textbox`, "Agenda 📅\nBudget ")
	d.act("click", `button "bold"`)
	d.act("type", `textbox`, "first")
	d.act("selectOption", `button "Normal"`, "Heading 2")
	d.saves("quill", `[{"insert": "Agenda 📅\nBudget "}, {"insert": "first", "attributes": {"bold": true}}, {"insert": "\n", "attributes": {"header": 2}}]`)
	d.act("clear", `textbox`)
	assert.NotContains(t, d.Page(), "Agenda")
}

func TestCodeMirror(t *testing.T) {
	d := widget(t, "codemirror")
	for _, code := range []string{"if (a) {\n\tb[\"c\"](\n}", strings.Repeat("f(x)\n", 5000)} {
		d.act("fill", `textbox`, code)
		want, err := json.Marshal(code)
		require.NoError(t, err)
		d.saves("codemirror", string(want))
	}
}

func TestAGGrid(t *testing.T) {
	d := widget(t, "ag-grid")
	d.act("click", `Price`)
	d.act("click", `Price`)
	assert.Contains(t, d.Do("browser-extract", map[string]any{"save_as": "parts.csv"}), "Saved 500 rows")
	assert.Contains(t, d.act("scroll", `panel`, "bottom"), "to the end")
	cell := d.Ref(`| Part 474 `)
	d.act("click", `| Part 1 `) // the cheapest, and so now the last
	d.act("press", "", "Space ArrowRight ArrowRight Enter")
	d.act("fill", `textbox`, "reorder\n")
	d.saves("ag-grid", `{"first": "Part 28", "selected": ["Part 1"], "noted": [{"part": "Part 1", "price": 1, "note": "reorder"}]}`)

	d.act("scroll", `panel`, "top")
	assert.Contains(t, d.Fail("browser-interact", map[string]any{"action": "click", "target": cell}), "latest view")
}

func TestSortable(t *testing.T) {
	d := widget(t, "sortable")
	d.act("drag", `"Design"`, d.Ref(`"Test"`))
	d.act("drag", `"Ship"`, d.Ref(`"Build"`))
	d.act("drag", `"Test"`, "after "+d.Ref(`"Plan"`))
	d.act("drag", `"Bronze"`, d.Ref(`"Gold"`))
	d.saves("sortable", `{"Backlog": ["Ship", "Build", "Design"], "Finished": ["Plan", "Test"], "Ranking": ["Bronze", "Gold", "Silver"]}`)
}
