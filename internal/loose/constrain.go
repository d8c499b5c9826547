package loose

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// constrain holds a decoded value to its field's enum and bounds.
func constrain(f field, v reflect.Value, path string) error {
	if choices := f.choices(); len(choices) > 0 {
		if err := choose(choices, v, path); err != nil {
			return err
		}
	}
	least, most := f.bound("min"), f.bound("max")
	if least == nil && most == nil {
		return nil
	}
	size, unit := measure(v)
	switch {
	case (least == nil || size >= *least) && (most == nil || size <= *most):
		return nil
	case most == nil:
		return refuse(path, "must be at least %s%s, not %s", spell(*least), unit, spell(size))
	case least == nil:
		return refuse(path, "must be at most %s%s, not %s", spell(*most), unit, spell(size))
	default:
		return refuse(path, "must be from %s to %s%s, not %s", spell(*least), spell(*most), unit, spell(size))
	}
}

// choose gives a text, or each text of a list, the spelling of the choice that it matches.
func choose(choices [][]string, v reflect.Value, path string) error {
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			if err := choose(choices, v.Index(i), path); err != nil {
				return err
			}
		}
		return nil
	}
	var known []string
	for _, words := range choices {
		if slices.ContainsFunc(words, func(word string) bool { return Fold(word) == Fold(v.String()) }) {
			v.SetString(words[0])
			return nil
		}
		known = append(known, words[0])
	}
	return refuse(path, "must be one of %s, not %.40q", strings.Join(known, ", "), v.String())
}

// measure returns what bounds apply to: a number's value, or the length of anything else.
func measure(v reflect.Value) (size float64, unit string) {
	switch {
	case v.Type() == reflect.TypeFor[Seconds]():
		return time.Duration(v.Int()).Seconds(), " seconds"
	case v.CanInt(), v.CanUint(), v.CanFloat():
		return v.Convert(reflect.TypeFor[float64]()).Float(), ""
	case v.Kind() == reflect.String:
		return float64(utf8.RuneCountInString(v.String())), " characters"
	default:
		return float64(v.Len()), " items"
	}
}

func (f field) bound(tag string) *float64 {
	bound, err := strconv.ParseFloat(f.Tag.Get(tag), 64)
	if err != nil {
		return nil
	}
	return &bound
}

func spell(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }
