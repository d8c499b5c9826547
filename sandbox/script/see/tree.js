// The page as it is drawn: the flat tree, which runs through shadow roots and slots.

/** Closed roots, which only DevTools can find. @type {WeakMap<Element, ShadowRoot>} */
const closedRoots = new WeakMap();
/** @type {WeakSet<ShadowRoot>} */
const metRoots = new WeakSet();
/** @type {((root: ShadowRoot) => void)[]} */
const rootWatchers = [];

/** Elements that cannot have a shadow root and are common enough to be worth leaving out of a search for hosts. */
const POSSIBLE_HOSTS = ":not(tr,td,th,a,button,input,label,li,option,br,img,b,i,em,strong,code,svg,path)";

/**
 * Returns the element's shadow root, open or closed.
 * @param {Element} element
 * @returns {ShadowRoot | null}
 */
export function shadowOf(element) {
  const root = element.shadowRoot ?? closedRoots.get(element) ?? null;
  if (root && !metRoots.has(root)) {
    metRoots.add(root);
    for (const watcher of rootWatchers) watcher(root);
  }
  return root;
}

/**
 * Calls the watcher once for each shadow root that is met from now on.
 * @param {(root: ShadowRoot) => void} watcher
 */
export function onShadowRoot(watcher) {
  rootWatchers.push(watcher);
}

/**
 * Makes closed roots part of the tree.
 * @param {ShadowRoot[]} roots
 */
export function adoptRoots(...roots) {
  for (const root of roots) closedRoots.set(root.host, root);
}

/**
 * Reports whether an element matches a selector.
 * @param {Element | null} element
 * @param {string} selector
 */
export function matches(element, selector) {
  return element !== null && element.matches(selector);
}

/**
 * Reports whether a node has more than so many elements inside, shadow roots apart. It counts no further than that.
 * @param {Element | Document} node
 * @param {number} elements
 */
export function holdsMoreThan(node, elements) {
  return node.getElementsByTagName("*").item(elements) !== null;
}

/**
 * Returns the nodes that are drawn as the element's children.
 * @param {Element} element
 * @returns {ArrayLike<Node> & Iterable<Node>}
 */
export function childrenOf(element) {
  if (element instanceof HTMLSlotElement) {
    const assigned = element.assignedNodes();
    if (assigned.length > 0) return assigned;
  }
  return (shadowOf(element) ?? element).childNodes;
}

/**
 * Returns the element that the node is drawn inside.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const parent = node.parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  const slots = shadowOf(parent)?.querySelectorAll("slot") ?? [];
  return [...slots].find((slot) => slot.assignedNodes().includes(node)) ?? parent;
}

/**
 * Returns the element itself or its nearest ancestor that passes the test.
 * @param {Element | null} element
 * @param {(element: Element) => boolean} test
 * @returns {Element | null}
 */
export function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

/**
 * Reports whether inner is outer or is drawn inside it.
 * @param {Element} outer
 * @param {Element | null} inner
 */
export function contains(outer, inner) {
  return closest(inner, (element) => element === outer) !== null;
}

/** Returns the element that has the keyboard in this document, or null if none does. */
export function focused() {
  let element = document.activeElement;
  for (let inner; element && (inner = shadowOf(element)?.activeElement); ) element = inner;
  return element === document.body && !document.body?.isContentEditable ? null : element;
}

/**
 * Returns the innermost element that a pointer at this point of the viewport would hit.
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  while (element) {
    const inner = shadowOf(element)?.elementFromPoint(x, y);
    if (!inner || inner === element || inner.getRootNode() !== shadowOf(element)) break;
    element = inner;
  }
  return element;
}

/**
 * Returns the document and every shadow root in it.
 * @param {(element: Element) => void} [onRootless] called for each element that might have had one
 */
export function allRoots(onRootless) {
  /** @type {(Document | ShadowRoot)[]} */
  const roots = [document];
  for (const root of roots) {
    for (const element of root.querySelectorAll(POSSIBLE_HOSTS)) {
      const shadow = shadowOf(element);
      if (shadow) roots.push(shadow);
      else onRootless?.(element);
    }
  }
  return roots;
}

/**
 * Returns the elements that match a CSS selector, in the document or in any shadow root.
 * @param {string} selector
 */
export function queryAll(selector) {
  return allRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
}

/**
 * Returns the elements that an attribute such as aria-labelledby lists by id.
 * @param {Element} element
 * @param {string} attribute
 * @returns {Element[]}
 */
export function referredTo(element, attribute) {
  const ids = element.getAttribute(attribute);
  const root = element.getRootNode();
  if (!ids || !(root instanceof Document || root instanceof ShadowRoot)) return [];
  return ids.split(/\s+/).flatMap((id) => root.getElementById(id) ?? []);
}
