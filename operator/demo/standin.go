package demo

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"porthole/agent/model/modeltest"
)

var (
	linkPattern   = regexp.MustCompile(`link "([^"]+)" (@e\d+)`)
	pricePattern  = regexp.MustCompile(`(\d+)\.(\d\d) EUR`)
	numberPattern = regexp.MustCompile(`HP-\w+`)
	totalPattern  = regexp.MustCompile(`Total\D+(\d+\.\d\d EUR)`)
)

// StandIn does the Task as a model might. It knows the way through the shop, but no product, price or order:
// those it reads from the pages that it is shown.
func StandIn(turn modeltest.Turn) modeltest.Answer {
	click := func(control string) modeltest.Answer { return modeltest.Click(turn.Ref(control)) }
	fill := func(control, value string) modeltest.Answer { return modeltest.Fill(turn.Ref(control), value) }
	switch {
	case turn.Sees(`heading "Good things`):
		return modeltest.Say("I am a scripted stand-in for a model; the browser and all else are real. I'll search for lanterns.").
			And(fill(`searchbox "Search the shop"`, "lantern"), click(`button "Search"`))
	case turn.Sees(`heading "Results for`):
		return pickCheapest(turn.Page())
	case turn.Sees(`link "Go to cart"`):
		return modeltest.Say("It is in the cart.").And(click(`link "Go to cart"`))
	case turn.Sees(`button "Add to cart"`):
		return modeltest.Say("This is the one.").And(click(`button "Add to cart"`))
	case turn.Sees(`link "Check out"`):
		return modeltest.Say("The cart holds the lantern and nothing else.").And(click(`link "Check out"`))
	case turn.Sees(`button "Sign in"`) && !turn.Sees("do not match"):
		return modeltest.Say("The shop wants me to sign in. I type the secret's name, and never see its value.").
			And(fill(`textbox "Email"`, Email), fill(`textbox "Password"`, "{{PASSWORD}}"), click(`button "Sign in"`))
	case turn.Sees(`button "Place order"`) && !turn.Sees("We need"):
		return modeltest.Say("Now the address, and then the order.").And(fill(`textbox "Street"`, street), fill(`textbox "City"`, city),
			modeltest.Select(turn.Ref(`combobox "Country"`), country), click(`button "Place order"`))
	}
	number, total := numberPattern.FindString(turn.Page()), totalPattern.FindStringSubmatch(turn.Page())
	if number == "" || total == nil {
		return giveUp("I am only a script, and do not know what to do with this: " + turn.Heard())
	}
	return modeltest.Say("The receipt has the number and the total.").
		And(modeltest.Finish(fmt.Sprintf("The lantern is ordered. The order number is %s, and the total is %s with shipping.", number, total[1])))
}

// pickCheapest opens the cheapest result that is in stock.
func pickCheapest(page string) modeltest.Answer {
	type offer struct {
		name, ref string
		price     Cents
	}
	var offers []offer
	// What stands between one link and the next is about the first.
	about := linkPattern.Split(page, -1)[1:]
	for i, link := range linkPattern.FindAllStringSubmatch(page, -1) {
		if price := pricePattern.FindStringSubmatch(about[i]); price != nil && strings.Contains(about[i], "In stock") {
			cents, _ := strconv.Atoi(price[1] + price[2]) // they are digits
			offers = append(offers, offer{link[1], link[2], Cents(cents)})
		}
	}
	if len(offers) == 0 {
		return giveUp("No lantern is in stock, so I bought nothing.")
	}
	best := slices.MinFunc(offers, func(a, b offer) int { return int(a.price - b.price) })
	return modeltest.Say(fmt.Sprintf("Of the %d in stock, the %s is the cheapest, at %s.", len(offers), best.name, best.price)).And(modeltest.Click(best.ref))
}

func giveUp(why string) modeltest.Answer {
	return modeltest.Call("finish", modeltest.Args{"answer": why, "success": false})
}
