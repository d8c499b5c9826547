package secret

import (
	"errors"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"
)

var errSeed = errors.New("totp must be a base32 seed or an otpauth://totp/ URL")

// A generator makes one-time codes (RFC 6238).
type generator struct {
	seed    string
	options totp.ValidateOpts
}

// newGenerator reads an otpauth:// URL, or a seed as sites show it: in any case, perhaps in groups.
func newGenerator(typed string) (*generator, error) {
	g := &generator{seed: strings.TrimSpace(typed), options: totp.ValidateOpts{Digits: otp.DigitsSix}}
	if strings.HasPrefix(strings.ToLower(g.seed), "otpauth:") {
		key, err := otp.NewKeyFromURL(g.seed)
		if err != nil || !strings.EqualFold(key.Type(), "totp") || key.Digits() < 4 || key.Digits() > 10 {
			return nil, errSeed
		}
		g.seed = key.Secret()
		g.options = totp.ValidateOpts{Period: uint(key.Period()), Digits: key.Digits(), Algorithm: key.Algorithm(), Encoder: key.Encoder()}
	}
	g.seed = strings.ToUpper(strings.NewReplacer(" ", "", "-", "", "=", "").Replace(g.seed))
	if _, err := g.code(time.Now()); err != nil || g.seed == "" {
		return nil, errSeed
	}
	return g, nil
}

func (g *generator) code(at time.Time) (string, error) {
	return totp.GenerateCodeCustom(g.seed, at, g.options)
}
