package main

import (
	"io"
	"os"
	"time"

	"github.com/rs/zerolog"
)

// logging is the flag that every command with a service in it takes.
type logging struct {
	LogLevel string `group:"Service" enum:",debug,info,warn,error" default:"" placeholder:"LEVEL" help:"The least that is logged to stderr: debug, info, warn or error."`
}

// logger writes JSON lines to stderr, or lines for people if that is a terminal.
func (l logging) logger(usual zerolog.Level) zerolog.Logger {
	level := usual
	if l.LogLevel != "" {
		level, _ = zerolog.ParseLevel(l.LogLevel) // the flag takes no other
	}
	var out io.Writer = os.Stderr
	if isTerminal(os.Stderr) {
		out = zerolog.ConsoleWriter{Out: os.Stderr, TimeFormat: time.TimeOnly}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}
