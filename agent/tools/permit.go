package tools

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"porthole/sandbox"
	"porthole/stream"
)

// Intent is a write that is about to be made.
type Intent struct {
	stream.Write
	// Controls names the element and whatever else the call would work: the button that submits its form, the option
	// that it chooses, the address that it sends to.
	Controls []string
}

// Permit clears one write, to an element or else to the current frame, and stores its intent.
// The gate calls it before a tool that writes; a tool that makes further writes calls it before each.
func (c *Call) Permit(ctx context.Context, element *sandbox.Element, action string) error {
	args, _ := c.args.(addressed)
	return c.permit(ctx, write{element, args, action})
}

// PermitAt is Permit for a write to each of the addresses' hosts, which is cleared once.
func (c *Call) PermitAt(ctx context.Context, addresses ...string) error {
	cleared := map[string]bool{}
	for _, address := range addresses {
		if host := HostOf(address); !cleared[host] {
			cleared[host] = true
			if err := c.permit(ctx, write{to: writeTo(address), action: describe(c.tool.Name, c.given) + " at " + host}); err != nil {
				return err
			}
		}
	}
	return nil
}

type writeTo string

func (w writeTo) Destination(context.Context, *Call) (string, error) { return string(w), nil }

// Intended returns the call's latest write.
func (c *Call) Intended() stream.Write { return c.intended }

// A write is what Permit is asked for. Without to, it goes to its element's frame or the current one.
type write struct {
	element *sandbox.Element
	to      addressed
	action  string
}

func (c *Call) permit(ctx context.Context, w write) error {
	intent, err := c.intent(ctx, w)
	if err != nil {
		return err
	}
	config := c.Config()
	if config.Approve != nil {
		asked, err := config.Approve(ctx, intent)
		if err != nil {
			return &Error{Code: CodeNotApproved, Message: err.Error()}
		}
		if asked && !c.stillHolds(ctx, intent, w) {
			return &Error{Code: CodeNotApproved, Message: "the page changed while the approval was pending, so it is void and nothing was done"}
		}
	}
	if config.Intend != nil {
		if err := config.Intend(ctx, intent.Write); err != nil {
			return err
		}
	}
	c.wrote, c.intended = true, intent.Write
	return nil
}

func (c *Call) intent(ctx context.Context, w write) (Intent, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Intent{}, err
	}
	intent := Intent{Write: stream.Write{Tool: c.tool.Name, Arguments: c.arguments, Description: w.action, URL: tab.URL()}}
	address := FrameAddress(tab.Frame())
	if element := w.element; element != nil {
		address, intent.Form, intent.Controls = element.FrameURL, element.Form, []string{element.Name}
		if HostOf(address) == "" {
			address = FrameAddress(element.Frame)
		}
		intent.Description += " on " + element.String()
		if args, ok := c.args.(operating); ok {
			intent.Controls = append(intent.Controls, args.Controls(element)...)
		}
	}
	if w.to != nil {
		if address, err = w.to.Destination(ctx, c); err != nil {
			return Intent{}, err
		}
		intent.Controls = append(intent.Controls, address)
	}
	intent.Host = cmp.Or(HostOf(address), address)
	return intent, nil
}

// FrameAddress returns a frame's address, or for one that its page wrote, such as about:srcdoc, that page's.
func FrameAddress(frame *sandbox.Frame) string {
	for HostOf(frame.URL()) == "" && frame.Parent() != nil {
		frame = frame.Parent()
	}
	return frame.URL()
}

// HostOf returns an address's host without its port, or "" if it has none.
func HostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

// stillHolds reports whether the write that was approved is the one that would now be made.
func (c *Call) stillHolds(ctx context.Context, approved Intent, w write) bool {
	var err error
	if w.element != nil {
		if w.element, err = c.Resolve(ctx, w.element.Ref); err != nil {
			return false
		}
	}
	now, err := c.intent(ctx, w)
	return err == nil && now.URL == approved.URL && now.Host == approved.Host &&
		slices.Equal(now.Form, approved.Form) && slices.Equal(now.Controls, approved.Controls)
}

// doubtfulWrite is a write whose request the site had not answered when its call ended.
type doubtfulWrite struct {
	stream.Write
	unanswered func() bool
}

// noteUnanswered follows a call's write until the site answers it.
func (c *Call) noteUnanswered() {
	browser := c.Current()
	if browser == nil {
		return
	}
	if unanswered := browser.TakeUnanswered(); unanswered != nil && c.wrote {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.doubtful = append(c.doubtful, doubtfulWrite{c.intended, unanswered})
	}
}

// TakeUnconfirmed returns the latest write since the last call whose request the site has never answered, or nil.
func (s *Session) TakeUnconfirmed() *stream.Write {
	s.mu.Lock()
	doubtful := s.doubtful
	s.doubtful = nil
	s.mu.Unlock()
	for _, write := range slices.Backward(doubtful) {
		if write.unanswered() {
			return &write.Write
		}
	}
	return nil
}
