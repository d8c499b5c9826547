package sandbox_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/sandbox"
	"porthole/sandbox/sandboxtest"
	"porthole/stream"
)

func TestResolve(t *testing.T) {
	t.Parallel()
	open := opener(t, sandbox.Options{}, sandboxtest.Pages{"/inner": `<body style="margin:0"><input id=framed aria-label=Card>`})
	resolve := func(tab *sandbox.Tab, target string) *sandbox.Element {
		element, err := tab.Resolve(t.Context(), target)
		require.NoError(t, err)
		return element
	}
	refusal := func(tab *sandbox.Tab, target string) string {
		_, err := tab.Resolve(t.Context(), target)
		require.Error(t, err)
		return err.Error()
	}

	t.Run("a reference lasts as long as its element and no longer", func(t *testing.T) {
		tab := open(`<div><span id=s>Idle</span><button id=b>Play</button></div><div>Other <button>Stop</button></div>`)
		ref := refIn(t, wholeView(t, tab), `button "Play"`)
		sandboxtest.Eval[any](t, tab, `b.textContent = "Pause"; s.textContent = "Playing"; document.body.insertAdjacentHTML("afterbegin", "<a href=/x>New</a>")`)
		assert.Equal(t, `button "Pause" `+ref, resolve(tab, ref[1:]).String())
		assert.Equal(t, ref, refIn(t, wholeView(t, tab), `button "Pause"`))

		sandboxtest.Eval[any](t, tab, `b.outerHTML = b.outerHTML`)
		assert.Contains(t, refusal(tab, ref), "no longer on the page")
		second := refIn(t, wholeView(t, tab), `button "Pause"`)
		assert.NotEqual(t, ref, second)

		tab = open(`<a href=/x>New</a><button>Pause</button><button>Stop</button><button>More</button>`)
		assert.NotContains(t, wholeView(t, tab)+"\n", second+"\n")
		assert.Contains(t, refusal(tab, second), "no longer on the page")
		assert.Contains(t, refusal(tab, "@e9999"), "not a reference")
	})
	t.Run("a row that is reused for another item loses its references", func(t *testing.T) {
		tab := open(`<ul><li><b>Ann</b> <i>1</i> <button>Delete</button><li><b>Bob</b> <i>1</i> <button>Delete</button></ul>`)
		ref := refIn(t, wholeView(t, tab), `button "Delete"`)
		sandboxtest.Eval[any](t, tab, `for (const i of document.querySelectorAll("i")) i.textContent = 2`)
		assert.Equal(t, "Ann 2", around(t, resolve(tab, ref)))

		sandboxtest.Eval[any](t, tab, `document.querySelector("b").textContent = "Bob"; document.querySelector("li + li").remove()`)
		assert.Contains(t, refusal(tab, ref), "another item")
		assert.NotEqual(t, ref, refIn(t, wholeView(t, tab), `button "Delete"`))
	})
	t.Run("selectors reach frames and closed roots, and must be clear", func(t *testing.T) {
		tab := open(`<button hidden>Old</button><button>One</button><p>A <a href=/a>x</a><p>B <a href=/b>x</a></p><div id=h></div>
			<iframe src="{{other}}/inner" style="position:absolute;left:300px;top:200px;border:0"></iframe>
			<script>h.attachShadow({mode: "closed"}).innerHTML = "<textarea aria-label=Deep></textarea>"</script>`)
		assert.Equal(t, "One", resolve(tab, "button").Name)
		assert.Equal(t, "Deep", resolve(tab, "textarea").Name)
		assert.Regexp(t, `several elements.*link "x" @e\d+ near="A x", link "x" @e\d+ near="B x"`, refusal(tab, "a"))
		assert.Contains(t, refusal(tab, "text=Pay"), "nor a CSS selector")
		_, err := tab.Resolve(t.Context(), "#missing")
		require.ErrorIs(t, err, sandbox.ErrNoElement)

		framed := resolve(tab, "#framed")
		assert.Regexp(t, `^http://localhost:\d+/inner$`, framed.FrameURL)
		at, err := tab.At(t.Context(), 310, 210)
		require.NoError(t, err)
		assert.Equal(t, framed.Ref, at.Ref)
		_, err = framed.Focus(t.Context())
		require.NoError(t, err)
		focused, err := tab.Focused(t.Context())
		require.NoError(t, err)
		assert.Equal(t, framed.Ref, focused.Ref)
	})
	t.Run("a field knows its form", func(t *testing.T) {
		user := resolve(open(`<form><label>User <input id=u name=elements value=kim></label><input type=password aria-label=Password value=hunter2>
			<label><input type=checkbox> Remember</label><input type=hidden name=amount value=9><button type=button>Help</button><button>Log in</button></form>`), "#u")
		assert.Equal(t, "Log in", user.Submit)
		assert.Equal(t, []stream.Field{{Name: "User", Value: "kim"}, {Name: "Password", Value: "••••••••"}, {Name: "amount", Value: "9"}}, user.Form)
	})
}

func TestRolesAndNamesAgreeWithChromium(t *testing.T) {
	t.Parallel()
	tab := opener(t, sandbox.Options{}, nil)(`<style>.b::before{content:"Go "} .alt::after{content:"★" / " starred"} img,svg,[role]{min-width:9px;min-height:9px}</style>
		<a href=/a><img alt=Logo></a><a href=/a title=Home><img alt=""></a><a href=/a>Read <span hidden>no</span><b>on</b></a><a href=/a><div>Two</div><div>blocks</div></a>
		<a href=/a><svg width=9 height=9><title>Drawn</title></svg></a><a href=/a role=button>As button</a><a href=/a role=presentation>Still a link</a>
		<button class=b>on</button><button class=alt>Item</button><button aria-label=" Close ">×</button><button title=Tip></button><button title=Tip>Text</button>
		<button><i aria-hidden=true>x</i>Save</button><button style="text-transform:uppercase">loud</button><button style="text-transform:capitalize">it's two words</button>
		<button>a<br>b</button><button><span aria-label=Inner>x</span></button><button><img title=Titled></button>
		<span id=l1>First</span><span id=l2 hidden>Second <b>part</b></span><button id=me aria-labelledby="me l1 l2 none">Own</button>
		<label for=i1>One</label><input id=i1><label for=i1>More</label><label>Wraps <input type=email></label><input placeholder=Hint><input title=T placeholder=P>
		<label><input type=checkbox> Flash <input type=number value=3 aria-label=Times> times</label><label>Size <select><option>S</select></label>
		<input type=submit><input type=reset><input type=button value=Do><input type=image alt=Map><input type=search aria-label=Find><input type=range aria-label=Level>
		<label>Born <input type=date></label><label>Tint <input type=color></label><label>Upload <input type=file></label><input type=file><input type=password aria-label=Secret>
		<input list=d aria-label=Town><datalist id=d><option>Oslo</datalist><select multiple aria-label=Many><option>A</select><textarea aria-label=Story>text</textarea>
		<details><summary>More</summary></details><div role="unknown switch" aria-checked=false>Fallback</div><div role=textbox contenteditable aria-placeholder=Write></div>
		<div role=tablist><div role=tab>Tab</div></div><div role=listbox aria-label=Pick><div role=option>Opt</div></div><div role=menu><div role=menuitemcheckbox>Check</div></div>
		<ul role=tree><li role=treeitem aria-expanded=true>Parent<ul role=group><li role=treeitem>Child</ul></ul>
		<x-b role=button><template shadowrootmode=open>Pre <slot></slot></template>slotted</x-b><label for=lb>Labelled</label><button id=lb>Content</button>`)

	agreed, total, differences := sandboxtest.Agreement(t, tab)
	assert.Empty(t, differences)
	assert.Greater(t, total, 45)
	assert.Equal(t, total, agreed)
}

func around(t *testing.T, element *sandbox.Element) string {
	t.Helper()
	text, err := element.Around(t.Context())
	require.NoError(t, err)
	return text
}
