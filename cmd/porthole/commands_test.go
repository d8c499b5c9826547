package main

import (
	"bufio"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/agent/model/modeltest"
	"porthole/cmd/porthole/portholetest"
	"porthole/operator/demo"
	"porthole/stream"
)

func TestDemoBuysTheLanternAndLeavesItsFiles(t *testing.T) {
	u := newUser(t)
	u.env = []string{"PORTHOLE_NO_SANDBOX=", "PORTHOLE_NATS_URL=nats://127.0.0.1:1"}
	got := u.run("demo")

	require.Equal(t, exitSuccess, got.code)
	assert.Regexp(t, `^The lantern is ordered\. The order number is HP-\w+, and the total is 39\.80 EUR with shipping\.\n$`, got.stdout)
	assert.Contains(t, got.stderr, "scripted stand-in")
	assert.Contains(t, got.stderr, "the Storm lantern is the cheapest")
	assert.NotContains(t, got.stderr, "\x1b", "a pipe gets plain text")

	where := regexp.MustCompile(`Saved .* in (.*)`).FindStringSubmatch(got.stderr)
	require.NotNil(t, where)
	assert.True(t, strings.HasPrefix(where[1], u.home))
	for _, name := range []string{"OUTPUT.json", "SCREENSHOT-1.jpg", "RECORDING.mp4"} {
		assert.FileExists(t, filepath.Join(where[1], name))
	}
	trace, err := os.ReadFile(filepath.Join(where[1], "TRACE.json"))
	require.NoError(t, err)
	assert.NotContains(t, string(trace)+got.stderr, demo.Password)
}

func TestRunPassesItsFlagsOnAndPrintsTheOutput(t *testing.T) {
	u := newUser(t)
	page := u.withModel(`<input type=file aria-label=Letter onchange="files[0].text().then(text => out.textContent = navigator.language + ' ' + text)"><h1 id=out></h1>`,
		func(turn modeltest.Turn) modeltest.Answer {
			if turn.Number == 1 {
				return modeltest.Call("browser-attach", modeltest.Args{"target": "input", "files": []string{"a, b.txt"}}).
					And(modeltest.Call("browser-wait", modeltest.Args{"text": "Dear Kim"}))
			}
			return modeltest.Call("finish", modeltest.Args{"answer": "Sent.", "output": modeltest.Args{"seen": turn.Line("Dear"), "key": turn.Key == "sk-from-the-variable", "warmth": turn.Temperature}})
		})
	// A name that is taken stays as it is.
	for name, content := range map[string]string{"a, b.txt": "Dear Kim", "schema.json": "\ufeff{\"type\": \"object\"}\r\n", "OUTPUT.json": "mine"} {
		require.NoError(t, os.WriteFile(filepath.Join(u.home, name), []byte(content), 0o600))
	}
	u.env = append(u.env, "PORTHOLE_API_KEY=sk-from-the-variable\r", "PORTHOLE_MAX_RUNS=")
	command := u.command("run", "-", "--files", "a, b.txt", "--output-schema", "@schema.json", "--browser-locale", "nb-NO",
		"--llm-temperature", "0.25", "--no-enable-recording", "--out", ".")
	command.Stdin = strings.NewReader("Send the letter at " + page + "\n")
	got := u.finish(command)

	require.Equal(t, exitSuccess, got.code)
	assert.JSONEq(t, `{"seen": "heading \"nb-NO Dear Kim\"", "key": true, "warmth": 0.25}`, got.stdout)
	mine, _ := os.ReadFile(filepath.Join(u.home, "OUTPUT.json"))
	assert.Equal(t, "mine", string(mine))
	assert.FileExists(t, filepath.Join(u.home, "OUTPUT (2).json"))
	assert.NoFileExists(t, filepath.Join(u.home, "RECORDING.mp4"))
}

func TestRunAsksOnStdinAndFailsWhenRefused(t *testing.T) {
	u := newUser(t)
	page := u.withModel(`<button onclick="this.after('Bought')">Buy</button>`, func(turn modeltest.Turn) modeltest.Answer {
		switch turn.Number {
		case 1:
			return modeltest.Say("Asking \x1b]0;title\a first.").And(modeltest.Call("ask", modeltest.Args{"question": "Which colour?"}))
		case 2:
			assert.Contains(t, turn.Heard(), "green")
			return modeltest.Click(turn.Ref(`button "Buy"`))
		default:
			return modeltest.Call("finish", modeltest.Args{"answer": "Not allowed.", "success": turn.Sees("Bought")})
		}
	})
	command := u.command("run", "Buy one at", page, "--interactive", "--approve-writes", "each", "--enable-recording=false", "--data-dir", "kept")
	command.Stdin = strings.NewReader("green\nno\n")
	got := u.finish(command)

	assert.Equal(t, exitFailure, got.code)
	assert.Equal(t, "Not allowed.\n", got.stdout)
	assert.Contains(t, got.stderr, "Which colour?")
	assert.NotContains(t, got.stderr, "\x1b", "a model cannot command the terminal")

	id := regexp.MustCompile(`run (\S+)`).FindStringSubmatch(got.stderr)[1]
	replayed := u.run("watch", id, "--data-dir", "kept")
	assert.Equal(t, exitFailure, replayed.code)
	assert.Equal(t, got.stdout, replayed.stdout)
}

func TestInterruptCancelsTheRunAndCleansUp(t *testing.T) {
	u := newUser(t)
	asked := make(chan struct{}, 1)
	page := u.withModel("<h1>Hello</h1>", func(modeltest.Turn) modeltest.Answer {
		asked <- struct{}{}
		return modeltest.Answer{Stall: true}
	})
	command, until := u.begin("run", "Read "+page, "--out", "files")
	until(stream.URL)
	<-asked
	require.NoError(t, command.Process.Signal(syscall.SIGINT))

	assert.Equal(t, stream.Cancelled, until(stream.Done).Status)
	_ = command.Wait()
	assert.Equal(t, exitFailure, command.ProcessState.ExitCode())
	assert.FileExists(t, filepath.Join(u.home, "files", "TRACE.json"))
}

func TestTheNextCommandClearsUpAfterOneThatWasKilled(t *testing.T) {
	u := newUser(t)
	page := u.withModel("<h1>Hello</h1>", func(turn modeltest.Turn) modeltest.Answer {
		return modeltest.Answer{Stall: strings.Contains(turn.Task(), "slowly")}.And(readHeading(turn))
	})
	killed, until := u.begin("run", "Read slowly "+page)
	until(stream.URL)
	require.NoError(t, killed.Process.Kill())
	_ = killed.Wait()
	left, _ := filepath.Glob(filepath.Join(u.tmp, "*", "jetstream"))
	require.Len(t, left, 1)

	assert.Equal(t, exitSuccess, u.run("run", "Read "+page).code)
	assert.NoDirExists(t, filepath.Dir(left[0]))
}

func TestASwitchTakesItsValueAsOtherFlagsDo(t *testing.T) {
	for line, want := range map[string][2]bool{
		"--enable-recording false --use-vision Read":      {false, true},
		"Read --enable-recording=no --use-vision TRUE":    {false, true},
		"--no-enable-recording --use-vision false Read":   {false, false},
		"--enable-recording Read --use-vision=0 --headed": {true, false},
	} {
		call, err := newParser().Parse(strings.Fields("run " + line))
		require.NoError(t, err, line)
		task, err := call.Selected().Target.Addr().Interface().(*runCommand).request(call)
		require.NoError(t, err, line)
		assert.Equal(t, "Read", task.Task, line)
		assert.Equal(t, want, [2]bool{*task.EnableRecording, task.UseVision}, line)
	}
}

func TestRunAndWatchUseAServiceThatDrainsOnSIGTERM(t *testing.T) {
	u := newUser(t)
	asked, release := make(chan struct{}, 1), make(chan struct{})
	page := u.withModel("<h1>High tide</h1>", func(turn modeltest.Turn) modeltest.Answer {
		if strings.Contains(turn.Task(), "slowly") {
			asked <- struct{}{}
			select {
			case <-release:
			case <-turn.Context.Done():
			}
		}
		return readHeading(turn)
	})
	u.env = append(u.env, "PORTHOLE_TOKEN=kim:the-first-long-secret,alex:the-second-long-secret")
	url, terminate := u.serve()
	u.env = []string{"PORTHOLE_SERVER=" + url, "PORTHOLE_TOKEN=kim:the-first-long-secret"}

	ran := u.run("run", "Read "+page, "--max-runs", "3", "--no-enable-recording")
	require.Equal(t, exitSuccess, ran.code)
	assert.Equal(t, "heading \"High tide\"\n", ran.stdout)
	assert.Contains(t, ran.stderr, "--max-runs does nothing beside --server")

	id := regexp.MustCompile(`· run (\S+)`).FindStringSubmatch(ran.stderr)[1]
	watched := u.run("watch", id)
	assert.Equal(t, exitSuccess, watched.code)
	assert.Equal(t, ran.stdout, watched.stdout)
	assert.Contains(t, watched.stderr, "Reading the page.")
	assert.Equal(t, exitWrongCall, u.run("watch", id, "--token", "the-second-long-secret").code, "another tenant's")

	slow, until := u.begin("run", "Read slowly "+page, "--no-enable-recording")
	until(stream.URL)
	<-asked
	ended := make(chan error, 1)
	go func() { ended <- terminate() }()
	require.Eventually(t, func() bool {
		response, err := http.Get(url + "/readyz")
		return err != nil || (response.Body.Close() == nil && response.StatusCode != http.StatusOK)
	}, time.Minute, 20*time.Millisecond)
	close(release)
	assert.True(t, until(stream.Done).Success, "a run that is under way gets to finish")
	assert.NoError(t, <-ended)
	assert.NoError(t, slow.Wait(), "and its files are fetched")
}

func TestAWrongCallSaysWhatToDo(t *testing.T) {
	u := newUser(t)
	for says, args := range map[string][]string{
		`did you mean "run"`:          {"rnu"},
		"See porthole run --help":     {"run"},
		`did you mean "--max-steps"`:  {"run", "Read", "--max-step", "3"},
		"must be from 1 to 500":       {"run", "Read", "--max-steps", "0"},
		"set PORTHOLE_API_KEY":        {"run", "Read", "--api-key", "sk-1"},
		"DEEPSEEK_API_KEY":            {"run", "Read"},
		"--files: open missing.txt":   {"run", "Read", "--files", "missing.txt"},
		"is not a data folder":        {"watch", "RUN", "--data-dir", "."},
		"add --server":                {"run", "Read", "--keep-open", "60"},
		"--profile needs a place":     {"run", "Read", "--profile", "shop"},
		"--routine needs a place":     {"run", "Read", "--routine", "daily"},
		"name one with --out":         {"run", "Read", "--out", filepath.Join(binary, "files")},
		"unknown flag --webhook-url":  {"demo", "--webhook-url", "http://127.0.0.1:1"},
		"unknown flag --allow-origin": {"demo", "--allow-origin", "http://127.0.0.1:1"},
		"--allow-network":             {"serve", "--allow-network", "10.0.0.0/99", "--listen", "127.0.0.1:0"},
	} {
		got := u.run(args...)
		assert.Equal(t, exitWrongCall, got.code, args)
		assert.Contains(t, got.stderr, says)
		assert.Empty(t, got.stdout)
	}
}

func TestAServiceThatCannotDoTheJobSaysWhatToDo(t *testing.T) {
	u := newUser(t)
	command := u.command("serve", "--listen", "127.0.0.1:0", "--token", "the-secret", "--browser", "no-such-browser")
	log, err := command.StderrPipe()
	require.NoError(t, err)
	url, err := portholetest.Serve(command)
	require.NoError(t, err)
	lines := bufio.NewScanner(log)
	for _, advice := range []string{"DEEPSEEK_API_KEY", "--browser"} {
		for lines.Scan() && !strings.Contains(lines.Text(), advice) {
			t.Log(lines.Text())
		}
		assert.Contains(t, lines.Text(), advice)
	}

	refused := u.run("run", "Read", "--server", url)
	assert.Equal(t, exitWrongCall, refused.code)
	assert.Contains(t, refused.stderr, "give it with --token")

	require.NoError(t, command.Process.Signal(syscall.SIGTERM))
	require.NoError(t, command.Wait())
	for _, name := range []string{"run", "watch"} {
		away := u.run(name, "anything", "--server", "127.0.0.1:0")
		assert.Equal(t, exitFailure, away.code)
		assert.Contains(t, away.stderr, "start one with porthole serve")
	}
}

func TestDoctor(t *testing.T) {
	u := newUser(t)
	u.env = []string{"DEEPSEEK_API_KEY=sk-a-key-to-keep"}
	well := u.run("doctor")
	assert.Equal(t, exitSuccess, well.code)
	for _, part := range []string{"browser", "sandbox", "recording", "fonts", "data folder", "keys", "settings"} {
		assert.Contains(t, well.stdout, part)
	}
	assert.NotContains(t, well.stdout, "sk-a-key-to-keep")

	u.env = nil
	ill := u.run("doctor", "--browser", "no-such-browser", "--data-dir", filepath.Join(binary, "data"), "--max-queue", "0")
	assert.Equal(t, exitFailure, ill.code)
	for _, advice := range []string{"--browser", "--data-dir", "DEEPSEEK_API_KEY", "--max-queue"} {
		assert.Contains(t, ill.stdout, advice)
	}
}

func TestHelpVersionAndCompletion(t *testing.T) {
	u := newUser(t)
	assert.Regexp(t, `^porthole \S+\n$`, u.run("--version").stdout)
	assert.Regexp(t, `^porthole \S+\n$`, u.run("version").stdout)
	assert.Contains(t, u.run().stdout, "porthole demo")
	assert.Contains(t, u.run("help", "run").stdout, "--max-steps")
	assert.Contains(t, u.run("completion", "bash").stdout, "-C porthole porthole")
	for line, want := range map[string]string{
		"porthole d":                          "demo\ndoctor\n",
		"porthole run task --approve":         "--approve-writes\n--approve-before\n",
		"porthole run task --approve-writes ": "never\nhost\neach\n",
		"porthole completion z":               "zsh\n",
	} {
		u.env = []string{"COMP_LINE=" + line}
		assert.Equal(t, want, u.run().stdout)
	}
}

func TestEveryFlagOfServeIsAVariable(t *testing.T) {
	for _, flag := range newParser().Model.Children[0].Flags {
		assert.Equal(t, []string{"PORTHOLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))}, flag.Envs)
	}
}
