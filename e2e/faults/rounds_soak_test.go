//go:build soak

package faults

const defaultRounds = 100
