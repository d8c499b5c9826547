package operator_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/stream"
)

// aguiOutcome is what testdata/agui.js prints.
type aguiOutcome struct {
	Result    stream.Event
	Error     string
	Questions []string
	State     map[string]string
	Messages  []struct {
		Role, Content string
		ToolCalls     []struct{ Function struct{ Name string } }
	}
}

func TestTheAGUIClientRunsATaskAndAnswersItsQuestion(t *testing.T) {
	t.Parallel()
	shop, service := newShop(t), serve(t, shopper)
	var got aguiOutcome
	node(t, &got, "agui.js", service.URL+"/operator/agui", shop.task(), `{"approveBefore": "order"}`)

	assert.Equal(t, []string{"Zoë"}, shop.ordered())
	require.Len(t, got.Questions, 1)
	assert.Contains(t, got.Questions[0], "Order")
	assert.Equal(t, "thread-1", got.Result.ThreadID)
	assert.Equal(t, "Well done: order 7001", got.Result.FinalResult)
	assert.Equal(t, got.Result.FinalResult, last(got.Messages).Content)
	assert.Equal(t, "Ordering.", got.Messages[1].Content)
	assert.Equal(t, "browser-interact", got.Messages[1].ToolCalls[0].Function.Name)
	assert.Equal(t, shop.URL+"/order", got.State["url"])
	assert.Equal(t, http.StatusOK, send(t, "GET", got.State["screenshot"], "").status)
}

func TestTheAGUIClientHearsOfAFailure(t *testing.T) {
	t.Parallel()
	service := serve(t, modeltest.Sequence(modeltest.Fail(http.StatusUnauthorized, "That key is wrong.")))
	var got aguiOutcome
	node(t, &got, "agui.js", service.URL+"/operator/agui", "Think", `{"another": "library's", "porthole": {"enable_recording": false}}`)
	assert.Contains(t, got.Error, "That key is wrong.")
}
