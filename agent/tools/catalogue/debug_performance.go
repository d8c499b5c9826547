package catalogue

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/memory"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/tracing"

	"porthole/agent/tools"
	"porthole/sandbox"
	"porthole/sandbox/devtools"
)

// figuresArgs holds the arguments of a tool that only reads figures.
type figuresArgs struct {
	Action string `json:"action,omitzero" enum:"get|list" default:"get"`
}

func pageMetrics(ctx context.Context, c *tools.Call, _ figuresArgs) (tools.Result, error) {
	frame, err := frameNamed(ctx, c, "")
	if err != nil {
		return tools.Result{}, err
	}
	var lines []string
	if err := runSnippet(ctx, frame, "timings", &lines); err != nil {
		return tools.Result{}, err
	}
	if _, err := cdp.Call(ctx, frame, performance.Enable, performance.EnableParams{}); err != nil {
		return tools.Result{}, err
	}
	figures, err := cdp.Call(ctx, frame, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		return tools.Result{}, err
	}
	instants := []string{"Timestamp", "NavigationStart", "DomContentLoaded", "FirstMeaningfulPaint"} // on a clock of no use outside
	for _, figure := range figures.Metrics {
		switch name := figure.Name; {
		case slices.Contains(instants, name):
		case strings.HasSuffix(name, "Duration") || strings.HasSuffix(name, "Time"):
			lines = append(lines, fmt.Sprintf("%s: %.1f ms", name, 1000*figure.Value))
		case strings.HasSuffix(name, "Size"):
			lines = append(lines, name+": "+byteSize(figure.Value))
		case figure.Value > 0 || strings.HasSuffix(name, "Count") || name == "JSEventListeners":
			lines = append(lines, fmt.Sprintf("%s: %.0f", name, figure.Value))
		}
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, nil
}

func byteSize(bytes float64) string { return fmt.Sprintf("%.0f bytes (%.1f MB)", bytes, bytes/1e6) }

func pageMemory(ctx context.Context, c *tools.Call, _ figuresArgs) (tools.Result, error) {
	heap, err := heapUse(ctx, c, heapArgs{})
	if err != nil {
		return tools.Result{}, err
	}
	frame, err := frameNamed(ctx, c, "")
	if err != nil {
		return tools.Result{}, err
	}
	held, err := cdp.Call(ctx, frame, memory.GetDOMCounters, cdp.Empty{})
	return tools.Say("%s\nDocuments: %d\nNodes: %d\nEvent listeners: %d", heap.Text, held.Documents, held.Nodes, held.JsEventListeners), err
}

type heapArgs struct {
	Action  string `json:"action,omitzero" enum:"get|usage,collect|gc" default:"get"`
	Collect bool   `json:"collect,omitzero" alias:"gc,collectGarbage,forceGC,garbageCollect" jsonschema:"collect garbage first"`
}

func heapUse(ctx context.Context, c *tools.Call, a heapArgs) (tools.Result, error) {
	frame, err := frameNamed(ctx, c, "")
	if err != nil {
		return tools.Result{}, err
	}
	use, err := cdp.Call(ctx, frame, runtime.GetHeapUsage, cdp.Empty{})
	freed := ""
	if err == nil && (a.Collect || a.Action == "collect") {
		before := use.UsedSize
		if _, err = cdp.Call(ctx, frame, heapprofiler.CollectGarbage, cdp.Empty{}); err == nil {
			use, err = cdp.Call(ctx, frame, runtime.GetHeapUsage, cdp.Empty{})
		}
		freed = "\nFreed by the collection: " + byteSize(max(before-use.UsedSize, 0))
	}
	return tools.Say("JS heap used: %s\nJS heap total: %s\nBuffers and external strings: %s\nThe browser's objects for the page: %s%s",
		byteSize(use.UsedSize), byteSize(use.TotalSize), byteSize(use.BackingStorageSize), byteSize(use.EmbedderHeapUsedSize), freed), err
}

type cpuArgs struct {
	Action string  `json:"action,omitzero" enum:"set|throttle,get,reset|clear" default:"set"`
	Rate   float64 `json:"rate,omitzero" alias:"factor,value,slowdown,throttle,throttlingRate" min:"1" max:"20" jsonschema:"4 is four times slower"`
}

type cpuSlowdown float64

func slowCPU(ctx context.Context, c *tools.Call, a cpuArgs) (tools.Result, error) {
	browser, rate, err := tools.BrowserState[cpuSlowdown](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	if a.Action == "reset" {
		a.Rate = 1
	}
	if a.Rate > 0 {
		*rate = cpuSlowdown(a.Rate)
		err = browser.Prepare(ctx, "cpu", inPages(emulation.SetCPUThrottlingRate, emulation.SetCPUThrottlingRateParams{Rate: a.Rate}))
	}
	if *rate <= 1 {
		return tools.Say("The CPU runs at full speed (rate 1)."), err
	}
	return tools.Say("The CPU is %gx slower.", *rate), err
}

// inPages is a SetUp that sends one command to every target but workers.
func inPages[P, R any](command cdp.Command[P, R], params P) sandbox.SetUp {
	return func(target sandbox.Target) []*devtools.Reply {
		if target.Worker {
			return nil
		}
		return []*devtools.Reply{devtools.Send(target.Session, command, params)}
	}
}

type traceArgs struct {
	Action     string   `json:"action" enum:"start,stop"`
	Categories []string `json:"categories,omitzero" alias:"category,includedCategories" max:"100" jsonschema:"such as devtools.timeline or v8; else those of the Performance panel"`
	SaveAs     string   `json:"save_as,omitzero" alias:"name,filename,file,path" jsonschema:"the file's name"`
}

// runningTrace is the tab that a browser is tracing, if any, and the name that was asked for.
type runningTrace struct {
	tab  *sandbox.Tab
	name string
}

var timelineCategories = []string{
	"devtools.timeline", "disabled-by-default-devtools.timeline", "disabled-by-default-devtools.timeline.frame",
	"v8.execute", "blink.console", "blink.user_timing", "loading", "latencyInfo",
}

func chromeTrace(ctx context.Context, c *tools.Call, a traceArgs) (tools.Result, error) {
	const bufferKB = 16 << 10 // as JSON, a full one still fits in largestFile
	browser, running, err := tools.BrowserState[runningTrace](ctx, c)
	if err != nil {
		return tools.Result{}, err
	}
	begun := slices.Contains(browser.Tabs(), running.tab)
	switch {
	case a.Action == "stop" && begun:
		ended := *running
		*running = runningTrace{}
		return ended.stop(ctx, c, cmp.Or(a.SaveAs, ended.name, "chrome-trace"))
	case a.Action == "stop" && running.tab != nil:
		return tools.Result{}, errors.New("the trace was lost when its tab closed")
	case a.Action == "stop":
		return tools.Result{}, errors.New("no trace is running: start one first")
	case begun:
		return tools.Result{}, errors.New("a trace is running already: stop it first")
	case c.Files == nil:
		return tools.Result{}, tools.ErrNoFiles
	}
	tab, err := browser.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	if len(a.Categories) == 0 {
		a.Categories = timelineCategories
	}
	// The network's own log holds cookies and credentials, which reading a page must not give away.
	if i := slices.IndexFunc(a.Categories, func(name string) bool { return strings.ContainsAny(name, "*?,") || strings.Contains(name, "netlog") }); i >= 0 {
		return tools.Result{}, tools.BadArguments("%.80q is not traced: name each category, and use browser-har for the network", a.Categories[i])
	}
	if _, err := cdp.Call(ctx, tab, tracing.Start, tracing.StartParams{
		TransferMode: tracing.StartTransferModeReturnAsStream,
		TraceConfig:  &tracing.TraceConfig{IncludedCategories: a.Categories, ExcludedCategories: []string{"*"}, TraceBufferSizeInKb: bufferKB},
	}); err != nil {
		return tools.Result{}, err
	}
	*running = runningTrace{tab, a.SaveAs}
	return tools.Say("Tracing %s in tab %d.", strings.Join(a.Categories, ", "), tab.Number()), nil
}

func (t runningTrace) stop(ctx context.Context, c *tools.Call, name string) (tools.Result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 2*resourceTimeout, errors.New("the browser did not hand over the trace in time"))
	defer cancel()
	session := t.tab.Session()
	completions, unsubscribe := session.Subscribe(tracing.TracingComplete.Method)
	defer unsubscribe()
	if _, err := cdp.Call(ctx, session, tracing.End, cdp.Empty{}); err != nil {
		return tools.Result{}, err
	}
	var complete tracing.EventTracingComplete
	select {
	case event := <-completions:
		if err := devtools.Decode(event, &complete); err != nil {
			return tools.Result{}, errors.New("the trace was lost when its tab closed")
		}
	case <-ctx.Done():
		return tools.Result{}, context.Cause(ctx)
	}
	body, err := readStream(ctx, session, complete.Stream)
	if err != nil {
		return tools.Result{}, err
	}
	body = bytes.ToValidUTF8(body, []byte("\ufffd")) // or it would not be redacted as text
	kept, err := c.KeepFile(ctx, withExtension(name, "json"), "application/json", body)
	result := tools.Say("The trace is kept as %q: %d events, %d bytes.", kept, bytes.Count(body, []byte(`"ph":`)), len(body))
	if complete.DataLossOccurred {
		result.Text += " Some events did not fit: trace for less time, or fewer categories."
	}
	return result, err
}
