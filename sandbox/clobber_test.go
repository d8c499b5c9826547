package sandbox_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
)

// A named field hides the member of that name on its form, a named image on the document, and an id on the window.
func TestNamesThatHideTheDOMsOwnMembersChangeNothing(t *testing.T) {
	t.Parallel()
	const page = `<h1>Order</h1><form style="height: 150px; overflow: auto"><p>Total: 5 <label>Name <input></label>
		<button type=button onclick="this.textContent = 'Sent'">Send</button><p style="height: 300px">Terms</form>`
	const clobber = `<script>{
		const names = (object) => object ? [...Object.getOwnPropertyNames(object), ...names(Object.getPrototypeOf(object))] : [];
		const [form] = document.forms, body = document.body, tags = (object, tag) => names(object).map(tag).join("");
		const fields = tags(form, (name) => "<input type=hidden name=" + name + ">");
		const images = tags(document, (name) => "<img hidden name=" + name + ">") + "<i id=porthole></i>";
		form.insertAdjacentHTML("beforeend", fields);
		body.insertAdjacentHTML("beforeend", images);
	}</script>`
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/plain": page, "/clobbered": page + clobber})
	browser := sandboxtest.Browser(t, patient)
	seen := func(path string) string {
		tab := sandboxtest.Load(t, browser, site.URL+path)
		before := wholeView(t, tab)
		button, err := tab.Resolve(t.Context(), "form button")
		require.NoError(t, err)
		_, err = tab.Settle(t.Context(), func(ctx context.Context) error {
			_, err := tab.Click(ctx, sandbox.Spot{Element: button}, sandbox.Gesture{})
			return err
		})
		require.NoError(t, err)
		return varying.ReplaceAllString(before+around(t, button)+wholeView(t, tab), "$1$2")
	}
	plain := seen("/plain")
	require.Contains(t, plain, `button "Sent"`)
	assert.Equal(t, plain, seen("/clobbered"))
}
