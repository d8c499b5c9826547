package operator_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/operator"
	"porthole/operator/request"
	"porthole/sandbox"
)

func TestTheTableOfLimitsHasTheDeclaredFigures(t *testing.T) {
	table, err := os.ReadFile("../docs/limits.md")
	require.NoError(t, err)
	row := func(format string, args ...any) {
		assert.Contains(t, strings.ReplaceAll(string(table), ",000", "000"), "| "+fmt.Sprintf(format, args...))
	}
	row("Body | %d MiB and %d values |", request.MaxBody>>20, request.MaxValues)
	row("Time for the body | %v minutes |", operator.BodyTimeout.Minutes())
	row("Headers and query | %d MiB, within %v |", operator.MaxHeader>>20, operator.HeaderTimeout)
	row("`task`, `restrictions` | %d characters |", request.MaxTask)
	row("`metadata` | %d KiB and %d levels |", request.MaxMetadata>>10, request.MaxNesting)
	row("`output_schema` | %d KiB and %d levels |", request.MaxSchema>>10, request.MaxNesting)
	row("`files`; other lists, and objects | %d; %d items |", request.MaxFiles, request.MaxItems)
	row("Names and ids; addresses and keys | %d; %d bytes |", request.MaxName, request.MaxURL)
	row("Its video | %d MiB |", sandbox.MaxRecordingBytes>>20)
	row("Browsers | %d |", tools.MaxBrowsers)
	row("Tabs | %d |", sandbox.MaxTabs)
	row("Downloads | %d, of %d MiB in all |", sandbox.MaxDownloads, sandbox.MaxDownloadBytes>>20)
	row("Memory, on Linux | %d GiB,", sandbox.MaxPageMemory>>30)
	row("Disk | %d GiB,", sandbox.MaxDisk>>30)
}

func TestHeadersPastTheirLimitAreRefused(t *testing.T) {
	t.Parallel()
	refused := send(t, "GET", serve(t, answers, noBrowsers).URL+"/healthz", "", "X-Padding", strings.Repeat("x", operator.MaxHeader+8192))
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, refused.status)
}
