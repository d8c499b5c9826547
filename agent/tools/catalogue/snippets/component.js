/**
 * @typedef {object} Fiber React's record of one element or component
 * @property {any} type
 * @property {Fiber | null} return
 * @property {Fiber | null} child
 * @property {Fiber | null} sibling
 * @property {Fiber | null} alternate
 * @property {any} stateNode
 * @property {Record<string, unknown> | null} memoizedProps
 * @property {Fiber | null} [_debugOwner] the component whose code wrote it, in a development build
 * @property {{fileName: string, lineNumber: number, columnNumber?: number}} [_debugSource] up to React 18
 * @property {Error} [_debugStack] from React 19
 */

/**
 * Returns an element and the components that wrote it, innermost first. It runs in the page's own world.
 * @param {Element} element
 */
export default function (element) {
  const [mostComponents, mostMembers, deepest] = [12, 30, 3];

  /** @type {(node: Node | null) => Fiber | undefined} */
  const fiberOf = (node) => {
    if (!node) return undefined;
    const key = Object.keys(node).find((name) => name.startsWith("__reactFiber$"));
    return key ? Reflect.get(node, key) : fiberOf(node instanceof ShadowRoot ? node.host : node.parentNode);
  };

  /**
   * React keeps two copies of each fiber, and an element may point at the one with the props of the render before.
   * @type {(fiber: Fiber) => Fiber}
   */
  const current = (fiber) => {
    if (!fiber.return) return fiber.stateNode?.current ?? fiber;
    for (let child = current(fiber.return).child; child; child = child.sibling) {
      if (child === fiber || child === fiber.alternate) return child;
    }
    return fiber;
  };

  /** @type {(type: any) => string} */
  const nameOf = (type) => (typeof type === "string" ? type : type ? type.displayName || type.name || nameOf(type.render ?? type.type) : "");

  /** @type {(value: any, depth: number) => unknown} */
  const plain = (value, depth) => {
    if (typeof value === "function") return `function ${value.name}`.trim();
    if (typeof value === "symbol" || typeof value === "bigint" || value instanceof Date) return String(value);
    if (typeof value !== "object" || value === null) return value;
    if (value.$$typeof) return `<${nameOf(value.type)} />`;
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (depth === deepest) return "…";
    if (Array.isArray(value) || value instanceof Set || value instanceof Map) return [...value].slice(0, mostMembers).map((item) => plain(item, depth + 1));
    const masked = (/** @type {string} */ key) => typeof value[key] === "string" && (passwords.has(value[key]) || /^password$/i.test(key));
    return Object.fromEntries(Object.keys(value).slice(0, mostMembers).map((key) => [key, masked(key) ? "••••" : plain(value[key], depth + 1)]));
  };
  const passwords = new Set([...document.querySelectorAll("input")].filter(({ type, value }) => type === "password" && value).map(({ value }) => value));

  /** @param {Fiber} fiber */
  const placeOf = ({ _debugSource: source, _debugStack: stack }) => {
    if (source) return { file: source.fileName, line: source.lineNumber, column: source.columnNumber ?? 1 };
    // Under the message comes React's own jsxDEV, and then the code that called it.
    const [, url, line, column] = /(https?:\/\/.*):(\d+):(\d+)\)?$/.exec(stack?.stack?.split("\n")[2] ?? "") ?? [];
    return url ? { url, line: Number(line), column: Number(column) } : {};
  };

  /** @type {(fiber: Fiber) => Fiber | null} */
  const above = (fiber) => {
    if (fiber._debugOwner?.type) return fiber._debugOwner;
    let parent = fiber.return;
    while (parent && (typeof parent.type === "string" || !nameOf(parent.type))) parent = parent.return;
    return parent;
  };

  const host = fiberOf(element);
  if (!host) throw new Error("React did not render it or anything around it");
  const chain = [];
  for (let fiber = /** @type {Fiber | null} */ (host); fiber && chain.length <= mostComponents; fiber = above(fiber)) {
    fiber = current(fiber);
    chain.push({ name: nameOf(fiber.type) || "Anonymous", props: JSON.stringify(plain(fiber.memoizedProps, 0)), ...placeOf(fiber) });
  }
  return { chain, development: "_debugOwner" in host };
}
