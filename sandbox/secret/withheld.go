package secret

// Withheld returns a Vault that hides what v hides now, and expands nothing: the one for a browser that is not trusted.
func (v *Vault) Withheld() *Vault {
	if v == nil {
		return nil
	}
	withheld := &Vault{withheld: true, settled: v.redactor.Load()}
	withheld.redactor.Store(withheld.settled)
	return withheld
}
