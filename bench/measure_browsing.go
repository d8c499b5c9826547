package main

import (
	"context"
	"fmt"
	"html/template"
	"math"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// unlimited leaves the number of rounds to --repeat.
const unlimited = math.MaxInt32

func init() {
	for _, m := range []struct {
		name     string
		most     int
		workload func(*trial)
	}{
		{"first-page", unlimited, firstPage},
		{"navigate", unlimited, navigate},
		{"click", unlimited, click},
		{"clicks", unlimited, clicks},
		{"form", unlimited, form},
		{"late", unlimited, late},
		{"table-500", unlimited, rowsOf(500)},
		{"table-5000", 5, rowsOf(5_000)},
		{"table-50000", 2, rowsOf(50_000)},
		{"last-row", 5, lastRow},
	} {
		measure(m.name, func(ctx context.Context, r *rig) error { return r.contest(ctx, m.most, m.workload) })
	}
	measure("document", document)
}

func firstPage(t *trial) {
	t.record(row{label: "First page, ms"}, t.time(func() { t.open(t.site.visit("small", visit{})) }))
	t.rest()
}

func navigate(t *trial) {
	t.record(row{label: "Navigate, ms"}, t.time(func() { t.open(t.site.visit("small", visit{})) }))
}

func click(t *trial) {
	v := t.site.visit("small", visit{})
	t.open(v)
	t.record(row{label: "Click, ms"}, t.time(func() { t.press(v, 1) }))
}

// clicks leaves no pause for what a contestant does in the background.
func clicks(t *trial) {
	const count = 20
	v := t.site.visit("small", visit{})
	t.open(v)
	took := t.time(func() {
		for i := range count {
			t.press(v, i+1)
		}
	})
	t.record(row{label: "Click, twenty in a row, ms each"}, took/count)
}

func (t *trial) press(v *visit, nth int) {
	t.act(turn{actions: []action{{role: button, name: "Press", selector: "#press"}}, expect: fmt.Sprintf("Pressed %s (%d)", v.Token, nth)})
}

func form(t *trial) {
	v := t.site.visit("form", visit{})
	t.open(v)
	t.record(row{label: "Form, ms"}, t.time(func() { t.order(v) }))
}

// order fills in and sends the form, and checks what the server got.
func (t *trial) order(v *visit) {
	next, want := turn{expect: "Received " + v.Token, later: true, leaves: true}, url.Values{}
	for _, a := range []action{
		{role: textbox, name: "Name", value: "Kim Larsen"},
		{role: textbox, name: "Email", value: "kim@example.com"},
		{role: textbox, name: "Street", value: "Havnegata 12"},
		{role: textbox, name: "City", value: "Bergen"},
		{role: textbox, name: "Postcode", value: "5003"},
		{role: combobox, name: "Country", value: "Norway"},
	} {
		a.selector = "#" + strings.ToLower(a.name)
		want.Set(a.selector[1:], a.value)
		next.actions = append(next.actions, a)
	}
	next.actions = append(next.actions, action{role: button, name: "Send", selector: "#send"})
	if t.act(next); t.err != nil {
		return
	}
	// The view has shown the server's answer, so the form is there.
	if got := <-v.sent; !reflect.DeepEqual(got, want) {
		t.err = fmt.Errorf("the server got %v", got)
	}
}

func late(t *trial) {
	// Steps of the golden ratio spread any number of rounds evenly, and keep in step with nobody's polling.
	_, spread := math.Modf(float64(t.round) * math.Phi)
	v := t.site.visit("small", visit{delay: time.Duration(100+900*spread) * time.Millisecond})
	t.open(v)
	took := t.time(func() {
		t.act(turn{actions: []action{{role: button, name: "Load", selector: "#load"}}, expect: "Arrived " + v.Token, later: true})
	})
	t.record(row{label: "Late content, ms beyond the page's own 100–1,000"}, took-milliseconds(v.delay))
}

func document(ctx context.Context, r *rig) error {
	root, err := exec.CommandContext(ctx, "go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	spec, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "doc", "go_spec.html"))
	if err != nil {
		return err
	}
	return r.contest(ctx, unlimited, func(t *trial) {
		t.openLarge("Go's specification", t.site.visit("document", visit{Body: template.HTML(spec)}))
	})
}

// openLarge records the time and the size of a page's first view.
func (t *trial) openLarge(name string, v *visit) {
	t.open(t.site.visit("small", visit{})) // leaving the last large page is no part of opening this one
	var view string
	t.record(row{label: name + ": open, ms"}, t.time(func() { view = t.open(v) }))
	if t.round == 1 && t.who.side != floor {
		t.record(row{label: name + ": tokens in the first view"}, tokens(view))
	}
}

func rowsOf(count int) func(*trial) {
	return func(t *trial) {
		name, v := message.NewPrinter(language.English).Sprintf("Table of %d rows", count), t.table(count)
		t.openLarge(name, v)
		t.record(row{label: name + ": click, ms"}, t.time(func() { t.pick(v, 3) }))
	}
}

func lastRow(t *trial) {
	const count = 5_000
	t.open(t.site.visit("small", visit{}))
	v := t.table(count)
	t.record(row{label: "Table of 5,000 rows: open, find and click the last row, ms"}, t.time(func() {
		t.open(v)
		t.pick(v, count)
	}))
}

func (t *trial) table(count int) *visit {
	var rows strings.Builder
	for n := 1; n <= count; n++ {
		fmt.Fprintf(&rows, "<tr><td>%[1]d<td>Item %[1]d<td>%d<td>%d.90<td><button id=\"row%[1]d\">Pick %[1]d</button>\n", n, n*7%100, n*13%500)
	}
	return t.site.visit("table", visit{Body: template.HTML(rows.String())})
}

func (t *trial) pick(v *visit, n int) {
	id := fmt.Sprint("row", n)
	t.act(turn{actions: []action{{role: button, name: fmt.Sprint("Pick ", n), selector: "#" + id}}, expect: "Picked " + id + " " + v.Token})
}
