//go:build e2e

package routines

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/e2e/apps"
	"porthole/e2e/jobs"
)

func TestAWikiPageIsMadeWithOtherInputsInOneModelCall(t *testing.T) {
	t.Parallel()
	wiki, err := apps.StartWiki()
	require.NoError(t, err)
	t.Cleanup(wiki.Close)
	w := newWorker(t, wiki.URL+"/doku.php", apps.WikiPassword, jobs.Editor)

	first, known := w.run(jobs.EditWiki, map[string]string{"page": "agenda", "text": "We chose the periscope", "summary": "opening notes"}, nil)
	require.GreaterOrEqual(t, first.Steps, 8)

	w = newWorker(t, wiki.URL+"/doku.php", apps.WikiPassword, jobs.Editor) // with its pointer over nothing
	second, _ := w.run(jobs.EditWiki, map[string]string{"page": "voyage", "text": "Kraków is our harbour", "summary": "closing words"}, known)
	assert.Equal(t, 1, second.Steps-second.ReplayedSteps, "%q", w.doubts)
	assert.Contains(t, second.Answer, "closing words")
	stored, err := wiki.Page("voyage")
	require.NoError(t, err)
	assert.Equal(t, "Kraków is our harbour", string(stored))
}
