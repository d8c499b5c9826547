package demo_test

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/operator/demo"
	"porthole/operator/operatortest"
	"porthole/stream"
)

func start(t *testing.T) *demo.Demo {
	t.Helper()
	t.Parallel()
	d, err := demo.Start(0)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	return d
}

func TestTheStandInReadsItsChoiceAndItsAnswerOffThePage(t *testing.T) {
	d := start(t)
	d.Products = []demo.Product{
		{Name: "Dear lantern", Price: 12000},
		{Name: "Gone lantern", Price: 100, SoldOut: true},
		{Name: "Odd lantern", Price: 7107},
		{Name: "Cheap mug", Price: 50},
	}
	service := operatortest.Start(t)
	task, err := d.Request()
	require.NoError(t, err)
	task.EnableRecording = new(false)
	run, err := service.Client.Start(t.Context(), task)
	require.NoError(t, err)
	var last stream.Event
	for last, err = range service.Client.Follow(t.Context(), run.ID) {
		require.NoError(t, err)
		assert.Empty(t, last.Errors)
	}

	require.True(t, last.Success, last.FinalResult)
	require.Len(t, d.Orders(), 1)
	order := d.Orders()[0]
	assert.Equal(t, demo.Order{Number: order.Number, Items: demo.Cart{d.Products[2]}, Street: "Havnegata 12", City: "Bergen", Country: "Norway"}, order)
	assert.Contains(t, last.FinalResult, order.Number)
	assert.Contains(t, last.FinalResult, "75.97 EUR")
}

func TestTheShopTakesOnlyAWholeOrderAndTakesItOnce(t *testing.T) {
	d := start(t)
	jar, _ := cookiejar.New(nil)
	post := func(path string, form url.Values) string {
		response, err := (&http.Client{Jar: jar}).PostForm(d.URL()+path, form)
		require.NoError(t, err)
		defer response.Body.Close()
		page, err := io.ReadAll(response.Body)
		require.NoError(t, err)
		return string(page)
	}
	address := url.Values{"street": {"<b>1</b>"}, "city": {"Bergen"}, "country": {"Norway"}}

	assert.Contains(t, post("cart/pocket-lantern", nil), "not in stock")
	post("cart/enamel-mug", nil)
	assert.Contains(t, post("checkout", address), "<h1>Sign in")
	assert.Contains(t, post("login", url.Values{"email": {demo.Email}, "password": {"wrong"}}), "do not match")
	assert.Contains(t, post("login", url.Values{"email": {demo.Email}, "password": {demo.Password}}), "<h1>Checkout")
	assert.Contains(t, post("checkout", url.Values{"city": {"Bergen"}}), "the whole address")
	assert.Empty(t, d.Orders())

	assert.Contains(t, post("checkout", address), "&lt;b&gt;1")
	assert.Contains(t, post("checkout", address), "It is empty")
	require.Len(t, d.Orders(), 1)
	assert.Equal(t, "16.90 EUR", d.Orders()[0].Items.Total().String())
}
