package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"porthole/internal/loose"
)

// Copilot is Xpert AI's way to name a model, its key and its address. Its other members are ignored.
type Copilot struct {
	Model   string `json:"model"`
	Copilot struct {
		ModelProvider struct {
			ProviderName string         `json:"providerName"`
			Credentials  map[string]any `json:"credentials,omitempty"`
		} `json:"modelProvider"`
	} `json:"copilot"`
}

// UnmarshalJSON reads the object, or JSON text that holds it.
func (c *Copilot) UnmarshalJSON(data []byte) error {
	type plain Copilot
	var object loose.JSON
	if json.Unmarshal(data, &object) != nil || json.Unmarshal(object, (*plain)(c)) != nil {
		return fmt.Errorf("give {model, copilot: {modelProvider: {providerName, credentials}}}")
	}
	return nil
}

// JSONSchema leaves the members to Xpert AI.
func (Copilot) JSONSchema() *jsonschema.Schema { return &jsonschema.Schema{Type: "object"} }

// xpertProvider is how Xpert AI's plug-in of that name keeps its credentials.
type xpertProvider struct {
	speaksAs           string
	keyField, urlField string // "api_key" and "endpoint_url" unless set
	url                string // its default, where that is another region than ours
	path               string // completes an address that is a host alone
}

var xpertProviders = map[string]xpertProvider{
	"openai":     {speaksAs: "openai", path: "/v1"},
	"deepseek":   {speaksAs: "deepseek"},
	"openrouter": {speaksAs: "openrouter", path: "/api/v1"},
	"anthropic":  {speaksAs: "anthropic", keyField: "anthropic_api_key", urlField: "anthropic_api_url"},
	"gemini":     {speaksAs: "google", keyField: "google_api_key", urlField: "google_base_url", path: "/v1beta/openai"},
	"tongyi": {
		speaksAs: "alibaba", keyField: "dashscope_api_key", urlField: "api_host",
		url: "https://dashscope.aliyuncs.com/compatible-mode/v1", path: "/compatible-mode/v1",
	},
	"volcengine": {
		speaksAs: "bytedance", keyField: "ark_api_key", urlField: "api_endpoint_host",
		url: "https://ark.cn-beijing.volces.com/api/v3", path: "/api/v3",
	},
	"moonshot": {speaksAs: "moonshotai", url: "https://api.moonshot.cn/v1", path: "/v1"},
	"zhipuai":  {speaksAs: "zai", url: "https://open.bigmodel.cn/api/paas/v4", path: "/api/paas/v4"},
	"hunyuan":  {speaksAs: "tencent", url: "https://api.hunyuan.cloud.tencent.com/v1", path: "/v1"},
	"stepfun":  {speaksAs: "stepfun", url: "https://api.stepfun.com/v1", path: "/v1"},
	"mimo":     {speaksAs: "xiaomi", path: "/v1"},
}

func (c *Catalog) fromCopilot(copilot *Copilot) (endpoint, *ChoiceError) {
	source := copilot.Copilot.ModelProvider
	credential := func(field string) string {
		if value := source.Credentials[field]; value != nil {
			return strings.TrimSpace(fmt.Sprint(value))
		}
		return ""
	}
	name := strings.ToLower(strings.TrimSpace(source.ProviderName))
	xpert, known := xpertProviders[name]
	address := cmp.Or(credential(xpert.urlField), credential("endpoint_url"), credential("base_url"), credential("server_url"))
	model := strings.TrimSpace(copilot.Model)
	if !known && address != "" {
		xpert.speaksAs, model = customProvider, cmp.Or(credential("endpoint_model_name"), model)
	}
	provider, err := c.provider(cmp.Or(xpert.speaksAs, name))
	switch {
	case model == "" || name == "":
		return endpoint{}, refuse("copilotModel", "copilotModel needs model and copilot.modelProvider.providerName")
	case err != nil:
		return endpoint{}, refuse("copilotModel", "copilotModel's provider %.80q needs its address in credentials.endpoint_url", name)
	}

	e := c.placed(endpoint{Provider: *provider, model: model, key: cleanKey(cmp.Or(credential(xpert.keyField), credential("api_key")))})
	if address != "" {
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		if u, err := url.Parse(address); err == nil && strings.Trim(u.Path, "/") == "" {
			address = u.JoinPath(xpert.path).String()
		}
		return c.at(e, address, "copilotModel")
	}
	// Xpert AI's region serves the request's own key, unless the server has moved the provider.
	_, moved := c.config.Addresses[e.Name]
	if xpert.url != "" && e.key != "" && !moved && credential("use_international_endpoint") != "true" {
		e.URL = xpert.url
	}
	return e, nil
}
