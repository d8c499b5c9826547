package main

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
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

	assert.Equal(t, `|  | Us | Fast | Slow | Bare |
| --- | --- | --- | --- | --- |
| Click | 40 (30–90) **2.5×** | 100 | 400 | 3.2 |
| Table | 100 **9.0×** | failed | 900 |  |
| Rate | 60 **0.5×** | 120 | 30 |  |

- Fast, Table: the view is stale

|  | Porthole |
| --- | --- |
| Idle | 21 |
`, r.markdown())
}
