package main

import (
	"fmt"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"porthole/sandbox/script"
)

// A form's fields hide the form's own members: with <input name=parentNode>, form.parentNode is that input, in every
// world. So in the isolated script each use of one of these members goes by an alias that no page knows.
var members = strings.Fields(`
	addEventListener append ariaChecked ariaColSpan ariaCurrent ariaDisabled ariaExpanded ariaHidden ariaLabel ariaLevel
	ariaInvalid ariaMultiSelectable ariaOrientation ariaPressed ariaReadOnly ariaRequired ariaRowCount ariaRowIndex
	ariaRowSpan ariaSelected ariaSort
	ariaValueMax ariaValueMin ariaValueNow ariaValueText assignedSlot attributes checkVisibility childElementCount
	childNodes children classList className clientHeight clientLeft clientTop clientWidth cloneNode closest
	compareDocumentPosition contains dispatchEvent elements firstChild firstElementChild focus getAnimations getAttribute
	getBoundingClientRect getClientRects getElementsByTagName getRootNode hasAttribute hasAttributes hidden id inert
	innerHTML innerText isConnected isContentEditable lastChild lastElementChild localName matches nextElementSibling
	nextSibling nodeName nodeType nodeValue offsetHeight offsetParent offsetWidth outerHTML ownerDocument parentElement
	parentNode previousElementSibling previousSibling querySelector querySelectorAll removeAttribute removeEventListener
	role scrollBy scrollHeight scrollIntoView scrollLeft scrollTo scrollTop scrollWidth setAttribute shadowRoot style
	tabIndex tagName textContent title`)

// importAliases begins the entry of a script with aliases, so that they are defined before any module uses one.
const importAliases = "import 'aliases'\n"

// withAliases renames the members, and supplies the module that makes their aliases work.
func withAliases(options api.BuildOptions) api.BuildOptions {
	options.MangleProps, options.MangleCache = "^("+strings.Join(members, "|")+")$", map[string]any{}
	for _, name := range members {
		options.MangleCache[name] = script.AliasMark + name
	}
	module := fmt.Sprintf("import {alias} from './alias/alias.js'; alias(%q, %q.split(' '))", script.AliasMark, strings.Join(members, " "))
	options.Plugins = []api.Plugin{{Name: "aliases", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: "^aliases$"}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
			return api.OnResolveResult{Path: args.Path, Namespace: "aliases"}, nil
		})
		build.OnLoad(api.OnLoadOptions{Filter: ".*", Namespace: "aliases"}, func(api.OnLoadArgs) (api.OnLoadResult, error) {
			return api.OnLoadResult{Contents: &module, ResolveDir: build.InitialOptions.AbsWorkingDir}, nil
		})
	}}}
	return options
}

// restoreKeys leaves aliases only after a dot. The keys of objects, which Go and the DOM read, get their names back.
func restoreKeys(code string) string {
	const mark = script.AliasMark
	return strings.NewReplacer("."+mark, "."+mark, `"`+mark+`"`, `"`+mark+`"`, mark, "").Replace(code)
}
