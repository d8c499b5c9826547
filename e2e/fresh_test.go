//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	chains = flag.Int("chains", 90, "how many chains of causes the freshness test tries")
	loaded = flag.Bool("loaded", false, "keep every core busy during the freshness test")
)

type link struct {
	Cause string `json:"cause"`
	N     int    `json:"n"` // varies its length
}

func TestTheViewIsFreshAfterEveryChainOfCauses(t *testing.T) {
	d := widget(t, "causes")
	var causes []string
	require.NoError(t, json.Unmarshal([]byte(d.Eval("JSON.stringify(causes)")), &causes))

	random, all := rand.New(rand.NewPCG(1, 2)), make([][]link, *chains)
	for i := range all {
		all[i] = []link{{causes[i%len(causes)], random.IntN(40)}}
		for range min(i/len(causes), random.IntN(4)) {
			all[i] = append(all[i], link{causes[random.IntN(len(causes))], random.IntN(40)})
		}
	}
	d.expectFresh(all)
}

// On a busy machine, Chromium now and then orders these against a look at the page in a way that hides them.
func TestTheViewIsFreshAfterCausesThatRaceALook(t *testing.T) {
	widget(t, "causes").expectFresh(slices.Repeat([][]link{
		{{"vueTransition", 1}, {"idle", 0}},
		{{"idle", 0}, {"interval", 39}},
		{{"animation", 0}, {"timer", 39}},
		{{"keyframes", 0}, {"timer", 39}},
		{{"xhr", 0}, {"xhr", 0}, {"xhr", 39}},
	}, *chains/10))
}

// expectFresh has a click set off each chain, and checks that the next view shows its end.
func (d driver) expectFresh(chains [][]link) {
	if *loaded {
		for range runtime.NumCPU() {
			go func() {
				for d.t.Context().Err() == nil { //nolint:revive // the loop is the work
				}
			}()
		}
	}
	fresh := 0
	for i, chain := range chains {
		result := fmt.Sprintf("Chain %d has ended.", i)
		plan, _ := json.Marshal(map[string]any{"chain": chain, "result": result})
		d.Eval(fmt.Sprintf("plan = %s", plan))

		d.Do("browser-interact", d.args("click", `button "Go"`, nil))

		if assert.True(d.t, strings.Contains(d.Page(), result), "stale after %v", chain) {
			fresh++
		} else {
			d.Open(widgets.URL + "/causes")
		}
	}
	d.t.Logf("%d fresh views of %d", fresh, len(chains))
}
