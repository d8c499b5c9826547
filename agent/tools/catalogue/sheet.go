package catalogue

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"porthole/agent/tools"
)

// sheet gathers rows whose columns may differ a little from page to page, as a list's do.
type sheet struct {
	columns []string
	rows    [][]string
	size    int // bytes of text
}

func (s *sheet) add(columns []string, rows [][]string, redact func(string) string) {
	places := make([]int, len(columns))
	taken := map[string]bool{}
	for i, column := range columns {
		name := redact(column)
		for n := 2; taken[name]; n++ {
			name = fmt.Sprintf("%s %d", redact(column), n)
		}
		taken[name] = true
		if places[i] = slices.Index(s.columns, name); places[i] < 0 {
			places[i], s.columns = len(s.columns), append(s.columns, name)
		}
	}
	for _, cells := range rows {
		row := make([]string, len(s.columns))
		for i, cell := range cells {
			row[places[i]] = redact(cell)
			s.size += len(cell) + 1
		}
		s.rows = append(s.rows, row)
	}
}

// padded returns a copy of a row with a cell for each column.
func (s *sheet) padded(row []string) []string {
	return append(slices.Clone(row), make([]string, len(s.columns)-len(row))...)
}

type sheetFormat struct {
	contentType string
	encode      func(*sheet) []byte
}

func formatFor(name string) (sheetFormat, error) {
	switch strings.ToLower(path.Ext(strings.TrimSpace(name))) {
	case ".csv":
		return sheetFormat{"text/csv; charset=utf-8", (*sheet).csv}, nil
	case ".json":
		return sheetFormat{"application/json", (*sheet).json}, nil
	}
	return sheetFormat{}, tools.BadArguments(`save_as is a file name that ends in .csv or .json, such as "rows.csv"`)
}

var (
	// formula matches what a spreadsheet would run: https://owasp.org/www-community/attacks/CSV_Injection
	formula = regexp.MustCompile(`^\s*[=+\-@＝＋－＠]`)
	// amount matches the signed numbers and lone dashes that it would not.
	amount = regexp.MustCompile(`^[+-](\p{Sc}?\d[\d.,]*( \d{3}[\d.,]*)*( ?[%\p{Sc}])?)?$`)
	// innerFormula matches one that begins a cell of its own for a spreadsheet that parts cells at semicolons or tabs.
	innerFormula = regexp.MustCompile(`([;\t\r\n])([ "]*(?:=|[+\-@][\w.+\-]*[(|]))`)
)

// asText gives each formula in a cell the apostrophe that marks it as text.
func asText(cell string) string {
	if formula.MatchString(cell) && !amount.MatchString(cell) {
		cell = "'" + cell
	}
	return innerFormula.ReplaceAllString(cell, "$1'$2")
}

// csv writes a header and the rows.
func (s *sheet) csv() []byte {
	rows := [][]string{s.columns}
	for _, row := range s.rows {
		rows = append(rows, s.padded(row))
	}
	return writeCSV(rows)
}

func writeCSV(rows [][]string) []byte {
	var file bytes.Buffer
	writer := csv.NewWriter(&file)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = asText(cell)
		}
		_ = writer.Write(cells) // writing to memory cannot fail
	}
	writer.Flush()
	return file.Bytes()
}

// json writes an array with an object for each row, whose members are in the order of the columns.
func (s *sheet) json() []byte {
	quote := func(text string) string {
		quoted, _ := json.Marshal(text) // any string can be encoded
		return string(quoted)
	}
	objects := make([]string, len(s.rows))
	for i, row := range s.rows {
		members := s.padded(row)
		for j, cell := range members {
			members[j] = quote(s.columns[j]) + ": " + quote(cell)
		}
		objects[i] = "  {" + strings.Join(members, ", ") + "}"
	}
	return []byte("[\n" + strings.Join(objects, ",\n") + "\n]\n")
}
