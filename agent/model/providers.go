// Package model talks to language models: every provider's address, wire format and quirks, behind one Model.
//
// It decides which key may go where, and retries what is worth retrying. It runs no loop and keeps no history.
package model

import (
	"cmp"
	"slices"
)

// Wire is the format in which an endpoint is spoken to.
type Wire string

// The wire formats.
const (
	Chat      Wire = "chat completions"
	Responses Wire = "Responses"
	Messages  Wire = "Messages"
)

// Provider is one row of the table of vendors and gateways.
type Provider struct {
	// Name is the prefix of its models.
	Name string
	// URL is its address. Without one, the server or the request must give it.
	URL string
	// Variables may hold the server's key, in order of preference. A Local provider, or one with none, needs no key.
	Variables []string
	// Window is the context window that its models are taken to have, in tokens.
	Window int
	// Wire is Chat unless set. A chat endpoint that asks for Responses gets it.
	Wire Wire
	// Local providers are on the server's own network, so only the server may choose them.
	Local bool

	keyHeader string // carries the key too, beside Authorization
	checkPath string // answers 401 to a wrong key; "/models" unless set
	unchecked bool   // no such path is known
	newCap    bool   // wants max_completion_tokens for max_tokens
	cacheMark bool   // caches Claude's prompts only when asked
	bridge    bool   // refuses a user message straight after a tool's
	reasoning bool   // wants reasoning_content on each assistant message with calls
	signs     bool   // wants a thought signature on each turn's first call

	typedSchemas bool // refuses a value of no type, and an object that does not name its members
	cutsPrompts  bool // drops what does not fit its window, and says nothing
}

const (
	customProvider = "custom"
	usualWindow    = 128_000
)

func keys(prefixes ...string) []string {
	for i := range prefixes {
		prefixes[i] += "_API_KEY"
	}
	return prefixes
}

var providers = []Provider{
	{Name: "alibaba", URL: "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", Variables: keys("DASHSCOPE")},
	{Name: "anthropic", URL: "https://api.anthropic.com", Variables: keys("ANTHROPIC"), Window: 200_000, Wire: Messages},
	{Name: "arcee", URL: "https://api.arcee.ai/api/v1", Variables: keys("ARCEE", "ARCEEAI")},
	{Name: "azure", Variables: keys("AZURE_OPENAI", "AZURE"), keyHeader: "api-key", newCap: true},
	{Name: "bytedance", URL: "https://ark.ap-southeast.bytepluses.com/api/v3", Variables: keys("ARK")},
	{Name: "cohere", URL: "https://api.cohere.ai/compatibility/v1", Variables: keys("COHERE", "CO")},
	{Name: customProvider, unchecked: true},
	{Name: "deepseek", URL: "https://api.deepseek.com", Variables: keys("DEEPSEEK"), reasoning: true},
	{Name: "google", URL: "https://generativelanguage.googleapis.com/v1beta/openai", Variables: keys("GEMINI", "GOOGLE"), Window: 1_000_000, signs: true, typedSchemas: true},
	{Name: "groq", URL: "https://api.groq.com/openai/v1", Variables: keys("GROQ")},
	{Name: "interfaze", URL: "https://api.interfaze.ai/v1", Variables: keys("INTERFAZE")},
	{Name: "kilo", URL: "https://api.kilo.ai/api/gateway", Variables: keys("KILO"), unchecked: true},
	{Name: "mistral", URL: "https://api.mistral.ai/v1", Variables: keys("MISTRAL"), bridge: true},
	{Name: "moonshotai", URL: "https://api.moonshot.ai/v1", Variables: keys("MOONSHOT"), reasoning: true},
	{Name: "ollama", URL: "http://localhost:11434/v1", Variables: keys("OLLAMA"), Window: 16_000, Local: true, unchecked: true, cutsPrompts: true},
	{Name: "openai", URL: "https://api.openai.com/v1", Variables: keys("OPENAI"), newCap: true},
	{Name: "openrouter", URL: "https://openrouter.ai/api/v1", Variables: keys("OPENROUTER"), checkPath: "/key", cacheMark: true},
	{Name: "sakana", URL: "https://api.sakana.ai/v1", Variables: keys("SAKANA")},
	{Name: "stepfun", URL: "https://api.stepfun.ai/v1", Variables: keys("STEPFUN")},
	{Name: "tencent", URL: "https://tokenhub.tencentmaas.com/v1", Variables: keys("TENCENT_TOKENHUB")},
	{Name: "trustedrouter", URL: "https://api.trustedrouter.com/v1", Variables: keys("TRUSTEDROUTER")},
	{Name: "vercel", URL: "https://ai-gateway.vercel.sh/v1", Variables: keys("AI_GATEWAY"), checkPath: "/credits"},
	{Name: "xai", URL: "https://api.x.ai/v1", Variables: keys("XAI")},
	{Name: "xiaomi", URL: "https://api.xiaomimimo.com/v1", Variables: keys("XIAOMI", "MIMO"), reasoning: true},
	{Name: "zai", URL: "https://api.z.ai/api/paas/v4", Variables: keys("ZAI", "ZHIPU")},
}

// Providers returns the table, by name, with its defaults filled in.
func Providers() []Provider {
	all := slices.Clone(providers)
	for i := range all {
		p := &all[i]
		p.Window, p.Wire, p.checkPath = cmp.Or(p.Window, usualWindow), cmp.Or(p.Wire, Chat), cmp.Or(p.checkPath, "/models")
	}
	return all
}
