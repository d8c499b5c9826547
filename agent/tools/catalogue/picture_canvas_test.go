package catalogue_test

import (
	"image/color"
	"testing"

	"github.com/stretchr/testify/assert"

	"porthole/agent/tools/toolstest"
	"porthole/sandbox/sandboxtest"
)

func TestCanvasInspectAndDiff(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<body style="margin:0"><canvas id="a" width="40" height="20" style="width:80px; display:block"></canvas>
		<canvas id="b" width="40" height="20"></canvas><canvas id="unused"></canvas><canvas id="gl" width="20" height="20"></canvas><p>Words</p>
		<script>
			const gpu = gl.getContext("webgl");
			gpu.clearColor(0, 0, 1, 1); gpu.clear(gpu.COLOR_BUFFER_BIT);
			const paint = (canvas, colour, ...area) => Object.assign(canvas.getContext("2d"), {fillStyle: colour}).fillRect(...area);
			paint(a, "teal", 0, 0, 40, 20); paint(b, "teal", 0, 0, 40, 20); paint(b, "rgb(9, 128, 128)", 30, 5, 10, 4);
		</script>`})
	said := s.Do("canvas-inspect", toolstest.Args{"target": "#a", "x": 39, "y": 0, "save_as": "first"})
	assert.Contains(t, said, "size: 40x20\nbounds: x=0 y=0 width=80 height=40\ncontext: 2d")
	assert.Contains(t, said, "pixel 39,0: #008080 rgba(0, 128, 128, 1)")
	assert.Contains(t, s.Do("canvas-inspect", toolstest.Args{"target": "#unused"}), "context: none")
	assert.Equal(t, "true", s.Eval(`!!unused.getContext("bitmaprenderer")`), "looking gave it no context")
	s.Picture() // once shown, WebGL's buffer reads as blank
	assert.Contains(t, s.Do("canvas-inspect", toolstest.Args{"target": "#gl"}), "context: webgl\ncolours: #0000ff")
	assert.Contains(t, s.Fail("canvas-inspect", toolstest.Args{"target": "p"}), "not a canvas")
	assert.Contains(t, s.Fail("canvas-inspect", toolstest.Args{"target": "#a", "x": 40}), "outside the canvas")

	said, marked := pictureOf(t, s, "canvas-diff", toolstest.Args{"before": "#a", "after": "#b"})
	assert.Contains(t, said, "40 of 800 pixels differ (5%), within x=30 y=5 width=10 height=4")
	assert.Equal(t, color.RGBA{255, 0, 0, 255}, colourAt(marked, 30, 5))
	assert.Contains(t, s.Do("canvas-diff", toolstest.Args{"a": "#a", "b": "#b", "threshold": 0.1}), "identical")
	s.Eval(`paint(a, "red", 0, 0, 1, 1)`)
	assert.Contains(t, s.Do("canvas-diff", toolstest.Args{"before": "first.png", "after": "#a"}), "1 of 800 pixels")
	s.Do("browser-screenshot", toolstest.Args{"format": "png"})
	assert.Contains(t, s.Do("canvas-diff", toolstest.Args{"before": "picture.png", "after": "viewport"}), "identical")
	assert.Contains(t, s.Fail("canvas-diff", toolstest.Args{"before": "lost.png", "after": "#a"}), "no file has that name")
}

func TestCanvasInteract(t *testing.T) {
	var writes []string
	s, _ := openSite(t, sandboxtest.Pages{"/": `<input autofocus><div style="margin-top:2000px; position:relative">
		<canvas style="border:7px solid"></canvas><button style="position:absolute; left:200px; top:100px">Buy</button></div>
		<script>
			var heard = [];
			for (const kind of ["mousedown", "mouseup", "dblclick", "wheel"])
				document.querySelector("canvas").addEventListener(kind, e => (heard.push(kind + " " + Math.round(e.offsetX) + "," + Math.round(e.offsetY)), e.preventDefault()));
			onmousemove = e => { if (e.buttons && heard.at(-1) != "stroke") heard.push("stroke") };
			onkeydown = onkeyup = e => { heard.push(e.type + " " + e.key) };
		</script>`}, notingHosts(&writes))
	for _, step := range []struct {
		args  toolstest.Args
		heard string
	}{
		{toolstest.Args{"action": "press", "key": "a"}, "keydown a;keyup a"},
		{toolstest.Args{"action": "type", "text": " +"}, "keydown  ;keyup  ;keydown +;keyup +"},
		{toolstest.Args{"action": "click", "x": 10, "y": 20}, "mousedown 10,20;mouseup 10,20"},
		{toolstest.Args{"action": "drag", "x": 5, "y": 5, "toX": 50, "toY": 60}, "mousedown 5,5;stroke;mouseup 50,60"},
		{toolstest.Args{"action": "wheel", "deltaY": 40}, "wheel 150,75"},
		{toolstest.Args{"action": "down", "x": 1, "y": 2}, "mousedown 1,2"},
		{toolstest.Args{"events": `[{"type":"mousemove","x":8,"y":9},{"type":"keydown","key":"Shift"},{"type":"up"},{"type":"keyup","key":"Shift"}]`}, "stroke;keydown Shift;mouseup 8,9;keyup Shift"},
	} {
		s.Do("canvas-interact", step.args)
		assert.Equal(t, step.heard, s.Eval(`heard.splice(0).join(";")`), step.args)
	}
	assert.Empty(t, s.Eval(`document.querySelector("input").value`))
	assert.Contains(t, s.Fail("canvas-interact", toolstest.Args{"x": 400, "y": 1}), "outside the canvas")

	writes = nil
	assert.Contains(t, s.Do("canvas-interact", toolstest.Args{"x": 205, "y": 100}), `button "Buy"`)
	assert.Len(t, writes, 2, "what lies over the canvas is approved too")
}
