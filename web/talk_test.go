package web_test

import (
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"

	"porthole/agent/model/modeltest"
	"porthole/sandbox/sandboxtest"
)

func TestAPersonGivesFilesGuidanceAndAnAnswer(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{
		"/": `<input id=it type=file multiple onchange="Promise.all([...files].map((file) => file.text())).then((texts) => this.after('Got ' + texts))">`,
	})
	p := arrive(t, func(turn modeltest.Turn) modeltest.Answer {
		switch turn.Number {
		case 1:
			return modeltest.Call("browser-attach", modeltest.Args{"target": "#it", "files": []string{"nöte.txt", "b.csv"}})
		case 2:
			return modeltest.Call("ask", modeltest.Args{"question": "Which " + markup})
		}
		var told []string
		for _, message := range turn.Messages {
			told = append(told, message.Text)
		}
		return modeltest.Finish(strings.Join(told, "\n"))
	})
	p.until(`((picker) => {
		if (!picker) return false;
		const chosen = new DataTransfer();
		for (const file of [new File(["Zoë's"], "nöte.txt"), new File(["2"], "b.csv")]) chosen.items.add(file);
		picker.files = chosen.files;
		return picker.dispatchEvent(new Event("change"));
	})(document.querySelector("[name=files]"))`)
	p.sees(".field", "nöte.txt, b.csv")
	p.press("Runs")
	p.sees("h1", "Runs")
	p.press("Start")
	p.sees(".field", "nöte.txt, b.csv")
	p.until(`!document.querySelector("[name=interactive]").click()`)
	p.until(`![...document.querySelectorAll(".tools code")].find((name) => name.textContent === "browser-resize").click()`)
	p.start("Upload at " + site.URL)

	p.sees("[aria-label=Question]", "Which "+markup)
	p.audit()
	p.fillIn(".guide input", "Mind the step")
	p.keys("\r")
	p.sees(".toast", "The model reads it")
	p.fillIn("[aria-label=Question] input", "The blue one")
	p.keys("\r")
	for _, told := range []string{"Got Zoë's,2", "Mind the step", "The blue one"} {
		p.sees(".answer", told)
	}

	p.press("Run again")
	p.until(`document.querySelector("[name=interactive]")?.checked && document.querySelector(".folds").textContent.includes("nöte.txt")`)
	p.sees(".tools .choice:has(:checked)", "browser-resize")
	p.press("Remove the files")
	p.until(`document.querySelector("[name=files]")`)
}

// Where a recording is cut depends on timing, so one is given twice.
func TestAVideoInPartsPlaysAsOne(t *testing.T) {
	t.Parallel()
	p := arrive(t, modeltest.Sequence(modeltest.Navigate(newShop(t)), modeltest.Finish("Seen")))
	id := p.post("runs?wait=120", `{task: "Look"}`)
	p.until(`Promise.all([import("/assets/ui.js"), import("/assets/video.js")]).then(([{mount, update}, {Video}]) => {
		const part = {kind: "recording", url: "operator/runs/" + %s + "/artifacts/RECORDING"};
		const steps = [0, 0, 1e6].map((began, number) => ({began, number}));
		const video = new Video({steps, done: {time: "2000-01-01", artifacts: [part, part]}});
		mount(() => video.draw(undefined, (number) => (video.seek(steps[number]), update())));
	})`, id)
	p.until(`!document.querySelector("[title='Step 2']")?.click() && document.body.textContent.includes("Part 2 of 2")`)
	p.until(`!document.querySelector("[title='Step 1']").click() && document.body.textContent.includes("Part 1 of 2")`)
	p.until(`Object.assign(document.querySelector("video"), {playbackRate: 16}).play()`)
	p.sees("button", "Part 2 of 2")
}

func TestAPagesDialogsAndComposedTextInTheLiveView(t *testing.T) {
	t.Parallel()
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/": `<title>Form</title><body style="margin: 0">
		<input style="display: block; width: 300px; height: 60px" oninput="document.title = 'Typed ' + [...value].map((c) => c.charCodeAt())">
		<button style="width: 300px; height: 60px" onclick="document.title = 'Said ' + confirm('Sure?') + ' ' + (prompt('Name?', 'Kim') == 'Kim')">Ask</button>`})
	p := arrive(t, modeltest.Sequence())
	p.press("Browse")
	p.press("Open a browser")
	p.sees(".tab", "New tab")
	p.fill("address", site.URL)
	p.keys("\r")
	p.sees(".tab", "Form")

	p.clickPage(100, 30)
	p.send(input.CommandImeSetComposition, input.ImeSetCompositionParams{Text: "にほん", SelectionStart: 3, SelectionEnd: 3})
	p.send(input.CommandInsertText, input.InsertTextParams{Text: "日本"})
	p.keys("!")
	p.sees(".tab", "Typed 26085,26412,33")

	p.clickPage(100, 90)
	p.sees(".page-dialog", "Sure?")
	p.audit()
	p.press("Cancel")
	p.sees(".page-dialog", "Name?")
	p.press("OK")
	p.sees(".tab", "Said false true")
}
