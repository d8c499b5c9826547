package tools

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"porthole/internal/loose"
	"porthole/sandbox"
)

func init() {
	register(Tool{Name: "browser-media", Description: "Audio and video elements: tell their state, or play, pause, seek, mute or unmute one.", Traits: Acts}, controlMedia)
	register(Tool{Name: "browser-still", Description: "A video's frame at a time, or its present one. The video is left where it was."}, still)
	register(Tool{Name: "browser-transcribe", Description: "The sound of an audio or video element as mono 16-bit WAV, for a speech model to read. It does not make text of it."}, transcribe)
}

// MediaTarget is the argument that names an audio or video element.
type MediaTarget struct {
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

func (p player) describe(c *Call, frame *sandbox.Frame) string {
	return mention(frame, p.Facts) + " " + p.State + ", source " + c.line(cmp.Or(p.Source, "none"), longestListed)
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
	Action string `json:"action,omitzero" enum:"info,list,play,pause,seek,mute,unmute" default:"info"`
	MediaTarget
	Time *loose.Seconds `json:"time,omitzero" alias:"value,position,seconds,currentTime,to" min:"0" jsonschema:"for seek: seconds from the start"`
}

func (a mediaArgs) locate(ctx context.Context, c *Call) (*sandbox.Element, error) {
	if a.Target == "" && (a.Action == "info" || a.Action == "list") {
		return nil, nil
	}
	return c.soleOr(ctx, a.Target, "video, audio")
}

func controlMedia(ctx context.Context, c *Call, a mediaArgs) (Result, error) {
	if c.Element == nil {
		return listMedia(ctx, c)
	}
	if a.Action == "seek" && a.Time == nil {
		return Result{}, &Error{Code: CodeArguments, Message: "seek needs a time, in seconds"}
	}
	now, err := work(ctx, c.Element, a.Action, cmp.Or(a.Time, new(loose.Seconds)).Duration().Seconds())
	if err != nil {
		return Result{}, err
	}
	return Result{Content: now.describe(c, c.Element.Frame)}, nil
}

func listMedia(ctx context.Context, c *Call) (Result, error) {
	tab, err := c.Tab(ctx)
	if err != nil {
		return Result{}, err
	}
	var lines []string
	for _, frame := range tab.Frames() {
		var players []player
		if err := runSnippet(ctx, frame, "media", &players, nil); err != nil && frame == tab.Main() {
			return Result{}, err
		}
		for _, p := range players {
			lines = append(lines, p.describe(c, frame))
		}
	}
	return Result{Text: count(len(lines), "audio or video element", "audio or video elements") + ".", Content: strings.Join(lines, "\n")}, nil
}

type stillArgs struct {
	MediaTarget
	Time *loose.Seconds `json:"time,omitzero" alias:"value,at,position,seconds,timestamp" min:"0" jsonschema:"seconds from the start"`
	Encoding
}

func (a stillArgs) locate(ctx context.Context, c *Call) (*sandbox.Element, error) {
	return c.soleOr(ctx, a.Target, "video")
}

func still(ctx context.Context, c *Call, a stillArgs) (Result, error) {
	before, err := work(ctx, c.Element, "load", 0)
	if err != nil {
		return Result{}, err
	}
	time := before.Time
	if a.Time != nil {
		time = a.Time.Duration().Seconds()
		defer work(ctx, c.Element, map[bool]string{true: "seek", false: "resume"}[before.Paused], before.Time) //nolint:errcheck // the picture stands
		if _, err := work(ctx, c.Element, "hold", time); err != nil {
			return Result{}, err
		}
	}
	picture, err := c.pixelsOf(ctx, c.Element)
	if err != nil {
		return Result{}, err
	}
	return c.showPicture(ctx, Say("The frame at %.2f s, %s.", time, sizeOf(picture)), "still", picture, a.Encoding)
}

type transcribeArgs struct {
	MediaTarget
	Format   string        `json:"format,omitzero" alias:"output,as,type,encoding" enum:"file,wav,base64" default:"file"`
	Start    loose.Seconds `json:"start,omitzero" alias:"time,from,offset" min:"0" jsonschema:"seconds"`
	Duration loose.Seconds `json:"duration,omitzero" alias:"seconds,length" min:"0.05" max:"600" jsonschema:"seconds; else up to 600 of a file, or 5 of a live stream"`
	Rate     int           `json:"rate,omitzero" alias:"sampleRate" min:"8000" max:"48000" default:"16000" jsonschema:"samples a second"`
	SaveAs   string        `json:"save_as,omitzero" alias:"name,filename,file,path" default:"audio" jsonschema:"the file's name"`
}

func (a transcribeArgs) locate(ctx context.Context, c *Call) (*sandbox.Element, error) {
	return c.soleOr(ctx, a.Target, "video, audio")
}

func transcribe(ctx context.Context, c *Call, a transcribeArgs) (Result, error) {
	const longestInline, header = 42_000, 44 // bytes of WAV whose base64 fits in a result
	now, err := work(ctx, c.Element, "info", 0)
	if err != nil {
		return Result{}, err
	}
	// The page may play a file of another origin but not read it, so it is fetched here.
	var file []byte
	var unfetched string
	if strings.HasPrefix(now.Source, "http") || strings.HasPrefix(now.Source, "data:") {
		if file, err = c.resource(ctx, c.Element.Frame, now.Source); err != nil {
			unfetched = " (its file could not be read: " + err.Error() + ")"
		}
	}
	var sound struct {
		WAV  []byte  `json:"wav"`
		Left float64 `json:"left"`
	}
	start := a.Start.Duration().Seconds()
	if err := runSnippetOn(ctx, c.Element, "sound", &sound, base64.StdEncoding.EncodeToString(file), start, a.Duration.Duration().Seconds(), a.Rate); err != nil {
		return Result{}, fmt.Errorf("%w%s", err, unfetched)
	}
	length := float64(len(sound.WAV)-header) / 2 / float64(a.Rate)
	result := Say("%.2f s of sound, as mono 16-bit WAV at %d Hz (%d bytes).", length, a.Rate, len(sound.WAV))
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
	name, err := c.keepFile(ctx, withExtension(a.SaveAs, "wav"), "audio/wav", sound.WAV)
	result.Text += fmt.Sprintf(" It is kept as %q.", name)
	return result, err
}
