package sandbox

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/cdp"
)

// address is where an element lives: the page script numbers elements within each document.
type address struct {
	frame    *Frame
	document string
	id       int
}

// refTable gives out a browser's references. They count up from 1, so none is ever used twice. Its zero value is ready.
type refTable struct {
	mu        sync.Mutex
	addresses []address // that of @e1 first
	numbers   map[address]int
	framed    map[address]cdp.FrameID // the frames of the iframe elements that have been asked about
}

var refPattern = regexp.MustCompile(`^\[?(?:ref=)?@?[eE](\d{1,9})\]?$`)

// IsRef reports whether a target is a reference, and so not a selector.
func IsRef(target string) bool { return refPattern.MatchString(strings.TrimSpace(target)) }

// ref returns an element's reference, such as "@e3".
func (r *refTable) ref(element address) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.numbers == nil {
		r.numbers = map[address]int{}
	}
	if r.numbers[element] == 0 {
		r.addresses = append(r.addresses, element)
		r.numbers[element] = len(r.addresses)
	}
	return "@e" + strconv.Itoa(r.numbers[element])
}

// lookUp returns the address that a reference's number stands for.
func (r *refTable) lookUp(number int) (element address, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if number < 1 || number > len(r.addresses) {
		return address{}, false
	}
	return r.addresses[number-1], true
}

func (r *refTable) frameIn(iframe address) cdp.FrameID {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.framed[iframe]
}

func (r *refTable) setFrameIn(iframe address, frame cdp.FrameID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.framed == nil {
		r.framed = map[address]cdp.FrameID{}
	}
	r.framed[iframe] = frame
}
