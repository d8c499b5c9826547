package catalogue_test

import (
	"bytes"
	"encoding/base64"
	"image"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/tools"
	"porthole/agent/tools/toolstest"
	"porthole/sandbox/guard"
	"porthole/sandbox/sandboxtest"
)

// probed returns what ffprobe says of a file's streams.
func probed(t *testing.T, file []byte, entries string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "media")
	require.NoError(t, os.WriteFile(path, file, 0o600))
	said, err := exec.Command("ffprobe", "-v", "error", "-show_entries", "stream="+entries, "-of", "csv=p=0", path).CombinedOutput()
	require.NoError(t, err, string(said))
	return string(bytes.TrimSpace(said))
}

// testdata/clip.webm is 64x48, red for a second and then blue for one, over a tone.
func serveClip(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "testdata/clip.webm") }

func TestMediaAndStill(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{
		"/":     `<video id="near" src="/clip" preload="none" loop></video><video id="far" src="{{other}}/clip"></video><video id="empty"></video><p>Words</p>`,
		"/clip": serveClip,
	})
	assert.Contains(t, s.Do("browser-media", nil), "3 audio or video elements")
	for _, step := range [][2]string{{"play", "!near.paused"}, {"pause", "near.paused"}, {"mute", "near.muted"}, {"unmute", "!near.muted"}, {"seek", "near.currentTime == 0.5"}} {
		s.Do("browser-media", toolstest.Args{"action": step[0], "target": "#near", "time": 0.5})
		assert.Equal(t, "true", s.Eval(step[1]), step[0])
	}
	assert.Regexp(t, `paused at 0.50 s of 2.0\d s, volume 1, rate 1, 64x48, looping`, s.Do("browser-media", toolstest.Args{"target": "#near"}))

	for _, target := range []string{"#near", "#far"} {
		_, late := pictureOf(t, s, "browser-still", toolstest.Args{"target": target, "time": 1.5})
		assert.Greater(t, colourAt(late, 30, 20).B, uint8(200), target)
		_, present := pictureOf(t, s, "browser-still", toolstest.Args{"target": target})
		assert.Greater(t, colourAt(present, 30, 20).R, uint8(200), target)
	}
	assert.Equal(t, "0.5", s.Eval("near.currentTime"))
	assert.Contains(t, s.Fail("browser-still", toolstest.Args{"target": "#near", "time": 9}), "only 2.0")
	assert.Contains(t, s.Fail("browser-still", toolstest.Args{"target": "#empty"}), "no media stream")
	assert.Contains(t, s.Fail("browser-media", toolstest.Args{"target": "p"}), "not an audio or video element")
}

func TestTranscribe(t *testing.T) {
	var reached atomic.Bool
	closed := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	t.Cleanup(closed.Close)
	t.Cleanup(guard.Protect(closed.Listener.Addr().(*net.TCPAddr)))
	s, _ := openSite(t, sandboxtest.Pages{
		"/":     `<audio id="far" src="{{other}}/clip"></audio><audio id="live"></audio><audio id="refused" src="/away"></audio>`,
		"/clip": serveClip,
		"/away": http.RedirectHandler(closed.URL, http.StatusFound),
	})
	assert.Regexp(t, `^2.0\d s of sound.*"audio.wav"`, s.Do("browser-transcribe", toolstest.Args{"target": "#far"}))
	assert.Equal(t, "pcm_s16le,16000,1", probed(t, s.Files.Get("audio.wav"), "codec_name,sample_rate,channels"))

	part, err := s.Try("browser-transcribe", toolstest.Args{"target": "#far", "format": "base64", "start": 1, "duration": 0.5, "rate": 8000})
	require.NoError(t, err)
	assert.Contains(t, part.Text, "give start 1.50")
	wav, err := base64.StdEncoding.DecodeString(part.Content)
	require.NoError(t, err)
	require.Len(t, wav, 44+8000)
	assert.Less(t, bytes.Count(wav, []byte{0, 0}), 100, "it is not silence")

	assert.Contains(t, s.Fail("browser-transcribe", toolstest.Args{"target": "#live"}), "no media stream")
	s.Do("browser-media", toolstest.Args{"action": "play", "target": "#far"}) // a gesture, which lets the page make sound
	s.Eval(`(() => { const audio = new AudioContext(), tone = audio.createOscillator(); tone.start(); live.srcObject = tone.connect(audio.createMediaStreamDestination()).stream })()`)
	untilSaid(t, s, "browser-transcribe", toolstest.Args{"target": "#live", "duration": 0.4}, "s of sound")

	assert.Contains(t, s.Fail("browser-transcribe", toolstest.Args{"target": "#refused"}), "could not be read")
	assert.False(t, reached.Load(), "the tool's own fetch passes the guard")
}

func TestAFilmEndsWithThePageAsItWasLeft(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>Filmed</p>`})
	s.Do("browser-screencast", toolstest.Args{"action": "start", "format": "mp4", "interval": 1000, "width": 333})
	s.Do("browser-wait", toolstest.Args{"seconds": 1.2}) // just past a frame
	s.Eval(`document.body.style.background = "black"`)
	s.Do("browser-screencast", toolstest.Args{"action": "stop"})

	ffmpeg := exec.Command("ffmpeg", "-v", "error", "-i", "-", "-vf", "scale=1:1", "-pix_fmt", "gray", "-fps_mode", "passthrough", "-f", "rawvideo", "-")
	ffmpeg.Stdin = bytes.NewReader(s.Files.Get("screencast.mp4"))
	shades, err := ffmpeg.Output()
	require.NoError(t, err)
	require.NotEmpty(t, shades)
	assert.Less(t, shades[len(shades)-1], byte(64), "the shades of its frames: %d", shades)
}

func TestScreencast(t *testing.T) {
	s, _ := openSite(t, sandboxtest.Pages{"/": `<p>Filmed</p>`}, func(config *tools.Config) { config.Browser.Record = true })
	assert.Contains(t, s.Fail("browser-screencast", toolstest.Args{"action": "stop"}), "no screencast")
	said, first := pictureOf(t, s, "browser-screencast", toolstest.Args{"frames": 3, "interval": 20, "width": 320, "name": "small"})
	assert.Contains(t, said, "3 frames")
	assert.Equal(t, image.Pt(320, 200), first.Bounds().Size())
	assert.Equal(t, "image/jpeg", http.DetectContentType(s.Files.Get("small-003.jpeg")))

	s.Do("browser-screencast", toolstest.Args{"action": "start", "format": "png", "interval": 60000})
	s.Eval(`document.body.style.background = "teal"`)
	s.Do("browser-screencast", toolstest.Args{"action": "stop"})
	assert.NotEqual(t, teal, colourAt(decoded(t, s.Files.Get("screencast-001.png")), 500, 500))
	assert.Equal(t, teal, colourAt(decoded(t, s.Files.Get("screencast-002.png")), 500, 500))

	assert.Contains(t, s.Do("browser-screencast", toolstest.Args{"format": "mp4", "duration": 0.5, "width": 320}), `"screencast.mp4"`)
	assert.Equal(t, "320,200", probed(t, s.Files.Get("screencast.mp4"), "width,height"))
	assert.Len(t, s.Current().Tabs(), 1)
	require.NoError(t, s.Close(t.Context()))
	assert.Equal(t, "960,600", probed(t, s.Files.Get("RECORDING"), "width,height"), "the run's own video is unharmed")
}
