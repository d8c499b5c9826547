package catalogue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"

	"porthole/agent/tools"
	"porthole/internal/loose"
	"porthole/internal/text"
	"porthole/sandbox"
)

// loadedExtension is a browser's extension, if it has one.
type loadedExtension struct {
	*sandbox.Extension
	dir      string
	manifest struct {
		Name, Version string
		Action        struct {
			Popup string `json:"default_popup"`
		}
		SidePanel struct {
			Path string `json:"default_path"`
		} `json:"side_panel"`
		OptionsPage string                `json:"options_page"`
		Options     struct{ Page string } `json:"options_ui"`
		Background  struct {
			Worker string `json:"service_worker"`
		}
	}
}

func (e *loadedExtension) readManifest() error {
	written, err := os.ReadFile(filepath.Join(e.dir, "manifest.json"))
	if err != nil {
		return errors.New("the extension's manifest.json cannot be read")
	}
	e.manifest = loadedExtension{}.manifest
	if err := json.Unmarshal([]byte(strings.TrimPrefix(string(written), "\ufeff")), &e.manifest); err != nil {
		return fmt.Errorf("the extension's manifest.json is not valid: %w", err)
	}
	return nil
}

// started waits for the service worker, if there is one.
func (e *loadedExtension) started(ctx context.Context) (err error) {
	if e.manifest.Background.Worker != "" {
		_, err = e.Worker(ctx)
	}
	return err
}

func (e *loadedExtension) String() string {
	return fmt.Sprintf("the extension %q %s (%s)", e.manifest.Name, e.manifest.Version, e.ID)
}

// extensionFolder finds a folder by comparing names, so that no path of a caller's is ever followed.
func extensionFolder(root, name string) (string, error) {
	if root == "" {
		return "", errors.New("the server has no extensions: start it with --extensions-dir, the folder that holds them unpacked")
	}
	root, err := filepath.Abs(root)
	if err != nil {
		return "", err
	}
	entries, _ := os.ReadDir(root) // a folder that cannot be read has none
	folders := map[string]string{}
	var names []string
	note := func(dir string) {
		if _, err := os.Stat(filepath.Join(dir, "manifest.json")); err == nil {
			folders[filepath.Base(dir)], names = dir, append(names, filepath.Base(dir))
		}
	}
	note(root)
	for _, entry := range entries {
		note(filepath.Join(root, entry.Name()))
	}
	switch name = strings.TrimSuffix(strings.TrimPrefix(name, "./"), "/"); {
	case len(names) == 0:
		return "", errors.New("--extensions-dir holds no folder with a manifest.json")
	case len(names) == 1 && (name == "" || name == "."):
		return folders[names[0]], nil
	case folders[name] == "":
		return "", tools.BadArguments("give name one of the server's extensions: %q", text.Nearest(name, names, 20))
	}
	return folders[name], nil
}

type extensionLaunchArgs struct {
	Name string `json:"name,omitzero" alias:"extension,path,dir,folder,extensionPath" jsonschema:"its folder's name; optional if the server has one"`
	URL  string `json:"url,omitzero" jsonschema:"to open"`
}

func launchExtension(ctx context.Context, c *tools.Call, a extensionLaunchArgs) (tools.Result, error) {
	var e loadedExtension
	var err error
	if e.dir, err = extensionFolder(c.Config().ExtensionsDir, a.Name); err != nil {
		return tools.Result{}, err
	}
	if err := e.readManifest(); err != nil {
		return tools.Result{}, err
	}
	held, err := c.Add(ctx, tools.Held{}, func(options sandbox.Options) (*sandbox.Browser, error) {
		if e.Extension, err = c.Config().Pool.LaunchExtension(ctx, options, e.dir); err != nil {
			return nil, err
		}
		return e.Browser, nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	*tools.State[loadedExtension](c.Session, held.Browser) = e
	if err := e.started(ctx); err != nil {
		return tools.Result{}, err
	}
	return introduce(ctx, c, held, "Loaded "+e.String()+" in", a.URL)
}

// currentExtension returns that of the current browser, or else of the one that was current most lately.
func currentExtension(c *tools.Call) (*loadedExtension, error) {
	for _, browser := range slices.Backward(c.Browsers()) {
		if e := tools.State[loadedExtension](c.Session, browser); e.Extension != nil {
			return e, nil
		}
	}
	return nil, errors.New("no extension is loaded: call extension-launch first")
}

// inExtension is embedded in arguments whose write goes to the extension.
type inExtension struct{}

func (inExtension) Destination(_ context.Context, c *tools.Call) (string, error) {
	e, err := currentExtension(c)
	if err != nil {
		return "", err
	}
	return e.URL(""), nil
}

type extensionOpenArgs struct {
	Page string `json:"page,omitzero" alias:"target,view,type,kind,surface,action,path,name" default:"popup" jsonschema:"popup, sidepanel, options, or the path of an HTML file in it"`
}

func openExtension(ctx context.Context, c *tools.Call, a extensionOpenArgs) (tools.Result, error) {
	e, err := currentExtension(c)
	if err != nil {
		return tools.Result{}, err
	}
	m := e.manifest
	file := map[string]string{"popup": m.Action.Popup, "sidepanel": m.SidePanel.Path, "options": cmp.Or(m.Options.Page, m.OptionsPage)}[strings.TrimSuffix(loose.Fold(a.Page), "page")]
	if strings.Contains(a.Page, ".htm") {
		file = a.Page
	}
	if file == "" {
		return tools.Result{}, fmt.Errorf("the extension's manifest names no %.80q; give popup, sidepanel, options or an HTML file's path", a.Page)
	}
	c.MakeCurrent(e.Browser)
	tab, err := c.Tab(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	return createTab(ctx, tab, e.URL(file))
}

type backgroundArgs struct {
	inExtension
	Expression string        `json:"expression" alias:"script,code,function,js,source,value"`
	Timeout    loose.Seconds `json:"timeout,omitzero" min:"0.1" max:"120" jsonschema:"seconds; 30 by default"`
}

func runInExtension(ctx context.Context, c *tools.Call, a backgroundArgs) (tools.Result, error) {
	e, err := currentExtension(c)
	if err != nil {
		return tools.Result{}, err
	}
	if e.manifest.Background.Worker == "" {
		return tools.Result{}, errors.New("the extension's manifest names no service worker")
	}
	worker, err := e.Worker(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	value, err := runScript(ctx, c, worker, func(ctx context.Context, params runtime.EvaluateParams) (runtime.EvaluateResult, error) {
		return cdp.Call(ctx, worker, runtime.Evaluate, params)
	}, a.Expression, a.Timeout)
	if err != nil {
		return tools.Result{}, err
	}
	return showValue(c, value, sandbox.Effects{}), nil
}

func reloadExtension(ctx context.Context, c *tools.Call, _ struct{}) (tools.Result, error) {
	e, err := currentExtension(c)
	if err != nil {
		return tools.Result{}, err
	}
	if err := e.readManifest(); err != nil {
		return tools.Result{}, err
	}
	if err := e.Reload(ctx); err != nil {
		return tools.Result{}, err
	}
	return tools.Say("Reloaded %s.", e), e.started(ctx)
}

type extensionStorageArgs struct {
	inExtension
	Action string          `json:"action,omitzero" enum:"get|read,set|write,remove,clear" default:"get"`
	Area   string          `json:"area,omitzero" alias:"type,storage,storageArea" enum:"local,sync,session,managed" default:"local"`
	Key    []string        `json:"key,omitzero" alias:"keys,name" jsonschema:"get without one gives all"`
	Value  json.RawMessage `json:"value,omitzero" jsonschema:"for the key"`
	Items  map[string]any  `json:"items,omitzero" alias:"data,values" jsonschema:"to set several"`
	Part   int             `json:"part,omitzero" min:"0" jsonschema:"of a long get"`
}

func (a extensionStorageArgs) Writes() bool { return a.Action != "get" }

func extensionStorage(ctx context.Context, c *tools.Call, a extensionStorageArgs) (tools.Result, error) {
	e, err := currentExtension(c)
	if err != nil {
		return tools.Result{}, err
	}
	if len(a.Key) == 1 && a.Value != nil {
		a.Items = map[string]any{a.Key[0]: a.Value}
	}
	if a.Action == "set" && len(a.Items) == 0 || a.Action == "remove" && len(a.Key) == 0 {
		return tools.Result{}, tools.BadArguments("set needs a key and a value, or items; remove needs a key")
	}
	var keys any // null stands for all
	if len(a.Key) > 0 {
		keys = a.Key
	}
	session, err := e.privileged(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	var held string
	if err := runSnippetIn(ctx, session, 0, "extension-storage", &held, a.Area, a.Action, keys, a.Items); err != nil {
		return tools.Result{}, err
	}
	return inParts(c, fmt.Sprintf("The extension's %s storage now", a.Area), held, a.Part)
}

// privileged returns a part of the extension that has its APIs: its worker, or else one of its pages.
func (e *loadedExtension) privileged(ctx context.Context) (cdp.Session, error) {
	if e.manifest.Background.Worker != "" {
		return e.Worker(ctx)
	}
	for _, tab := range e.Browser.Tabs() {
		if strings.HasPrefix(tab.URL(), e.URL("")) {
			return tab, nil
		}
	}
	return nil, errors.New("the extension has no service worker: open one of its pages with extension-open first")
}
