package store

import (
	"crypto/cipher"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"golang.org/x/crypto/chacha20poly1305"
)

const shortestKey = 16

// keyring derives every other key from the secret key.
type keyring struct {
	secret []byte
	sealer sealer
}

func newKeyring(secret string) keyring {
	k := keyring{secret: []byte(secret)}
	k.sealer = newSealer(k.derive("seal"))
	return k
}

func (k keyring) derive(purpose string) []byte {
	mac := hmac.New(sha256.New, k.secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Key returns 32 bytes that depend on the secret key and the purpose alone, so every node has the same.
func (s *Store) Key(purpose string) []byte { return s.keys.derive("key:" + purpose) }

// Token turns any text into one level of a key. The text cannot be told from it without the secret key.
func (s *Store) Token(text string) string {
	return hex.EncodeToString(s.keys.derive("token:" + text)[:16])
}

// TenantKey joins a tenant and further levels into a key. The levels are tokens, or wildcards in a pattern.
func TenantKey(tenant string, levels ...string) string {
	return "t" + hex.EncodeToString([]byte(tenant)) + "." + strings.Join(levels, ".")
}

// SplitKey undoes TenantKey.
func SplitKey(key string) (tenant string, levels []string) {
	levels = strings.Split(key, ".")
	name, _ := hex.DecodeString(strings.TrimPrefix(levels[0], "t"))
	return string(name), levels[1:]
}

// sealer encrypts data and binds it to a place, so that it opens nowhere else.
type sealer struct{ aead cipher.AEAD }

func newSealer(key []byte) sealer {
	sized := sha256.Sum256(key)
	aead, _ := chacha20poly1305.NewX(sized[:]) // it fails only for a key of another size
	return sealer{aead}
}

func (s sealer) seal(place string, plain []byte) []byte {
	nonce := make([]byte, s.aead.NonceSize(), s.aead.NonceSize()+len(plain)+s.aead.Overhead())
	_, _ = rand.Read(nonce) // it never fails
	return s.aead.Seal(nonce, nonce, plain, []byte(place))
}

func (s sealer) open(place string, sealed []byte) ([]byte, error) {
	size := s.aead.NonceSize()
	if len(sealed) < size {
		return nil, errors.New("sealed data is cut short")
	}
	return s.aead.Open(nil, sealed[:size], sealed[size:], []byte(place))
}
