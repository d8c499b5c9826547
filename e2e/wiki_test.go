//go:build e2e

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools/toolstest"
	"porthole/e2e/apps"
)

func startWiki(t *testing.T) *apps.Wiki {
	wiki, err := apps.StartWiki()
	require.NoError(t, err)
	t.Cleanup(wiki.Close)
	return wiki
}

func TestDokuWiki(t *testing.T) {
	wiki := startWiki(t)
	d := drive(t, wiki.URL+"/doku.php", toolstest.WithSecret("PASSWORD", apps.WikiPassword))

	d.act("click", `link "Log In"`)
	d.act("fill", `textbox "Username"`, apps.WikiUser)
	assert.NotContains(t, d.act("fill", `textbox "Password"`, "{{PASSWORD}}")+d.Page(), apps.WikiPassword)
	d.act("press", `textbox "Password"`, "Enter")
	require.Contains(t, d.Page(), "Kim Berg")

	const minutes = "====== Minutes ======\n\nWe chose the **periscope** for Kraków."
	d.act("click", `link "minutes"`)
	d.act("click", `link "Create this page`)
	d.act("fill", `textbox ""`, minutes)
	d.act("fill", `textbox "Edit summary"`, "first notes")
	d.act("click", `button "Save"`)
	stored, err := wiki.Page("minutes")
	require.NoError(t, err)
	assert.Equal(t, minutes, string(stored))

	d.Files.Put("plan.pdf", []byte("%PDF-1.4 the plan"))
	d.act("click", `link "Media Manager"`)
	d.act("click", `link "Upload"`)
	d.Do("browser-attach", toolstest.Args{"target": d.Ref(`"Select files`), "files": "plan.pdf"})
	d.act("click", `button "Upload"`)
	uploaded, err := wiki.Media("plan.pdf")
	require.NoError(t, err)
	assert.Equal(t, "%PDF-1.4 the plan", string(uploaded))

	d.act("fill", `textbox "[F]"`, "periscope\n")
	assert.Contains(t, d.Page(), "We chose the")
}
