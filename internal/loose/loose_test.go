package loose_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"porthole/internal/loose"
)

type order struct {
	Item     string        `json:"item" alias:"product" max:"10" jsonschema:"What to buy"`
	MaxCount int           `json:"max_count" default:"3" min:"1" max:"9"`
	Share    float64       `json:"share" default:"0.5"`
	Gift     bool          `json:"gift" default:"true"`
	Size     string        `json:"size,omitzero" enum:"small,extraLarge|xl"`
	Note     *string       `json:"note,omitzero"`
	Tags     []string      `json:"tags,omitzero"`
	Extra    loose.JSON    `json:"extra,omitzero"`
	Delivery delivery      `json:"delivery,omitzero"`
	Within   loose.Seconds `json:"within,omitzero" max:"3600"`
}

type delivery struct {
	Floor int `json:"floor" default:"1"`
}

func TestDecodeTakesWhatFormsSend(t *testing.T) {
	want := order{
		Item: "42", MaxCount: 5, Share: 0, Gift: false, Size: "extraLarge", Tags: []string{"a", "b c"},
		Extra: loose.JSON(`{"k":1}`), Delivery: delivery{Floor: 2}, Within: loose.Seconds(10 * time.Minute),
	}
	for name, body := range map[string]string{
		"clean": `{"item":"42","max_count":5,"share":0,"gift":false,"size":"extraLarge","tags":["a","b c"],"extra":{"k":1},"delivery":{"floor":2},"within":600}`,
		"all text": `{"item":42,"max_count":" 5 ","share":"0","gift":"False","size":"EXTRA_LARGE","tags":" a,\r\nb c,","extra":"{\"k\":1}",` +
			`"delivery":"{\"floor\":\"2\"}","within":"10m"}`,
		"other names": "\ufeff" + `{"Product":"42","maxCount":5.0,"MAX-COUNT":"","share":0,"gift":0,"size":"extra large","tags":"[\"a\",\"b c\",\"\"]",` +
			`"extra":{"k":1},"Delivery":{"FLOOR":2},"within":"600"}` + "\r\n",
	} {
		var got order
		require.NoError(t, loose.Decode([]byte(body), &got), name)
		assert.Equal(t, want, got, name)
	}
}

func TestGivenIsTheStrictFormOfWhatWasSent(t *testing.T) {
	body := []byte(`{"Product": 42, "size": "XL", "gift": "no", "share": "", "within": "1m"}`)
	var got order
	require.NoError(t, loose.Decode(body, &got))
	assert.Equal(t, map[string]any{"item": "42", "size": "extraLarge", "gift": false, "within": 60.0}, loose.Given(body, got))
}

func TestTextTakesAnyValue(t *testing.T) {
	var got map[string]loose.Text
	require.NoError(t, loose.Decode([]byte(`{"a": " b ", "n": 1.50, "list": ["x"]}`), &got))
	assert.Equal(t, map[string]loose.Text{"a": " b ", "n": "1.50", "list": `["x"]`}, got)
}

func TestBlankMeansDefault(t *testing.T) {
	var got order
	require.NoError(t, loose.Decode([]byte(`{"item":"x","max_count":"","share":null,"gift":" ","tags":"","delivery":"","extra":"","note":""}`), &got))
	assert.Equal(t, order{Item: "x", MaxCount: 3, Share: 0.5, Gift: true, Note: new(""), Delivery: delivery{Floor: 1}}, got)
}

func TestAGroupThatWasLeftBlankIsLeftOut(t *testing.T) {
	type login struct {
		Origin string `json:"origin"`
	}
	var got struct {
		Login  *login            `json:"login,omitzero"`
		Logins []login           `json:"logins,omitzero"`
		Names  map[string]string `json:"names,omitzero"`
	}
	require.NoError(t, loose.Decode([]byte(`{"login":{"Origin":""},"logins":[{},{"origin":null}],"names":[]}`), &got))
	assert.Zero(t, got)
	assert.ErrorContains(t, loose.Decode([]byte(`{"login":{"orign":""}}`), &got), "login.orign is not a known field")
}

func TestTimesMayHaveTheirUnitsSpelledOut(t *testing.T) {
	for written, want := range map[string]time.Duration{
		"10 min": 10 * time.Minute, "1 Hour 30 seconds": time.Hour + 30*time.Second, "7d": 168 * time.Hour, "1.5 days": 36 * time.Hour, "250ms": time.Second / 4,
	} {
		var got loose.Seconds
		require.NoError(t, got.UnmarshalJSON([]byte(`"`+written+`"`)))
		assert.Equal(t, want, got.Duration())
	}
	assert.Error(t, new(loose.Seconds).UnmarshalJSON([]byte(`"1 month"`)))
}

func TestRefusalsNameTheField(t *testing.T) {
	for body, want := range map[string]loose.Error{
		`{"item":"x"`:                        {Message: "the input is not valid JSON: unexpected end of JSON input"},
		`[1]`:                                {Message: "the input must be a JSON object"},
		`{"item":""}`:                        {Field: "item", Message: "item is required"},
		`{"item":{}}`:                        {Field: "item", Message: "item must be text, not an object or a list"},
		`{"item":"ééééééééééé"}`:             {Field: "item", Message: "item must be at most 10 characters, not 11"},
		`{"item":"x","product":"y"}`:         {Field: "item", Message: "item is given twice, with different values"},
		`{"item":"x","max_cout":1}`:          {Field: "max_cout", Message: `max_cout is not a known field; the nearest is "max_count"`},
		`{"item":"x","max_count":0}`:         {Field: "max_count", Message: "max_count must be from 1 to 9, not 0"},
		`{"item":"x","max_count":"1,000"}`:   {Field: "max_count", Message: `max_count must be a whole number such as 25, not "1,000"`},
		`{"item":"x","share":"NaN"}`:         {Field: "share", Message: `share must be a number such as 0.5, not "NaN"`},
		`{"item":"x","gift":"maybe"}`:        {Field: "gift", Message: `gift must be true or false, not "maybe"`},
		`{"item":"x","size":"big"}`:          {Field: "size", Message: `size must be one of small, extraLarge, not "big"`},
		`{"item":"x","within":"2h"}`:         {Field: "within", Message: "within must be at most 3600 seconds, not 7200"},
		`{"item":"x","delivery":{"flor":1}}`: {Field: "delivery.flor", Message: `delivery.flor is not a known field; the nearest is "floor"`},
	} {
		assert.Equal(t, &want, loose.Decode([]byte(body), new(order)), body)
	}
}

func TestSchema(t *testing.T) {
	schema, err := json.Marshal(loose.Schema[order]())
	require.NoError(t, err)
	assert.JSONEq(t, `{"type": "object", "required": ["item"], "properties": {
		"item": {"type": "string", "description": "What to buy", "maxLength": 10},
		"max_count": {"type": "integer", "default": 3, "minimum": 1, "maximum": 9},
		"share": {"type": "number", "default": 0.5},
		"gift": {"type": "boolean", "default": true},
		"size": {"type": "string", "enum": ["small", "extraLarge"]},
		"note": {"type": "string"},
		"tags": {"type": "array", "items": {"type": "string"}},
		"extra": {"type": "object"},
		"delivery": {"type": "object", "properties": {"floor": {"type": "integer", "default": 1}}},
		"within": {"type": "number", "maximum": 3600}}}`, string(schema))
}

// What was decoded is in the strict form: written out and read again, it is the same.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{`{"item":1,"tags":"a,b","within":"90s"}`, `"{\"item\":\"x\"}"`, `null`, `""`, `{"item":"x","tags":{}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var first, second order
		if err := loose.Decode(body, &first); err != nil {
			_, ok := errors.AsType[*loose.Error](err)
			require.True(t, ok, err)
			return
		}
		strict, err := json.Marshal(first)
		require.NoError(t, err)
		require.NoError(t, loose.Decode(strict, &second))
		again, err := json.Marshal(second)
		require.NoError(t, err)
		require.Equal(t, string(strict), string(again))
	})
}
