package main

import (
	"bytes"
	_ "embed"
	"html/template"
	"math"
)

// charted is the column whose lead is drawn.
const charted = "Porthole"

var (
	//go:embed chart.svg
	chartSource   string
	chartTemplate = template.Must(template.New("").Parse(chartSource))
)

// chart draws a bar for each line that has a peer: from level to Porthole's lead, on a scale of doublings.
func (r *results) chart() []byte {
	const left, right, top, pitch = 420.0, 760.0, 84, 26 // of the plot, in chart.svg's units
	type mark struct {
		Label, Peer string
		Times       float64
		X, End      float64
		Y           int
	}
	var bars, ticks []mark
	least, most := 0.5, 4.0
	for _, l := range r.Lines {
		if times, over := l.lead(charted); over != "" {
			bars = append(bars, mark{Label: l.Label, Peer: over, Times: times, Y: top + pitch*len(bars)})
			least, most = min(least, times), max(most, times)
		}
	}
	x := func(times float64) float64 {
		return math.Round(left + (right-left)*math.Log(times/least)/math.Log(most/least))
	}
	for i, bar := range bars {
		bars[i].X, bars[i].End = x(1), x(bar.Times)
	}
	for _, times := range []float64{0.2, 0.5, 1, 2, 5, 10, 20, 50, 100} {
		if least <= times && times <= most {
			ticks = append(ticks, mark{Times: times, X: x(times)})
		}
	}
	var drawn bytes.Buffer
	_ = chartTemplate.Execute(&drawn, map[string]any{"Bars": bars, "Ticks": ticks, "Height": top + pitch*len(bars)}) // a test runs it
	return drawn.Bytes()
}
