// Package jobs holds tasks of eight or more turns on the demo shop and on DokuWiki, each with a scripted model
// that reads its values from the task and its answer from the page. Tests and benchmarks of routines share them.
package jobs

import (
	"regexp"
	"strings"

	"porthole/agent/model/modeltest"
	"porthole/e2e/apps"
	"porthole/operator/demo"
)

// The templates of the tasks. Each types the secret PASSWORD.
const (
	BuyItem     = "Search for {{item}} and buy it. " + delivery
	BuyCheapest = "Search for {{item}} and buy the cheapest that is in stock, if it costs under 50 EUR. " + delivery
	delivery    = "Sign in as " + demo.Email + " with {{PASSWORD}}, and send it to {{street}}; {{city}}; {{country}}. Tell me the order number."

	EditWiki = "Log in as " + apps.WikiUser + " with {{PASSWORD}}. Search for [{{page}}] and create that page, to say [{{text}}], with the summary [{{summary}}]. " +
		"Save it, open Old revisions, and tell me the summary that it shows."
)

var (
	order   = regexp.MustCompile(`Search for (.+?) and buy(?s:.*)send it to (.+?); (.+?); (.+?)\.`)
	edit    = regexp.MustCompile(`for \[(.+?)\].*say \[(.+?)\], with the summary \[(.+?)\]`)
	tooDear = regexp.MustCompile(`\b([5-9]\d|\d{3,})\.\d\d EUR`)
)

// Buyer does BuyItem and BuyCheapest.
func Buyer(turn modeltest.Turn) modeltest.Answer {
	wanted := order.FindStringSubmatch(turn.Task())
	click, fill := verbs(turn)
	switch {
	case turn.Sees("Orders are paused"):
		return giveUp("The shop takes no orders today.")
	case turn.Sees(`heading "Good things`):
		return fill(`searchbox "Search the shop"`, wanted[1]).And(click(`button "Search"`))
	case turn.Sees(`heading "Results for`) && !strings.Contains(turn.Task(), "cheapest"):
		return click(`link "` + wanted[1] + `"`)
	case turn.Sees(`link "Go to cart"`):
		return click(`link "Go to cart"`)
	case turn.Sees(`button "Add to`) && strings.Contains(turn.Task(), "under 50") && tooDear.MatchString(turn.Page()):
		return giveUp("It costs too much.")
	case turn.Sees(`button "Add to basket"`):
		return click(`button "Add to basket"`)
	case turn.Sees(`heading "Checkout"`):
		return fill(`textbox "Street"`, wanted[2]).And(fill(`textbox "City"`, wanted[3]),
			modeltest.Select(turn.Ref(`combobox "Country"`), wanted[4]), modeltest.Click(lastButton(turn)))
	}
	return demo.StandIn(turn)
}

// lastButton is the one that ends the checkout's form, whatever it is called and whatever stands before it.
func lastButton(turn modeltest.Turn) string {
	buttons := regexp.MustCompile(`button "[^"]*" (@e\d+)`).FindAllStringSubmatch(turn.Page(), -1)
	return buttons[len(buttons)-1][1]
}

// Editor does EditWiki.
func Editor(turn modeltest.Turn) modeltest.Answer {
	wanted := edit.FindStringSubmatch(turn.Task())
	page, text, summary := wanted[1], wanted[2], wanted[3]
	click, fill := verbs(turn)
	switch {
	case turn.Sees(`heading "Old Revisions"`):
		return modeltest.Finish(turn.Line(summary))
	case turn.Sees(`textbox "Username"`):
		return fill(`textbox "Username"`, apps.WikiUser).And(fill(`textbox "Password"`, "{{PASSWORD}}"), click(`button "Log In"`))
	case turn.Sees(`link "Log In"`):
		return click(`link "Log In"`)
	case turn.Sees(`value="` + summary):
		return click(`button "Save"`)
	case turn.Sees(`value="` + text):
		return fill(`textbox "Edit summary"`, summary)
	case turn.Sees(`textbox "Edit summary"`):
		return fill(`textbox ""`, text)
	case turn.Sees(text):
		return click(`link "Old revisions`)
	case strings.Contains(turn.URL(), "do=search"):
		return click(`link ":` + page)
	default:
		return fill(`textbox "[F]"`, page).And(modeltest.Call("browser-interact", modeltest.Args{"action": "press", "value": "Enter"}))
	}
}

func verbs(turn modeltest.Turn) (click func(control string) modeltest.Answer, fill func(control, value string) modeltest.Answer) {
	return func(control string) modeltest.Answer { return modeltest.Click(turn.Ref(control)) },
		func(control, value string) modeltest.Answer { return modeltest.Fill(turn.Ref(control), value) }
}

func giveUp(why string) modeltest.Answer {
	return modeltest.Call("finish", modeltest.Args{"answer": why, "success": false})
}
