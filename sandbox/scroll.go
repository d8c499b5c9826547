package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/input"
)

const (
	// allTheWay is more screens than any page has.
	allTheWay = 10_000
	// wheelScreen is the turn of the wheel that stands for a screen, and maxWheel the most of one turn, in pixels.
	wheelScreen, maxWheel = 400, 4000
)

// A move is the Move of script/act/scroll.js.
type move struct {
	Axis    string  `json:"axis"`
	Pixels  float64 `json:"pixels"`
	Screens float64 `json:"screens"`
}

var (
	directions = map[string]move{
		"down": {"y", 0, 1}, "up": {"y", 0, -1}, "right": {"x", 0, 1}, "left": {"x", 0, -1},
		"bottom": {"y", 0, allTheWay}, "end": {"y", 0, allTheWay}, "top": {"y", 0, -allTheWay}, "start": {"y", 0, -allTheWay},
	}
	directionWord = regexp.MustCompile(`bottom|top|end|start|down|up|left|right`)
	amountWord    = regexp.MustCompile(`(-?\d{1,9}(?:\.\d+)?)\s*(px|pixel)?`)
)

// parseMove reads a direction with an amount, or either alone. A small number counts screens, and a large one pixels.
func parseMove(words string) (move, error) {
	const mostScreens = 20
	words = strings.ToLower(words)
	direction, amount := directionWord.FindString(words), amountWord.FindStringSubmatch(words)
	if direction == "" && amount == nil && strings.TrimSpace(words) != "" {
		return move{}, errors.New(`scroll takes up, down, left, right, top or bottom, and perhaps pixels, as in "down 300"`)
	}
	m := directions[cmp.Or(direction, "down")]
	if amount != nil && math.Abs(m.Screens) == 1 {
		number, _ := strconv.ParseFloat(amount[1], 64) // the pattern admits only numbers
		if direction != "" {
			number = math.Abs(number)
		}
		if m.Screens *= number; amount[2] != "" || math.Abs(number) > mostScreens {
			m.Pixels, m.Screens = m.Screens, 0
		}
	}
	return m, nil
}

func (m move) direction() string {
	backward := m.Pixels+m.Screens < 0
	return map[string]map[bool]string{"x": {true: "left", false: "right"}, "y": {true: "up", false: "down"}}[m.Axis][backward]
}

// Scroll moves the panel at a spot, or with no spot whatever fills the screen, as words such as "down" or "up 300" say.
// An element with no words is brought into view.
func (t *Tab) Scroll(ctx context.Context, spot *Spot, words string) (Account, error) {
	m, err := parseMove(words)
	if err != nil {
		return Account{}, err
	}
	return t.perform(func(a *act) (said string, err error) {
		frame := t.Frame()
		if spot != nil {
			frame = spot.frame(t)
		}
		var result scrolled
		err = a.settle(ctx, frame, func(ctx context.Context) (err error) {
			switch {
			case spot == nil:
				err = frame.Run(ctx, "scrollPage", &result, m)
			case spot.Element != nil:
				if strings.TrimSpace(words) == "" {
					m.Axis = ""
				}
				err = spot.Element.Run(ctx, "scrollAround", &result, m)
			}
			switch {
			case err != nil:
				return err
			case result.Scroller == "hidden":
				return aimed{Obstacle: "hidden"}.refusal(spot.Element)
			case result.Scroller == "":
				said = fmt.Sprintf("Turned the wheel %s.", m.direction())
				err = t.wheel(ctx, spot, m)
			default:
				a.proved()
				said = result.sentence(spot, m)
			}
			if err != nil {
				return err
			}
			return frame.painted(ctx) // when the page hears of it
		})
		if err == nil && result.Moved > 0 && result.Left == 0 { // at its end, a feed loads more
			err = frame.Run(ctx, "leftToScroll", &result.Left)
			said = result.sentence(spot, m)
		}
		return said, err
	})
}

type scrolled struct {
	Scroller string `json:"scroller"`
	Moved    int    `json:"moved"`
	Left     int    `json:"left"`
}

func (s scrolled) sentence(spot *Spot, m move) string {
	switch {
	case m.Axis == "":
		return fmt.Sprintf("%s is in view.", spot)
	case s.Moved == 0:
		return fmt.Sprintf("Nothing moved: the %s goes no further %s.", s.Scroller, m.direction())
	case s.Left == 0:
		return fmt.Sprintf("Scrolled the %s %s %d px, to the end.", s.Scroller, m.direction(), s.Moved)
	}
	return fmt.Sprintf("Scrolled the %s %s %d px; there are %d more.", s.Scroller, m.direction(), s.Moved, s.Left)
}

// wheel turns the wheel over a spot or the middle of the screen, for what scrolls by its own means or in a frame.
func (t *Tab) wheel(ctx context.Context, spot *Spot, m move) (err error) {
	var at Point
	if spot != nil {
		at, err = spot.aim(ctx, needs{})
	} else {
		err = t.main.Run(ctx, "screenMiddle", &at)
	}
	if err != nil {
		return err
	}
	delta := Point{Y: max(min(m.Pixels+m.Screens*wheelScreen, maxWheel), -maxWheel)}
	if m.Axis == "x" {
		delta = Point{X: delta.Y}
	}
	// Chromium learns where a page listens for the wheel when it draws it, and tells the page in the frame after.
	if err := t.main.painted(ctx); err != nil {
		return err
	}
	if err := t.main.input(ctx, moveTo(at, false), wheelTurn(at, delta)); err != nil {
		return err
	}
	return t.main.painted(ctx)
}

func wheelTurn(at, delta Point) command {
	// The command's own type would leave out the distance that is zero, and Chromium wants both.
	return command{input.CommandDispatchMouseEvent, map[string]any{
		"type": input.DispatchMouseEventTypeMouseWheel, "x": at.X, "y": at.Y, "deltaX": delta.X, "deltaY": delta.Y,
	}}
}
