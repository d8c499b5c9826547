package agent_test

import (
	"bytes"
	"image/color"
	"image/jpeg"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	mt "porthole/agent/model/modeltest"
	"porthole/sandbox/sandboxtest"
)

func TestNoPictureIsOlderThanItsStepAndEachPageHasItsOwn(t *testing.T) {
	const shade = 40 // a page's background tells the step that it is at, in these units of grey
	site := sandboxtest.Serve(t, sandboxtest.Pages{"/{step}": `<body><button onclick="show(++step)">Next</button><script>
		let step = +location.pathname.slice(1);
		const show = () => { document.body.style.background = "#" + (step * 40).toString(16).repeat(3); document.title = step };
		show()</script>`})
	next := mt.Click("button")
	tr := newTrial(t, "", mt.Sequence(mt.Navigate(site.URL+"/1"), mt.Navigate(site.URL+"/2"), next, next, next, mt.Finish("Done.")))
	tr.task.Screenshots = true
	require.Equal(t, "Done.", tr.run().Answer)

	var shown []int
	for _, wait := range tr.pictures {
		data, err := wait()
		require.NoError(t, err)
		picture, err := jpeg.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		grey, _ := color.GrayModel.Convert(picture.At(600, 400)).(color.Gray)
		shown = append(shown, (int(grey.Y)+shade/2)/shade)
	}
	require.Len(t, shown, 6)
	assert.Equal(t, []int{1, 2}, shown[:2])
	assert.GreaterOrEqual(t, shown[2], 3)
	assert.GreaterOrEqual(t, shown[3], 4)
	assert.Equal(t, []int{5, 5}, shown[4:])
}
