package secret

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"porthole/internal/text"
	"porthole/sandbox/guard"
)

// keyMark stands where a key was. It is no placeholder: a key cannot be typed.
const keyMark = "[redacted]"

// Each secret costs the redactor memory and time, so their size and number are bounded.
const (
	maxSecrets    = 100
	maxValueBytes = 8 << 10
	maxTotalBytes = 64 << 10
)

const nameSyntax = `[\pL_][\pL\pN_.-]*`

var (
	validName   = regexp.MustCompile(`^` + nameSyntax + `$`)
	placeholder = regexp.MustCompile(`\{\{\s*(` + nameSyntax + `)\s*\}\}`)
	// dummyKey is what people give a local model that wants no key: "ollama", "none". Hiding it would hide a common word.
	dummyKey = regexp.MustCompile(`^([A-Za-z]{0,7}|.{0,3})$`)
)

// A Vault holds the secrets and keys of one run. It is safe for concurrent use. A nil *Vault has none.
type Vault struct {
	entries  map[string]entry
	withheld bool
	text     []string // names whose placeholders are typed as they stand
	redactor atomic.Pointer[redactor]

	adding  sync.Mutex
	settled *redactor // the redactor, less what is being typed
	typed   int       // bytes, in all
	typing  string
}

type entry struct {
	value   string
	totp    *generator
	domains guard.Domains
}

// NewVault checks the secrets, whose Ref must already be replaced by what it names, and returns a Vault that hides
// them and the keys. Its errors name the secret and never show a value.
func NewVault(secrets map[string]Secret, keys ...string) (*Vault, error) {
	total := 0
	for _, s := range secrets {
		total += len(s.Value) + len(s.TOTP)
	}
	if len(secrets) > maxSecrets || total > maxTotalBytes {
		return nil, fmt.Errorf("a run takes at most %d secrets, of %d KiB in all", maxSecrets, maxTotalBytes>>10)
	}
	v := &Vault{entries: make(map[string]entry, len(secrets)), settled: &redactor{}}
	v.redactor.Store(v.settled)
	for _, name := range slices.Sorted(maps.Keys(secrets)) {
		e, err := newEntry(name, secrets[name])
		if err != nil {
			return nil, fmt.Errorf("secret %q: %w", text.Clip(name, 60), err)
		}
		v.entries[name] = e
		if e.totp != nil {
			v.hide(mark(name), secrets[name].TOTP, e.totp.seed)
		} else {
			v.hide(mark(name), e.value)
		}
	}
	for _, key := range keys {
		v.Add(key)
	}
	return v, nil
}

func newEntry(name string, s Secret) (e entry, err error) {
	switch {
	case !validName.MatchString(name):
		return e, errors.New("a name begins with a letter, and has only letters, digits, _, - and dots")
	case len(s.Value)+len(s.TOTP) > maxValueBytes:
		return e, fmt.Errorf("it is longer than %d KiB", maxValueBytes>>10)
	case s.Ref != "" && s.Value == "" && s.TOTP == "":
		return e, fmt.Errorf("the server keeps no secret named %q", text.Clip(s.Ref, 60))
	case (s.Value == "") == (s.TOTP == ""):
		return e, errors.New("give exactly one of value, totp and ref")
	}
	if e.domains, err = guard.ParseDomains(s.Domains); err != nil {
		return e, err
	}
	if e.domains.Empty() {
		return e, errors.New("say where it may be typed, with its own domains, allowed_domains or start_url")
	}
	if e.value = s.Value; s.TOTP != "" {
		e.totp, err = newGenerator(s.TOTP)
	}
	return e, err
}

func mark(name string) string { return "{{" + name + "}}" }

// Names returns the secrets' names, sorted.
func (v *Vault) Names() []string {
	if v == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(v.entries))
}

// Add hides one more key from now on. It does nothing on a nil Vault.
func (v *Vault) Add(key string) {
	if key = strings.TrimSpace(key); v != nil && !dummyKey.MatchString(key) {
		v.hide(keyMark, text.Head(key, maxValueBytes))
	}
}

func (v *Vault) hide(mark string, values ...string) {
	v.adding.Lock()
	defer v.adding.Unlock()
	for _, value := range values {
		v.settled = v.settled.with(mark, value)
	}
	v.redactor.Store(v.withTyping())
}

// TakeAsText makes Expand leave alone the placeholders that a caller's value holds. It comes before any other use.
func (v *Vault) TakeAsText(value string) {
	for _, match := range placeholder.FindAllStringSubmatch(value, -1) {
		v.text = append(v.text, match[1])
	}
}

// HasPlaceholder reports whether s holds anything that Expand would replace or refuse.
func HasPlaceholder(s string) bool { return placeholder.MatchString(s) }

// Expand replaces each {{NAME}} in s, which is about to be typed into the frame at frameURL (its origin will do).
// It fails if a name is unknown, or the frame is outside that secret's domains. Values are not expanded again.
func (v *Vault) Expand(s, frameURL string) (string, error) {
	var failure error
	expanded := placeholder.ReplaceAllStringFunc(s, func(match string) string {
		name := placeholder.FindStringSubmatch(match)[1]
		if v != nil && slices.Contains(v.text, name) {
			return match
		}
		value, err := v.value(name, frameURL)
		if failure == nil {
			failure = err
		}
		return value
	})
	if failure != nil {
		return "", failure
	}
	return expanded, nil
}

func (v *Vault) value(name, frameURL string) (string, error) {
	if v != nil && v.withheld {
		return "", fmt.Errorf("%s cannot be used here: this browser, or its proxy, is outside the sandbox and gets no secrets", mark(name))
	}
	names := v.Names()
	if !slices.Contains(names, name) {
		if len(names) == 0 {
			return "", fmt.Errorf("%s is not a secret: this run has none", mark(name))
		}
		return "", fmt.Errorf("%s is not a secret; there are {{%s}}", mark(name), strings.Join(names, "}}, {{"))
	}
	e := v.entries[name]
	if e.domains.Check(frameURL) != nil {
		return "", fmt.Errorf("%s may be typed only on %s, and this field belongs to %s", mark(name), e.domains, text.Clip(frameURL, 100))
	}
	if e.totp == nil {
		return e.value, nil
	}
	code, err := e.totp.code(time.Now())
	v.hide(mark(name), code)
	return code, err
}

// ValuesFor returns the fixed values that may be typed at an origin, less those too short to tell from ordinary text.
func (v *Vault) ValuesFor(origin string) (values []string) {
	const shortest = 4
	for _, name := range v.Names() {
		if e := v.entries[name]; !v.withheld && len(e.value) >= shortest && e.domains.Check(origin) == nil {
			values = append(values, e.value)
		}
	}
	return values
}

// Withheld returns a Vault that hides what v hides now, and expands nothing: the one for a browser that is not trusted.
func (v *Vault) Withheld() *Vault {
	if v == nil {
		return nil
	}
	withheld := &Vault{withheld: true, settled: v.redactor.Load()}
	withheld.redactor.Store(withheld.settled)
	return withheld
}
