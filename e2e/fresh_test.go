//go:build e2e

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	chains = flag.Int("chains", 90, "how many chains of causes the freshness test tries")
	loaded = flag.Bool("loaded", false, "keep every core busy during the freshness test")
)

func TestTheViewIsFreshAfterEveryChainOfCauses(t *testing.T) {
	d := widget(t, "causes")
	if *loaded {
		for range runtime.NumCPU() {
			go func() {
				for t.Context().Err() == nil { //nolint:revive // the loop is the work
				}
			}()
		}
	}
	var causes []string
	require.NoError(t, json.Unmarshal([]byte(d.Eval("JSON.stringify(causes)")), &causes))

	type link struct {
		Cause string `json:"cause"`
		N     int    `json:"n"` // varies its length
	}
	random, fresh := rand.New(rand.NewPCG(1, 2)), 0
	for i := range *chains {
		chain := []link{{causes[i%len(causes)], random.IntN(40)}}
		for range min(i/len(causes), random.IntN(4)) {
			chain = append(chain, link{causes[random.IntN(len(causes))], random.IntN(40)})
		}
		result := fmt.Sprintf("Chain %d has ended.", i)
		plan, _ := json.Marshal(map[string]any{"chain": chain, "result": result})
		d.Eval(fmt.Sprintf("plan = %s", plan))

		d.Do("browser-interact", d.args("click", `button "Go"`, nil))

		if assert.True(t, strings.Contains(d.Page(), result), "stale after %v", chain) {
			fresh++
		} else {
			d.Open(widgets.URL + "/causes")
		}
	}
	t.Logf("%d fresh views of %d", fresh, *chains)
}
