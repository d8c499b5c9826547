package secret

// Withheld returns a Vault that hides what v hides now, and expands nothing: the one for a browser that is not trusted.
func (v *Vault) Withheld() *Vault {
	if v == nil {
		return nil
	}
	withheld := &Vault{withheld: true}
	withheld.redactor.Store(v.redactor.Load())
	return withheld
}
