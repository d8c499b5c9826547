package tools_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

// checkout opens a page whose payment form is in a frame of another site, and counts the payments.
func checkout(t *testing.T, configure func(*tools.Config)) (*toolstest.Session, *atomic.Int32) {
	var payments atomic.Int32
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<iframe src="{{other}}/form"></iframe>`,
		"/form": `<form method=post action=/pay><label>Amount <input id=amount name=amount value=5></label><button>Pay now</button></form>
			<script>onmessage = ({data}) => { amount.value = data; parent.postMessage(data, '*') }</script>`,
		"POST /pay": func(http.ResponseWriter, *http.Request) { payments.Add(1) },
	})
	s := toolstest.New(t, configure)
	s.Open(site.URL)
	return s, &payments
}

func TestAToolThatWasNotSelectedDoesNotRun(t *testing.T) {
	s, payments := checkout(t, toolstest.Selecting("browser-navigate"))
	assert.Contains(t, s.Fail("browser-interact", toolstest.Args{"action": "click", "target": s.Ref(`button "Pay now"`)}), "no tool")
	assert.Zero(t, payments.Load())
}

func TestAWriteIsApprovedAndStoredBeforeItIsMade(t *testing.T) {
	var intents []tools.Intent
	var refusal, storeFailure error
	s, payments := checkout(t, func(config *tools.Config) {
		config.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			intents = append(intents, intent)
			return true, refusal
		}
		config.Intend = func(context.Context, stream.Write) error { return storeFailure }
	})
	enter := toolstest.Args{"action": "press", "target": s.Ref(`textbox "Amount"`), "value": "Enter"}

	s.Do("browser-interact", toolstest.Args{"action": "hover", "target": s.Ref(`button "Pay now"`)})
	assert.Empty(t, intents, "hovering is not a write")

	refusal = errors.New("a person said no")
	assert.Contains(t, s.Fail("browser-interact", enter), "a person said no")
	refusal, storeFailure = nil, errors.New("the disk is full")
	assert.Contains(t, s.Fail("browser-interact", enter), "the disk is full")
	assert.Zero(t, payments.Load())

	storeFailure = nil
	s.Do("browser-interact", enter)
	assert.EqualValues(t, 1, payments.Load())
	assert.Equal(t, "localhost", intents[0].Host, "the host is that of the element's own frame")
	assert.Contains(t, intents[0].URL, "127.0.0.1")
	assert.Equal(t, []string{"Amount", "Pay now"}, intents[0].Controls)
	assert.Equal(t, []stream.Field{{Name: "Amount", Value: "5"}}, intents[0].Form)
}

func TestACallIsApprovedAndReportedUnderItsDeclaredNames(t *testing.T) {
	var described string
	s, payments := checkout(t, func(config *tools.Config) {
		config.Approve = func(_ context.Context, intent tools.Intent) (bool, error) {
			described = intent.Description
			return false, nil
		}
	})
	result, err := s.Try("browser-interact", toolstest.Args{"Action": "press_key", "selector": "#amount", "key": "Enter"})
	require.NoError(t, err)
	assert.EqualValues(t, 1, payments.Load())
	assert.Contains(t, described, `press #amount "Enter"`)
	assert.Equal(t, toolstest.Args{"action": "press", "target": "#amount", "value": "Enter"}, result.Arguments)
	assert.Equal(t, http.MethodPost, result.Effects.Requests[0].Method)
}

func TestAnApprovalIsVoidIfItsFormChanged(t *testing.T) {
	var s *toolstest.Session
	s, payments := checkout(t, func(config *tools.Config) {
		config.Approve = func(ctx context.Context, _ tools.Intent) (bool, error) {
			tab, err := s.Tab(ctx)
			require.NoError(t, err)
			sandboxtest.Eval[any](t, tab, `new Promise(changed => { onmessage = () => changed(); frames[0].postMessage('5000', '*') })`)
			return true, nil
		}
	})
	assert.Contains(t, s.Fail("browser-interact", toolstest.Args{"action": "click", "target": s.Ref(`button "Pay now"`)}), "void")
	assert.Zero(t, payments.Load())
}
