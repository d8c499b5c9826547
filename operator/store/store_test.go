package store_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"porthole/operator/store"
	"porthole/operator/store/storetest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestFolderIsPrivateLockedAndLasting(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "data")
	s := storetest.Open(t, store.Config{Dir: dir})
	info, err := os.Stat(dir)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o700), info.Mode().Perm())
	require.NoError(t, s.Ready())

	_, err = store.Open(t.Context(), store.Config{Dir: dir})
	require.ErrorContains(t, err, "another Porthole process")

	key := s.Key("links")
	_, err = s.Logs.Append(t.Context(), "a.b", []byte("kept"), 0)
	require.NoError(t, err)
	s.Close()

	_, err = store.Open(t.Context(), store.Config{Dir: dir, SecretKey: "another key, long enough"})
	require.ErrorContains(t, err, "another --secret-key")

	s = storetest.Open(t, store.Config{Dir: dir})
	assert.Equal(t, key, s.Key("links"))
	assert.NotEqual(t, key, s.Key("tokens"))
	entry, err := s.Logs.Last(t.Context(), "a.b")
	require.NoError(t, err)
	assert.Equal(t, "kept", string(entry.Data))
}

func TestNewerFormatIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "format"), []byte("99\n"), 0o600))
	before := storetest.Contents(t, dir)
	_, err := store.Open(t.Context(), store.Config{Dir: dir})
	require.ErrorContains(t, err, "format 99")
	assert.Equal(t, before, storetest.Contents(t, dir))

	server := storetest.Serve(t)
	conn, err := nats.Connect(server.URL)
	require.NoError(t, err)
	defer conn.Close()
	js, err := jetstream.New(conn)
	require.NoError(t, err)
	_, err = js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "PORTHOLE_META", Subjects: []string{"porthole.meta.>"}})
	require.NoError(t, err)
	_, err = js.Publish(t.Context(), "porthole.meta.mark", []byte(`{"format":99}`))
	require.NoError(t, err)
	_, err = store.Open(t.Context(), store.Config{URL: server.URL, SecretKey: storetest.SecretKey})
	require.ErrorContains(t, err, "format 99")
	account, err := js.AccountInfo(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, account.Streams)
}

func TestWrongFlagsAreNamed(t *testing.T) {
	for want, config := range map[string]store.Config{
		"--nats-url needs --secret-key": {URL: "nats://127.0.0.1:1"},
		"at least 16 characters":        {Dir: t.TempDir(), SecretKey: "short"},
		"--replicas needs --nats-url":   {Dir: t.TempDir(), Replicas: 3},
	} {
		_, err := store.Open(t.Context(), config)
		assert.ErrorContains(t, err, want)
	}
}

func TestOneOfManyAppendsWins(t *testing.T) {
	s := storetest.Open(t, store.Config{})
	var wins atomic.Int32
	var racers sync.WaitGroup
	for range 20 {
		racers.Go(func() {
			if _, err := s.Logs.Append(t.Context(), "a.race", nil, 0); err == nil {
				wins.Add(1)
			} else {
				assert.ErrorIs(t, err, store.ErrConflict)
			}
		})
	}
	racers.Wait()
	assert.EqualValues(t, 1, wins.Load())

	first, err := s.Logs.AppendAs(t.Context(), "name", "a.again", nil, 0)
	require.NoError(t, err)
	second, err := s.Logs.AppendAs(t.Context(), "name", "a.again", nil, 0)
	require.NoError(t, err)
	assert.Equal(t, first, second, "a write whose answer was lost is not made twice")
}

func TestPreviousAgreesWithScan(t *testing.T) {
	s := storetest.Open(t, store.Config{})
	random := rand.New(rand.NewPCG(1, 2))
	keys := []string{"a.rare", "a.some", "a.some", "a.some"}
	keys = append(keys, slices.Repeat([]string{"a.most"}, 30)...)
	for range 150 {
		rev, err := s.Index.Add(t.Context(), keys[random.IntN(len(keys))], nil)
		require.NoError(t, err)
		if random.IntN(5) == 0 {
			require.NoError(t, s.Index.Remove(t.Context(), rev))
			require.NoError(t, s.Index.Remove(t.Context(), rev))
		}
	}
	for _, key := range []string{"a.rare", "a.some", "a.most", "a.none"} {
		var forwards, backwards []store.Rev
		for entry, err := range s.Index.Scan(t.Context(), key, 0) {
			require.NoError(t, err)
			forwards = append(forwards, entry.Rev)
		}
		entry, err := s.Index.Previous(t.Context(), key, 1<<40)
		for ; err == nil; entry, err = s.Index.Previous(t.Context(), key, entry.Rev) {
			backwards = append(backwards, entry.Rev)
		}
		require.ErrorIs(t, err, store.ErrNotFound)
		slices.Reverse(backwards)
		assert.Equal(t, forwards, backwards, key)
	}
}

func TestBlobsSeekAndPurgeFreesTheDisk(t *testing.T) {
	dir := t.TempDir()
	s := storetest.Open(t, store.Config{Dir: dir})
	data := make([]byte, 2*store.MaxEntry+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	stored, err := s.PutBlob(t.Context(), "a.run", bytes.NewReader(data))
	require.NoError(t, err)
	blob, whole := slices.Concat(store.Inline([]byte("head")), stored), slices.Concat([]byte("head"), data)

	for _, offset := range []int64{0, 3, store.MaxEntry - 10, int64(len(whole)) - 100} {
		got, err := io.ReadAll(io.NewSectionReader(s.OpenBlob(t.Context(), blob), offset, 200))
		require.NoError(t, err)
		assert.Equal(t, whole[offset:min(offset+200, int64(len(whole)))], got)
	}

	require.True(t, storetest.Holds(t, dir, data[:64]))
	require.NoError(t, s.Files.Purge(t.Context(), "a.run"))
	assert.False(t, storetest.Holds(t, dir, data[:64]))
	_, err = s.ReadBlob(t.Context(), blob)
	assert.ErrorIs(t, err, store.ErrNotFound)
}

func TestCollection(t *testing.T) {
	dir, ctx := t.TempDir(), t.Context()
	s := storetest.Open(t, store.Config{Dir: dir})
	notes := store.NewCollection[string](s, "notes")
	const name = "my login: *.ü >"
	long := strings.Repeat("canary-value ", 100_000)

	rev, err := notes.Swap(ctx, "", name, "canary-value", 0)
	require.NoError(t, err)
	_, err = notes.Swap(ctx, "", name, "late", 0)
	require.ErrorIs(t, err, store.ErrConflict)
	_, err = notes.Swap(ctx, "", name, long, rev)
	require.NoError(t, err)
	require.NoError(t, notes.Put(ctx, "team.b", name, "theirs"))

	got, _, err := notes.Get(ctx, "", name)
	require.NoError(t, err)
	assert.True(t, got == long)
	items, err := notes.List(ctx, "")
	require.NoError(t, err)
	require.Len(t, items, 1)
	assert.Equal(t, name, items[0].Name)
	assert.False(t, storetest.Holds(t, dir, "canary-value"))
	assert.False(t, storetest.Holds(t, dir, "my login"))

	sealed := s.SealedHeads(t, "")
	require.Len(t, sealed, 1, "the replaced value is gone")
	require.True(t, storetest.Holds(t, dir, sealed[0]))
	require.NoError(t, notes.Delete(ctx, "", name))
	assert.False(t, storetest.Holds(t, dir, sealed[0]), "the key to the value is overwritten")
	require.ErrorIs(t, notes.Delete(ctx, "", name), store.ErrNotFound)
	got, _, err = notes.Get(ctx, "team.b", name)
	require.NoError(t, err)
	assert.Equal(t, "theirs", got)
}

func TestTailMissesNothingAcrossARestart(t *testing.T) {
	server := storetest.Serve(t)
	writer, reader := server.Open(t), server.Open(t)
	var rev store.Rev
	write := func(n int) {
		var err error
		rev, err = writer.Logs.Append(t.Context(), "a.run", fmt.Append(nil, n), rev)
		require.NoError(t, err)
	}
	write(0)
	tail, err := reader.Tail("a.run")
	require.NoError(t, err)
	defer tail.Close()
	write(1)
	server.Stop()
	server.Start()
	write(2)
	write(3)
	for n := range 4 {
		entry, err := tail.Next(t.Context())
		require.NoError(t, err)
		assert.Equal(t, fmt.Sprint(n), string(entry.Data))
	}
	reader.Whisper("a.run", []byte("psst"))
	entry, err := tail.Next(t.Context())
	require.NoError(t, err)
	assert.Equal(t, store.Entry{Key: "a.run", Data: []byte("psst")}, entry)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = tail.Next(ended)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestTopic(t *testing.T) {
	topic := store.NewTopic[int, int](storetest.Open(t, store.Config{}), "double")
	_, err := topic.Call(t.Context(), 1)
	require.ErrorIs(t, err, store.ErrNoAnswer)
	stop, err := topic.Listen(func(n int, answer func(int) error) { assert.NoError(t, answer(2*n)) })
	require.NoError(t, err)
	defer stop()
	got, err := topic.Call(t.Context(), 21)
	require.NoError(t, err)
	assert.Equal(t, 42, got)
}

func TestRoom(t *testing.T) {
	const mib, gib = 1 << 20, 1 << 30
	assert.Equal(t, store.Plenty, store.RoomOn(100*gib, gib))
	assert.Equal(t, store.Low, store.RoomOn(100*gib, 500*mib))
	assert.Equal(t, store.Full, store.RoomOn(100*gib, 200*mib))
	assert.Equal(t, store.Plenty, store.RoomOn(64*mib, 60*mib), "a small disk is usable")
}
