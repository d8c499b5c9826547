// What the service sends, as far as the dashboard reads it. /openapi.json has it whole.

export interface Usage { prompt_tokens: number; completion_tokens: number; cached_prompt_tokens: number }
export interface Timings { model_ms: number; browser_ms: number; waiting_ms: number }
export interface Artifact { name: string; kind: string; url: string; content_type: string; size: number }
export interface Write { description: string; host: string; url: string; form?: { name: string; value: string }[] }
export interface Question { id: string; kind: "ask" | "approval"; text: string; action?: Write; expires_at: string }
export interface Call { tool: string; arguments?: Record<string, unknown>; ok: boolean; result: string; duration_ms: number }

export interface Outcome {
  final_result: string; success: boolean; stopped_because: string; output?: unknown; errors?: string;
  steps: number; charge: number; artifacts: Artifact[]; unconfirmed_action?: Write;
}

export interface Run extends Partial<Outcome> {
  run_id: string; status: string; task: string; model: string; created_at: string; ended_at?: string;
  seq: number; step: number; url?: string; usage: Usage; view_url: string;
}

export interface Asked { task: string; model: string; settings?: { fields?: Record<string, unknown>; withheld?: string[] } }

export interface RunEvent extends Call, Outcome {
  type: string; seq: number; time: string; step: number; url?: string; task: string; title?: string; thoughts: string;
  screenshot?: string; usage?: Usage; timings?: Timings; status: string; question?: Question; replayed?: boolean;
}

export interface Box { x: number; y: number; width: number; height: number }

export interface TracedStep {
  step: number; model: string; system?: string; tools?: string[]; shrunk?: boolean; doubt?: string; replayed?: boolean;
  said: string; reasoning?: string; error?: string;
  shown: { role: string; text: string; pictures?: number }[] | null;
  calls: (Call & { skipped?: boolean; target?: { line: string; box?: Box } })[] | null;
}

export interface Offer {
  tenant: string; model: string; ready: boolean; demo: boolean; mcp: boolean;
  providers: { name: string; variable: string; served: boolean }[];
  tools: { name: string; description: string; default: boolean; sensitive: boolean; allowed: boolean }[];
}

export interface Schema {
  type?: string; description?: string; default?: unknown; enum?: string[]; items?: Schema; properties?: Record<string, Schema>;
}

export interface Tab { number: number; title: string; url: string; active: boolean; private: boolean }
export interface BrowserWindow { tabs: Tab[]; dialog?: { kind: string; message: string; default: string } }
export interface Browser { id: string; name: string; kind: string; profile?: string }
export interface Profile { name: string; size: number; updated_at: string }
export interface Secret { name: string; kind: string; domains?: string[]; updated_at: string }
export interface Routine {
  name: string; task: string; site?: string; runs: number; calls_saved: number; tokens_saved: number; updated_at: string; damaged?: boolean;
  steps?: { turn: number; tool: string; arguments: Record<string, unknown>; replayable: boolean }[];
}
export type Input = { type: string } & Record<string, unknown>;

/** A screen. It is made when its address is opened, and the signal ends it. What it returns draws it. */
export type Page = (context: { signal: AbortSignal; id: string; offer: Offer }) => () => unknown;
