package routine

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyAnErrandThatIsKnownToBePlainIsPlain(t *testing.T) {
	for task, plain := range map[string]bool{
		"Search for {{item}} and buy it. Send it to {{street}}, {{city}}. Tell me the order number.": true,
		`Open https://shop.example/a and order the Storm Lantern for Zoë Berg, note "med hilsen"`:    true,
		"Add blue enamel camping mug to cart":                                                        true,
		"Buy {{item}}, and skip it in case the price has gone up":                                    false,
		"Kjøp {{item}} for meg når prisen er lav nok":                                                false,
		"Bestel {{item}} of niets, mits het goedkoop is":                                             false,
		"Compra {{item}} en https://shop.example/to/the/cart cuando sea barato":                      false,
		"Nicht teurer machen lassen.\nGo to the shop and buy {{item}}":                               false,
		"Go to the shop and buy {{item}} 如果便宜":                                                       false,
	} {
		assert.Equal(t, plain, Job{Template: task}.plain(), task)
	}
}
