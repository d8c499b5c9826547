package main

import (
	"encoding/xml"
	"errors"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLeadIsOverTheBestPeerThatFinished(t *testing.T) {
	us, fast, slow := &contestant{title: "Us"}, &contestant{title: "Fast", side: peer}, &contestant{title: "Slow", side: peer}
	bare := &contestant{title: "Bare", side: floor}
	click, table, rate := row{label: "Click"}, row{label: "Table"}, row{label: "Rate", moreIsBetter: true}

	var r results
	for _, ms := range []float64{90, 30, 40} {
		r.add(click, us, ms)
	}
	r.add(click, bare, 3.25)
	r.add(click, slow, 400)
	r.add(click, fast, 100)
	r.add(table, us, 100)
	r.add(table, slow, 900)
	r.add(table, fast, 50)
	r.fail(table, fast, errors.New("the view\nis stale"))
	r.add(rate, us, 60)
	r.add(rate, fast, 120)
	r.add(rate, slow, 30)
	r.own("Idle", 21)

	assert.Equal(t, `
|  | Us | Fast | Slow | Bare |
| --- | --- | --- | --- | --- |
| Click | 40 (30–90) **2.5×** | 100 | 400 | 3.2 |
| Table | 100 **9.0×** | failed | 900 |  |
| Rate | 60 **0.5×** | 120 | 30 |  |

- Fast, Table: the view is stale

| Alone | Porthole |
| --- | --- |
| Idle | 21 |
`, r.markdown())
}

func TestKeptResultsAreReportedWithNewerOnes(t *testing.T) {
	us, them := &contestant{title: charted}, &contestant{title: "A & B", side: peer}
	click, form := row{label: "Click, ms"}, row{label: "<Form>, ms"}
	var first, second results
	first.add(click, us, 10)
	first.add(click, them, 20)
	first.add(form, us, 10)
	first.add(form, them, 30)
	second.add(click, us, 5)

	path := filepath.Join(t.TempDir(), "results.json")
	require.NoError(t, first.write(path))
	all, err := readResults(path)
	require.NoError(t, err)
	all.merge(second)
	assert.Contains(t, all.markdown(), "| Click, ms | 5.0 |  |\n| <Form>, ms | 10.0 **3.0×** | 30 |\n", "no lead over another run's figure")

	var chart struct {
		Texts []string `xml:"g>text"`
	}
	require.NoError(t, xml.Unmarshal(all.chart(), &chart))
	assert.Equal(t, []string{"<Form>, ms", "3.0×", "A & B"}, chart.Texts)
}
