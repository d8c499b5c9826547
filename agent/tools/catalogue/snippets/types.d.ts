// What snippets find in the isolated world, and the shapes that several of them share.

/** The exports of the page script. */
declare const porthole: { facts(element: Element): unknown };

/** One check of an audit. It has failed if `failed` is true or lists anything. */
interface Check {
  rule: string;
  impact: string;
  message: string;
  failed: boolean | (Element | { element: Element; detail: string })[];
}

/** One category of an audit. `passed` counts checks that passed and are not listed. */
interface Section {
  checks: Check[];
  notes?: string[];
  passed?: number;
}

interface AxeRule {
  id: string;
  impact: string;
  help: string;
  nodes: { element: Element; any: { message: string }[]; all: { message: string }[]; none: { message: string }[] }[];
}

declare const axe: {
  run(context: unknown, options: object): Promise<{ violations: AxeRule[]; passes: AxeRule[]; incomplete: AxeRule[] }>;
};

interface Vital {
  name: string;
  value: number;
  rating: "good" | "needs-improvement" | "poor";
  entries: { element?: Node; target?: Node; sources?: { node?: Node }[] }[];
}

declare const webVitals: Record<`on${string}`, (report: (vital: Vital) => void, options: object) => void> & { seen?: Map<string, Vital> };
