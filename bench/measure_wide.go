package main

import (
	"context"
	"crypto/rand"
	"encoding/csv"
	"errors"
	"fmt"
	"hash/crc32"
	"html/template"
	"io"
	"maps"
	mathrand "math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"porthole/agent/model/modeltest"
	"porthole/e2e/apps"
)

// A feature sets up a chore of some size, and has it done by use.
type feature func(r *rig, size int, use func(chore) error) error

func init() {
	for _, m := range []struct {
		name, label string
		size        int
		feature     feature
	}{
		{"docs", "Read %d KB of Go's documentation", 29, readDocs},
		{"wiki", "Write and read %d lines on DokuWiki", 100, writeWiki},
		{"grid", "Save %d rows of AG Grid", 100, saveGrid},
		{"frames", "Click in the last of %d frames", 5, clickInFrames},
		{"steps", "Take %d steps", 50, takeSteps},
		{"download", "Download %d MB", 10, download},
		{"pdf", "Read a PDF of %d pages", 20, readPDF},
		{"rows", "Save a table of %d rows", 1000, saveRows},
	} {
		measure("wide-"+m.name, func(ctx context.Context, r *rig) (err error) {
			for _, size := range []int{m.size, 10 * m.size} {
				label := message.NewPrinter(language.English).Sprintf(m.label, size)
				err = errors.Join(err, m.feature(r, size, func(c chore) error { return r.everyWay(ctx, label, c) }))
			}
			return err
		})
	}
}

// everyWay records a chore's time and the service's memory through each interface. Nothing warms up, as for a user.
func (r *rig) everyWay(ctx context.Context, label string, c chore) (failures error) {
	const mostRounds = 3
	for range min(r.Repeat, mostRounds) {
		for _, name := range slices.Sorted(maps.Keys(ways)) {
			if !chosen(r.Through, name) {
				continue
			}
			ctx, cancel := context.WithTimeout(ctx, patience)
			if err := ways[name](ctx, r, c, func(title string, pid int, do func() error) error {
				column, timeRow := &contestant{title: title}, row{label: label, table: "Time, ms"}
				took, peak, err := watch(pid, do)
				if err != nil {
					r.results.fail(timeRow, column, err)
					return err
				}
				r.results.add(timeRow, column, milliseconds(took))
				r.results.add(row{label: label, table: "Peak memory without browsers, MB"}, column, peak)
				return nil
			}); err != nil {
				failures = errors.Join(failures, fmt.Errorf("%s, %s: %w", label, name, err))
			}
			cancel()
		}
	}
	return failures
}

// readAll reads what is open, part by part, and checks its last words.
func (p *player) readAll(last string) {
	for part := 1; p.err == nil && (part == 1 || strings.Contains(p.heard, "for the next, give part")); part++ {
		p.do(modeltest.Call("browser-extract", arguments{"part": part}), "")
	}
	p.holds(last)
}

// readDocs reads the memory model or the specification, which is ten times as long.
func readDocs(r *rig, kilobytes int, use func(chore) error) error {
	name, last := "go_mem.html", "be clever"
	if kilobytes > 100 {
		name, last = "go_spec.html", "unify per the element matching mode"
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	page, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "doc", name))
	if err != nil {
		return err
	}
	v := r.site.visit("document", visit{Body: template.HTML(page)})
	return use(chore{play: func(p *player) {
		p.do(modeltest.Navigate(v.url), v.heading())
		p.do(modeltest.Call("browser-find", arguments{"text": last}), "<page")
		p.readAll(last)
	}})
}

func writeWiki(_ *rig, lines int, use func(chore) error) error {
	wiki, err := apps.StartWiki()
	if err != nil {
		return err
	}
	defer wiki.Close()
	return use(chore{play: func(p *player) {
		page := strings.ToLower(rand.Text())
		minutes := numbered(lines, "  * Point %d was **agreed** by all who were there\n") + "\nThe end of " + page
		p.do(modeltest.Navigate(wiki.URL+"/doku.php?do=login&id="+page), "Username")
		p.do(modeltest.Fill(p.ref(`"Username"`), apps.WikiUser).And(modeltest.Fill(p.ref(`"Password"`), apps.WikiPassword),
			modeltest.Click(p.ref(`button "Log In"`))), "Kim Berg")
		p.do(modeltest.Click(p.ref(`link "Create this page`)), "Edit summary")
		p.do(modeltest.Fill(p.ref(`textbox ""`), minutes).And(modeltest.Click(p.ref(`button "Save"`))), "Point 1 was")
		p.readAll("The end of " + page)
		if stored, _ := wiki.Page(page); p.err == nil && string(stored) != minutes {
			p.err = fmt.Errorf("the wiki holds %.200q", stored)
		}
	}})
}

func saveGrid(_ *rig, rows int, use func(chore) error) error {
	widgets, err := apps.StartWidgets()
	if err != nil {
		return err
	}
	defer widgets.Close()
	page := fmt.Sprint(widgets.URL, "/ag-grid?rows=", rows)
	bundled, err := http.Get(page) //nolint:gosec // the first request builds the page, which is not to be timed
	if err != nil {
		return err
	}
	bundled.Body.Close()
	return use(saving(page, "Part", rows))
}

func saveRows(r *rig, rows int, use func(chore) error) error {
	return use(saving((&trial{rig: r}).table(rows).url, "Item", rows))
}

// saving writes a page's rows to a file, where each must be named by a word and its number.
func saving(page, word string, rows int) chore {
	return chore{file: "rows.csv", play: func(p *player) {
		p.do(modeltest.Navigate(page), word+" 1")
		p.do(modeltest.Call("browser-extract", arguments{"save_as": "rows.csv"}), "Saved")
	}, check: func(file io.Reader) error {
		saved, err := csv.NewReader(file).ReadAll()
		for n := 1; err == nil && n <= rows; n++ {
			if len(saved) != 1+rows || !slices.Contains(saved[n], fmt.Sprint(word, " ", n)) {
				err = fmt.Errorf("row %d is wrong, in a file of %d lines", n, len(saved))
			}
		}
		return err
	}}
}

// clickInFrames has every other frame on a second site.
func clickInFrames(r *rig, frames int, use func(chore) error) error {
	var body strings.Builder
	var last *visit
	for n := range frames {
		last = r.site.visit("small", visit{})
		fmt.Fprintf(&body, "<iframe src=%q></iframe>", strings.Replace(last.url, "127.0.0.1", "localhost", n%2))
	}
	v := r.site.visit("document", visit{Body: template.HTML(body.String())})
	return use(chore{play: func(p *player) {
		p.do(modeltest.Navigate(v.url), v.heading())
		p.do(modeltest.Call("browser-find", arguments{"text": last.heading()}), last.heading())
		_, p.heard, _ = strings.Cut(p.heard, `heading "`+last.heading())
		p.do(modeltest.Click(p.ref(`button "Press"`)), "Pressed "+last.Token)
	}})
}

func takeSteps(r *rig, steps int, use func(chore) error) error { return use(r.steps(steps)) }

// steps opens a page and clicks on it in turn. The last step is the answer.
func (r *rig) steps(steps int) chore {
	return chore{play: func(p *player) {
		var v *visit
		for step := range steps - 1 {
			if step%2 == 0 {
				v = r.site.visit("small", visit{})
				p.do(modeltest.Navigate(v.url), v.heading())
			} else {
				p.do(modeltest.Click(p.ref(`button "Press"`)), "Pressed "+v.Token)
			}
		}
	}}
}

func download(_ *rig, megabytes int, use func(chore) error) error {
	content := make([]byte, megabytes*1e6)
	_, _ = mathrand.NewChaCha8([32]byte{}).Read(content) // it never fails
	want := crc32.ChecksumIEEE(content)
	return offer("archive.bin", content, use, chore{file: "archive.bin", play: func(*player) {}, check: func(file io.Reader) error {
		sum := crc32.NewIEEE()
		size, err := io.Copy(sum, file)
		if err == nil && sum.Sum32() != want {
			err = fmt.Errorf("the %d bytes that came are not those that were sent", size)
		}
		return err
	}})
}

// readPDF has the browser print the PDF first.
func readPDF(r *rig, pages int, use func(chore) error) error {
	dir, err := r.folder()
	if err != nil {
		return err
	}
	page := `<p style="break-after: page">` + strings.Repeat("The keeper trims the lamp and writes up the log. ", 50) + "That ends sheet %d.</p>"
	printing := r.command(dir, r.Browser, "--headless", "--no-sandbox", "--disable-background-networking", "--user-data-dir="+dir,
		"--print-to-pdf=log.pdf", "--no-pdf-header-footer", r.site.visit("document", visit{Body: template.HTML(numbered(pages, page))}).url)
	err = printing.Run()
	printed, failure := os.ReadFile(filepath.Join(dir, "log.pdf"))
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	return offer("log.pdf", printed, use, chore{play: func(p *player) { p.readAll(fmt.Sprintf("%d.", pages)) }})
}

// offer has a chore begin by downloading a file.
func offer(name string, content []byte, use func(chore) error, c chore) error {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename="+name)
		_, _ = w.Write(content) // a failure shows as a wrong file
	}))
	defer server.Close()
	rest := c.play
	c.play = func(p *player) {
		p.do(modeltest.Navigate(server.URL), "Downloaded")
		rest(p)
	}
	return use(c)
}

// numbered repeats a format with the numbers from 1 to count.
func numbered(count int, format string) string {
	var all strings.Builder
	for n := range count {
		fmt.Fprintf(&all, format, n+1)
	}
	return all.String()
}
