// Package catalogue holds the browser tools. The table in this file names each of them, and the function that does its
// work. That function and the struct of its arguments are in one of the files that begin with the tool's family.
//
// A tool checks no selection, asks for no approval of its own call and bounds no result: package tools does, as the
// gate that every call passes.
package catalogue

import (
	"slices"
	"strings"

	"porthole/agent/tools"
)

// All returns every tool, by name.
func All() tools.Selection {
	return slices.SortedFunc(slices.Values(all), func(a, b *tools.Tool) int { return strings.Compare(a.Name, b.Name) })
}

var all = tools.Selection{
	// browse_*.go: browsers, tabs, and getting from page to page.
	tools.New("browser-open", openBrowser, tools.Default|tools.Acts|tools.OneTab,
		"Make sure a browser is open, optionally at a URL."),
	tools.New("browser-close", closeBrowser, tools.Default|tools.Discards,
		"Close the browser, losing its tabs and logins. Not needed at the end."),
	tools.New("browser-navigate", navigate, tools.Default|tools.Acts|tools.OneTab,
		"Go to a URL, or back, forward or reload."),
	tools.New("browser-wait", wait, tools.Default|tools.Acts|tools.OneTab|tools.Looks,
		"Wait for something slow. Actions already wait for what they set off."),
	tools.New("browser-tabs", tabs, tools.Default|tools.Acts|tools.OneTab|tools.Discards,
		"List, create, switch to or close tabs."),
	tools.New("browser-frames", frames, tools.OneTab,
		"List the tab's frames, or switch to the one that tools without a target act on. Frame 0 is the main one."),
	tools.New("browser-history", tabHistory, tools.OneTab,
		"List the tab's back and forward history, or clear all of it but the current page."),
	tools.New("browser-scene", scenes, tools.Acts,
		"Capture the tab's URL, title and scroll position under a name, and restore them later."),
	tools.New("browser-search", search, tools.Default|tools.OneTab,
		"Search the web in this tab: titles, links and snippets."),
	tools.New("browser-crawl", crawl, 0,
		"Read many pages at once, following their links to a depth, in a browser of its own that has your cookies. "+
			"Returns each page's title and the start of its text, and writes all to a JSON file."),
	tools.New("browser-launch", launchBrowser, tools.Sensitive|tools.Acts|tools.Opens,
		"Start a further browser, with no cookies and its own settings, and make it the current one. sessionRef on any tool chooses between browsers."),
	tools.New("browser-connect", connectBrowser, tools.Operator|tools.Acts|tools.Opens,
		"Attach to a Chrome that runs with --remote-debugging-port, and make it the current browser. It gets no secrets."),
	tools.New("browser-remote", remoteBrowser, tools.Operator|tools.Acts|tools.Opens,
		"Attach to a remote browser by its DevTools WebSocket address, and make it the current one. It gets no secrets."),
	tools.New("browser-disconnect", disconnectBrowser, tools.Acts,
		"Let go of an attached browser, and leave it running."),

	// read_*.go: what a page says.
	tools.New("browser-snapshot", snapshot, tools.Default|tools.OneTab|tools.Looks,
		"The whole current view again, or a part of it."),
	tools.New("browser-find", findText, tools.Default|tools.OneTab|tools.Looks,
		"Find text anywhere in the page, beyond the view too, with the controls around it."),
	tools.New("browser-element", describeElement, tools.Default|tools.OneTab|tools.Looks,
		"One element's box, state, value, link, attributes and styles."),
	tools.New("browser-extract", extract, tools.Default|tools.OneTab|tools.Looks,
		"Read the page, an element or the PDF just opened, in parts. With save_as, write a table or list straight to a file."),
	tools.New("browser-source", readSource, tools.OneTab|tools.Looks,
		"The document's HTML as it is now, its style sheets, its scripts, or facts about its images."),
	tools.New("browser-styles", computedStyles, tools.OneTab|tools.Looks,
		"An element's computed styles: those that differ from an unstyled element's, those named, or all."),

	// act_*.go: real input.
	tools.New("browser-interact", interact, tools.Default|tools.Writes|tools.Acts|tools.OneTab,
		"Act on the page; the target is scrolled to and waited for. fill also sets dates and sliders. selectOption opens any dropdown itself."),
	tools.New("browser-attach", attach, tools.Sensitive|tools.Writes|tools.Acts|tools.OneTab,
		"Upload files. Do not click the chooser first."),
	tools.New("browser-dialog", answerDialog, tools.Writes|tools.Acts|tools.OneTab,
		"Answer an open confirm or prompt dialog."),
	tools.New("canvas-interact", interactWithCanvas, tools.Writes|tools.Acts|tools.OneTab,
		"Use the pointer or the keys in a canvas. Points are in CSS pixels from its top left corner; with none, its middle."),

	// script_*.go: the caller's own JavaScript, and extensions.
	tools.New("browser-evaluate", evaluate, tools.Sensitive|tools.Writes|tools.Acts|tools.Developer|tools.Scripts,
		"Run JavaScript in the page and return its value as JSON. Promises are awaited; a function is called, with the target's element if there is one."),
	tools.New("browser-inject", inject, tools.Sensitive|tools.Writes|tools.Acts|tools.Scripts,
		"Put a script or CSS into this tab's page and into each page that it opens later, until removed. What a script has done stays."),
	tools.New("browser-pipe", pipe, tools.Sensitive|tools.Writes|tools.Acts|tools.Scripts,
		"Run JavaScript in the page and write its value to a file, without reading it yourself."),
	tools.New("extension-launch", launchExtension, tools.Operator|tools.Acts|tools.Opens,
		"Start a further, full browser with one of the server's unpacked extensions, and make it the current one."),
	tools.New("extension-open", openExtension, tools.Operator|tools.Acts,
		"Open the extension's popup, side panel or options page in a new tab."),
	tools.New("extension-background", runInExtension, tools.Operator|tools.Writes|tools.Acts|tools.Scripts,
		"Run JavaScript in the extension's service worker and return its value."),
	tools.New("extension-reload", reloadExtension, tools.Operator|tools.Acts,
		"Load the extension from its folder again, and wait for its service worker."),
	tools.New("extension-storage", extensionStorage, tools.Operator|tools.Writes,
		"Get, set, remove or clear items of the extension's chrome.storage."),

	// network_*.go: what pages send and get, and changing it.
	tools.New("browser-network", readNetwork, tools.Sensitive|tools.OneTab|tools.Developer|tools.Looks,
		"Requests that the pages made. get shows one with its headers and bodies.").Collecting(collectTraffic),
	tools.New("browser-har", archive, tools.Sensitive,
		"Record the requests of all tabs from start to stop, which writes a HAR 1.2 file."),
	tools.New("browser-websocket", readSockets, tools.Sensitive|tools.OneTab|tools.Looks,
		"WebSocket connections of all tabs, with the frames that they sent and received. get shows frames whole.").Collecting(collectSockets),
	tools.New("browser-route", addRoute, tools.Sensitive|tools.Writes,
		"Intercept later requests whose URL matches: abort them, continue with other headers, fulfill them with your own answer, "+
			"or fall back to an earlier route. The newest route goes first."),
	tools.New("browser-unroute", removeRoutes, 0,
		"Remove a route by its pattern or id, or with neither all of them."),
	tools.New("browser-request", sendRequest, tools.Sensitive|tools.Writes,
		"Make an HTTP request with the browser's cookies, outside any page, and return the raw reply."),
	tools.New("browser-throttle", throttle, 0,
		"Slow the network of all tabs, or take it offline. Each call replaces the last; one with no limits ends them."),
	tools.New("browser-security", setSecurity, tools.Sensitive,
		"Say whether certificate errors stop a load, as they do at first. With no arguments, tell how it stands."),

	// state_*.go: what a browser and a run hold.
	tools.New("browser-cookies", cookies, tools.Sensitive|tools.Writes,
		"Get, set, delete or clear the browser's cookies, HttpOnly ones too."),
	tools.New("browser-storage", webStorage, tools.Sensitive|tools.Writes,
		"Get, set, remove or clear the local or session storage of the current frame."),
	tools.New("browser-clipboard", clipboard, tools.Sensitive|tools.Writes,
		"Read or write the text on the browser's clipboard."),
	tools.New("browser-file", fileReferences, tools.Sensitive|tools.OneTab,
		"List the run's files, or clear them so that tools can no longer name them. They stay among the run's artifacts."),
	tools.New("browser-download", downloads, tools.Sensitive,
		"List or clear the files that pages have downloaded, or get one: its facts and, if it is text, its content."),

	// picture_*.go: pictures, print, video and sound.
	tools.New("browser-screenshot", screenshot, tools.OneTab|tools.Developer|tools.Looks,
		"Take a picture of the viewport, the whole page or one element."),
	tools.New("browser-image", elementImage, tools.OneTab|tools.Looks,
		"An image or a canvas at its own size, or any other element as it is drawn."),
	tools.New("browser-pdf", printPDF, tools.OneTab|tools.Looks,
		"Print the page to a PDF file."),
	tools.New("browser-layout", drawLayout, tools.OneTab,
		"Draw an element's box model on the page and return its geometry, with a picture. The drawing stays until the next one, or clear."),
	tools.New("browser-highlight", highlight, tools.OneTab,
		"Outline an element with its size, its distances to the viewport and its corner radius, with a picture. The drawing stays until the next one, or clear."),
	tools.New("canvas-inspect", inspectCanvas, tools.OneTab|tools.Looks,
		"A canvas's size, bounds, kind of context and main colours, and its pixels at a point or in a small area."),
	tools.New("canvas-diff", diffPictures, tools.OneTab|tools.Looks,
		"Compare two pictures by pixel. Each is a canvas or other element, a file such as a kept screenshot, or viewport."),
	tools.New("browser-media", controlMedia, tools.Acts|tools.OneTab,
		"Audio and video elements: tell their state, or play, pause, seek, mute or unmute one."),
	tools.New("browser-still", still, tools.OneTab,
		"A video's frame at a time, or its present one. The video is left where it was."),
	tools.New("browser-transcribe", transcribe, 0,
		"The sound of an audio or video element as mono 16-bit WAV, for a speech model to read. It does not make text of it."),
	tools.New("browser-screencast", screencast, tools.Records,
		"Film the tab as pictures or an MP4: for a duration (capture), or from start to stop while other tools act."),

	// emulate_*.go: other devices and other ways of drawing.
	tools.New("browser-resize", resize, tools.Acts,
		"Set the size of the window's page, in CSS pixels."),
	tools.New("browser-emulate", emulate, tools.Acts,
		"Have all tabs pass for a device, locale, time zone, place or colour scheme. What is left out stays as it is. Reload for the server to see it."),
	tools.New("browser-vision", simulateVision, 0,
		"Draw all tabs as someone with a vision deficiency sees them, screenshots included; none ends that."),
	tools.New("browser-animation", controlAnimations, 0,
		"List CSS and Web Animations, or pause them, resume them or set their rate in all tabs."),
	tools.New("browser-pinch", pinch, tools.Acts|tools.OneTab,
		"Pinch with two fingers, at a point of the viewport or on an element; else in the middle."),

	// debug_*.go: a developer's questions.
	tools.New("browser-console", readConsole, tools.OneTab|tools.Developer|tools.Looks,
		"Console messages of all tabs and frames, the browser's own warnings included. get shows them whole, with stacks.").Collecting(collectConsole),
	tools.New("browser-exceptions", readExceptions, tools.OneTab|tools.Developer|tools.Looks,
		"Uncaught errors and unhandled rejections of all tabs and frames. get shows them whole, with stacks.").Collecting(collectExceptions),
	tools.New("browser-notifications", readNotifications, tools.OneTab|tools.Looks,
		"The desktop notifications that pages have shown. While this tool is selected, they are allowed to.").Collecting(collectNotifications),
	tools.New("browser-metrics", pageMetrics, tools.Looks,
		"The page's load times, and Chromium's figures for it. Its counts and durations of work run from this tool's first call in the tab."),
	tools.New("browser-memory", pageMemory, tools.Looks,
		"The script heap, and the documents, nodes and listeners that the page's process holds."),
	tools.New("browser-heap", heapUse, tools.Looks,
		"How much of the script heap is in use, optionally after collecting garbage."),
	tools.New("browser-cpu", slowCPU, 0,
		"Slow the CPU for all tabs by a factor; 1 ends that. With no arguments, tell how it stands."),
	tools.New("browser-trace", chromeTrace, tools.Records,
		"Start or stop a Chrome trace of the tab. Its file opens in DevTools' Performance panel or in Perfetto."),
	tools.New("browser-audit", audit, tools.OneTab|tools.Developer|tools.Looks,
		"Audit the page as it is: Web Vitals, accessibility (axe-core), best practice and SEO. Each finding names its elements by reference."),
	tools.New("browser-component", component, tools.OneTab|tools.Developer|tools.Looks,
		"The React component behind an element: its props, its file and line with a link for an editor, and the components above it. Needs a development build."),
	tools.New(tools.ProbeTool, probe, tools.OneTab,
		"Open or close a named experiment. The calls in between are marked as its own in the trace, and refused once it has used its calls or its time."),
}
