//go:build e2e && !soak

package faults

const defaultRounds = 3
