package catalogue

import (
	"fmt"
	"strings"

	"porthole/agent/tools"
	"porthole/internal/text"
)

// partSize is the most bytes in one part of a long text.
const partSize = 16_000

// inParts is partOf for a text that may hold secrets, which the end of a part could split.
func inParts(c *tools.Call, source, whole string, number int) (tools.Result, error) {
	if strings.TrimSpace(whole) == "" {
		return tools.Say("%s is empty.", source), nil
	}
	return partOf(source, c.Secrets.Redact(whole), max(number, 1))
}

// partOf returns one part of a text, and says how to get the next.
func partOf(source, whole string, number int) (tools.Result, error) {
	parts := split(whole)
	switch {
	case len(parts) == 0:
		return tools.Say("%s has no text that can be seen.", source), nil
	case number > len(parts):
		return tools.Result{}, tools.BadArguments("there is no part %d: the text has %s", number, text.Count(len(parts), "part", "parts"))
	case len(parts) == 1:
		return tools.Result{Text: source + ", whole:", Content: parts[0]}, nil
	case number == len(parts):
		return tools.Result{Text: fmt.Sprintf("%s, part %d of %[2]d, the last:", source, number), Content: parts[number-1]}, nil
	}
	return tools.Result{Text: fmt.Sprintf("%s, part %d of %d (for the next, give part %d):", source, number, len(parts), number+1), Content: parts[number-1]}, nil
}

// split cuts a text into parts, at the end of a paragraph, a line or a word where one is near.
func split(s string) (parts []string) {
	for s = strings.TrimSpace(s); s != ""; {
		part := text.Head(s, partSize)
		for _, pause := range []string{"\n\n", "\n", " "} {
			if at := strings.LastIndex(part, pause); len(part) < len(s) && at > partSize*3/4 {
				part = part[:at]
				break
			}
		}
		parts, s = append(parts, part), strings.TrimLeft(s[len(part):], "\n")
	}
	return parts
}
