package catalogue

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
)

// mediaTarget is the argument that names an audio or video element.
type mediaTarget struct {
	Target string `json:"target,omitzero" alias:"ref,selector,element" jsonschema:"@e3 or a CSS selector; else the page's only one"`
}

// player is the state of a media element.
type player struct {
	Facts  json.RawMessage `json:"facts"`
	State  string          `json:"state"`
	Source string          `json:"source"`
	Time   float64         `json:"time"`
	Paused bool            `json:"paused"`
}

func (p player) describe(c *tools.Call, frame *sandbox.Frame) string {
	return mention(frame, p.Facts) + " " + p.State + ", source " + c.Line(cmp.Or(p.Source, "none"), longestListed)
}

// work does something to a media element, and returns its state afterwards.
func work(ctx context.Context, element *sandbox.Element, action string, time float64) (player, error) {
	var players []player
	if err := runSnippetOn(ctx, element, "media", &players, action, time); err != nil {
		return player{}, err
	}
	return players[0], nil
}

type mediaArgs struct {
	Action string `json:"action,omitzero" enum:"info|list,play,pause,seek,mute,unmute" default:"info"`
	mediaTarget
	Time *loose.Seconds `json:"time,omitzero" alias:"value,position,seconds,currentTime,to" min:"0" jsonschema:"for seek: seconds from the start"`
}

func (a mediaArgs) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	if a.Target == "" && a.Action == "info" {
		return nil, nil
	}
	return soleOr(ctx, c, a.Target, "video, audio")
}

func controlMedia(ctx context.Context, c *tools.Call, a mediaArgs) (tools.Result, error) {
	if c.Element == nil {
		return listMedia(ctx, c)
	}
	if a.Action == "seek" && a.Time == nil {
		return tools.Result{}, tools.BadArguments("seek needs a time, in seconds")
	}
	now, err := work(ctx, c.Element, a.Action, cmp.Or(a.Time, new(loose.Seconds)).Duration().Seconds())
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Result{Content: now.describe(c, c.Element.Frame)}, nil
}

func listMedia(ctx context.Context, c *tools.Call) (tools.Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var lines []string
	for _, frame := range tab.Frames() {
		var players []player
		if err := runSnippet(ctx, frame, "media", &players, nil); err != nil && frame == tab.Main() {
			return tools.Result{}, err
		}
		for _, p := range players {
			lines = append(lines, p.describe(c, frame))
		}
	}
	return tools.Result{Text: text.Count(len(lines), "audio or video element", "audio or video elements") + ".", Content: strings.Join(lines, "\n")}, nil
}

type stillArgs struct {
	mediaTarget
	Time *loose.Seconds `json:"time,omitzero" alias:"value,at,position,seconds,timestamp" min:"0" jsonschema:"seconds from the start"`
	encodingArgs
}

func (a stillArgs) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	return soleOr(ctx, c, a.Target, "video")
}

func still(ctx context.Context, c *tools.Call, a stillArgs) (tools.Result, error) {
	before, err := work(ctx, c.Element, "load", 0)
	if err != nil {
		return tools.Result{}, err
	}
	time := before.Time
	if a.Time != nil {
		time = a.Time.Duration().Seconds()
		defer work(ctx, c.Element, map[bool]string{true: "seek", false: "resume"}[before.Paused], before.Time) //nolint:errcheck // the picture stands
		if _, err := work(ctx, c.Element, "hold", time); err != nil {
			return tools.Result{}, err
		}
	}
	picture, err := pixelsOf(ctx, c, c.Element)
	if err != nil {
		return tools.Result{}, err
	}
	return showPicture(ctx, c, tools.Say("The frame at %.2f s, %s.", time, sizeOf(picture)), "still", picture, a.encodingArgs)
}

type transcribeArgs struct {
	mediaTarget
	Format   string        `json:"format,omitzero" alias:"output,as,type,encoding" enum:"file|wav,base64" default:"file"`
	Start    loose.Seconds `json:"start,omitzero" alias:"time,from,offset" min:"0" jsonschema:"seconds"`
	Duration loose.Seconds `json:"duration,omitzero" alias:"seconds,length" min:"0.05" max:"600" jsonschema:"seconds; else up to 600 of a file, or 5 of a live stream"`
	Rate     int           `json:"rate,omitzero" alias:"sampleRate" min:"8000" max:"48000" default:"16000" jsonschema:"samples a second"`
	SaveAs   string        `json:"save_as,omitzero" alias:"name,filename,file,path" default:"audio" jsonschema:"the file's name"`
}

func (a transcribeArgs) Locate(ctx context.Context, c *tools.Call) (*sandbox.Element, error) {
	return soleOr(ctx, c, a.Target, "video, audio")
}

func transcribe(ctx context.Context, c *tools.Call, a transcribeArgs) (tools.Result, error) {
	const longestInline, header = 42_000, 44 // bytes of WAV whose base64 fits in a result
	now, err := work(ctx, c.Element, "info", 0)
	if err != nil {
		return tools.Result{}, err
	}
	// The page may play a file of another origin but not read it, so it is fetched here.
	var file []byte
	var unfetched string
	if strings.HasPrefix(now.Source, "http") || strings.HasPrefix(now.Source, "data:") {
		if file, err = readResource(ctx, c, c.Element.Frame, now.Source); err != nil {
			unfetched = " (its file could not be read: " + err.Error() + ")"
		}
	}
	var sound struct {
		WAV  []byte  `json:"wav"`
		Left float64 `json:"left"`
	}
	start := a.Start.Duration().Seconds()
	if err := runSnippetOn(ctx, c.Element, "sound", &sound, base64.StdEncoding.EncodeToString(file), start, a.Duration.Duration().Seconds(), a.Rate); err != nil {
		return tools.Result{}, fmt.Errorf("%w%s", err, unfetched)
	}
	length := float64(len(sound.WAV)-header) / 2 / float64(a.Rate)
	result := tools.Say("%.2f s of sound, as mono 16-bit WAV at %d Hz (%d bytes).", length, a.Rate, len(sound.WAV))
	if sound.Left > 0 {
		result.Text += fmt.Sprintf(" For the other %.2f s give start %.2f.", sound.Left, start+length)
	}
	if a.Format == "base64" {
		if len(sound.WAV) <= longestInline {
			result.Content = base64.StdEncoding.EncodeToString(sound.WAV)
			return result, nil
		}
		result.Text += fmt.Sprintf(" That is too much for base64, which holds a duration of %.1f s at this rate.", float64(10*(longestInline-header)/2/a.Rate)/10)
	}
	name, err := c.KeepFile(ctx, withExtension(a.SaveAs, "wav"), "audio/wav", sound.WAV)
	result.Text += fmt.Sprintf(" It is kept as %q.", name)
	return result, err
}
