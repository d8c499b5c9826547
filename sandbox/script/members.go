package script

import (
	"crypto/rand"
	"fmt"
	"strings"
)

// A form's fields hide the form's own members: with <input name=parentNode>, form.parentNode is that input, in every
// world. So in the isolated script each use of one of these members goes by an alias that no page knows.
var members = strings.Fields(`
	addEventListener append ariaChecked ariaColSpan ariaCurrent ariaDisabled ariaExpanded ariaHidden ariaLabel ariaLevel
	ariaMultiSelectable ariaOrientation ariaPressed ariaRowCount ariaRowIndex ariaRowSpan ariaSelected ariaSort
	ariaValueMax ariaValueMin ariaValueNow ariaValueText assignedSlot attributes checkVisibility childElementCount
	childNodes children classList className clientHeight clientLeft clientTop clientWidth cloneNode closest
	compareDocumentPosition contains dispatchEvent elements firstChild firstElementChild focus getAnimations getAttribute
	getBoundingClientRect getClientRects getElementsByTagName getRootNode hasAttribute hasAttributes hidden id inert
	innerHTML innerText isConnected isContentEditable lastChild lastElementChild localName matches nextElementSibling
	nextSibling nodeName nodeType nodeValue offsetHeight offsetParent offsetWidth outerHTML ownerDocument parentElement
	parentNode previousElementSibling previousSibling querySelector querySelectorAll removeAttribute removeEventListener
	role scrollBy scrollHeight scrollIntoView scrollLeft scrollTo scrollTop scrollWidth setAttribute shadowRoot style
	tabIndex tagName textContent title`)

// aliasPrefix makes a member's name its alias.
var aliasPrefix = "$" + rand.Text()[:8]

// aliases tells the bundler how to rename the members.
func aliases() map[string]any {
	renamed := map[string]any{}
	for _, name := range members {
		renamed[name] = aliasPrefix + name
	}
	return renamed
}

// aliasModule is the name under which the script imports defineAliases, before any module that uses an alias.
const aliasModule = "aliases"

// importAliases begins the entry of a script whose members are to be renamed.
const importAliases = "import './" + aliasModule + "'\n"

// defineAliases is the code that makes the aliases work.
func defineAliases() string {
	return fmt.Sprintf("import {alias} from './alias/alias.js'; alias(%q, %q.split(' '))", aliasPrefix, strings.Join(members, " "))
}

// restoreKeys leaves aliases only after a dot. The keys of objects, which Go and the DOM read, get their names back.
func restoreKeys(code string) string {
	return strings.NewReplacer("."+aliasPrefix, "."+aliasPrefix, `"`+aliasPrefix+`"`, `"`+aliasPrefix+`"`, aliasPrefix, "").Replace(code)
}
