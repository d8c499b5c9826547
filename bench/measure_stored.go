package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"porthole/agent/model"
	"porthole/agent/model/modeltest"
	"porthole/operator"
	"porthole/operator/request"
	"porthole/operator/runs"
	"porthole/operator/store"
	"porthole/sandbox/guard"
)

func init() { measure("stored", stored) }

// stored times start-up, up to a first list, and a page of the list, on a small store and a large one in turn.
func stored(ctx context.Context, r *rig) error {
	const few, many = 10_000, 100_000
	// Every write is synced, so on a disk the filling would take far longer.
	source, err := os.MkdirTemp("/dev/shm", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(source)
	var dirs []string
	for _, more := range []int{few, many - few} {
		if err := storeRuns(ctx, source, more); err != nil {
			return err
		}
		dir, err := r.folder()
		if err != nil {
			return err
		}
		if err := os.CopyFS(filepath.Join(dir, "data"), os.DirFS(source)); err != nil {
			return err
		}
		dirs = append(dirs, dir)
	}
	for round := range 1 + r.Repeat {
		var took [2]map[string]float64
		for i, dir := range dirs {
			if took[i], err = r.startAndList(dir); err != nil {
				return err
			}
		}
		for _, what := range []string{startUp, listPage} {
			if round > 0 {
				r.results.own(what+" with 10,000 stored runs, ms", took[0][what])
				r.results.own(what+" with 100,000, ms", took[1][what])
				r.results.own(what+" with 100,000, as a multiple of 10,000", took[1][what]/took[0][what])
			}
		}
	}
	return nil
}

const startUp, listPage = "Start-up", "A page of the list"

func (r *rig) startAndList(dir string) (map[string]float64, error) {
	began := time.Now()
	s, err := r.serve(dir, "--max-runs", "0")
	if err != nil {
		return nil, err
	}
	defer s.model.Close()
	defer s.command.Wait()                          //nolint:errcheck // the next start shows a store that was harmed
	defer s.command.Process.Signal(syscall.SIGTERM) //nolint:errcheck // it may have ended
	page, err := s.list("")
	took := map[string]float64{startUp: milliseconds(time.Since(began))}
	const pages = 10
	began = time.Now()
	for i := 0; i < pages && err == nil; i++ {
		page, err = s.list(page.Next)
	}
	took[listPage] = milliseconds(time.Since(began)) / pages
	return took, err
}

func (s *service) list(cursor string) (page runs.Page, err error) {
	response, err := http.Get(s.url + "/operator/runs?cursor=" + cursor)
	if err != nil {
		return page, err
	}
	defer response.Body.Close()
	if err = json.NewDecoder(response.Body).Decode(&page); err == nil && len(page.Runs) != 50 {
		err = fmt.Errorf("the list answered %s with %d runs", response.Status, len(page.Runs))
	}
	return page, err
}

// storeRuns adds ended runs to a data folder. One is real; the rest are copies of it, which is many times quicker.
func storeRuns(ctx context.Context, dir string, count int) error {
	data, err := store.Open(ctx, store.Config{Dir: dir})
	if err != nil {
		return err
	}
	defer data.Close()
	id, err := storeRun(ctx, data)
	if err != nil {
		return err
	}
	var log []store.Entry
	for entry, err := range data.Logs.Scan(ctx, store.TenantKey(operator.DefaultTenant, id), 0) {
		if log = append(log, entry); err != nil {
			return err
		}
	}
	adding, going := errgroup.WithContext(ctx)
	adding.SetLimit(256)
	for i := 1; i < count && going.Err() == nil; i++ {
		adding.Go(func() error { return copyRun(going, data, id, log) })
	}
	return cmp.Or(adding.Wait(), ctx.Err())
}

// storeRun accepts a run and cancels it, which needs no browser or model.
func storeRun(ctx context.Context, data *store.Store) (id string, err error) {
	nowhere, err := guard.New(nil, "")
	if err != nil {
		return "", err
	}
	models, err := model.NewCatalog(model.Config{Default: modeltest.Name, BaseURL: "http://127.0.0.1/never-called", Guard: nowhere})
	if err != nil {
		return "", err
	}
	task, err := request.Parse([]byte(`{"task": "Find the price of tea."}`))
	if err != nil {
		return "", err
	}
	service, err := runs.Open(ctx, runs.Config{Store: data, Models: models, MaxQueue: 1})
	if err != nil {
		return "", err
	}
	defer service.Drain(ctx)
	run, err := service.Start(ctx, operator.DefaultTenant, task, runs.StartOptions{})
	if err == nil {
		_, err = service.Cancel(ctx, operator.DefaultTenant, run.ID)
	}
	return run.ID, err
}

var listedPattern = regexp.MustCompile(`"listed":\[[\d,]*]`)

// copyRun knows how package runs lists a run. If that changes, the list comes back short and the measurement fails.
func copyRun(ctx context.Context, data *store.Store, original string, log []store.Entry) (err error) {
	id := uuid.Must(uuid.NewV7()).String()
	var listed [2]store.Rev
	for i, list := range [][]string{{"all"}, {"ended", "cancelled"}} {
		if listed[i], err = data.Index.Add(ctx, store.TenantKey(operator.DefaultTenant, list...), fmt.Appendf(nil, `{"id":%q}`, id)); err != nil {
			return err
		}
	}
	key := store.TenantKey(operator.DefaultTenant, id)
	for _, entry := range log {
		copied := listedPattern.ReplaceAll(bytes.ReplaceAll(entry.Data, []byte(original), []byte(id)), fmt.Appendf(nil, `"listed":[%d,%d]`, listed[0], listed[1]))
		if _, err := data.Logs.Add(ctx, key, copied); err != nil {
			return err
		}
	}
	_, err = data.Files.Add(ctx, key, []byte("{}")) // a run that took a step has files
	return err
}
