/**
 * Returns computed styles as pairs: those named, or all, or the main ones and those that are not CSS's initial values.
 * @param {Element} element
 * @param {string[]} named
 * @param {boolean} all
 * @param {string} pseudo
 */
export default function (element, named, all, pseudo) {
  const style = getComputedStyle(element, pseudo ? pseudo.replace(/^:*/, "::") : null);
  if (style.length === 0) throw new Error(`it has no ${pseudo || "styles"}`);
  const pairs = (/** @type {string[]} */ names) => names.map((name) => [name, style.getPropertyValue(name)]);
  if (named.length > 0) {
    const names = named.map((name) => (name.startsWith("--") ? name : name.replace(/(?<=[a-z])(?=[A-Z])/g, "-").toLowerCase()));
    const unknown = names.find((name) => !CSS.supports(name, "initial"));
    if (unknown) throw new Error(`${JSON.stringify(unknown)} is not a CSS property`);
    return pairs(names);
  }
  if (all) return pairs([...style]);

  const main = ["display", "position", "width", "height", "margin", "padding", "border", "color", "background-color", "font-family", "font-size", "font-weight"];
  const unstyled = document.documentElement.appendChild(document.createElement("porthole-unstyled"));
  unstyled.style.cssText = "all: initial !important; display: none !important";
  unstyled.style.setProperty("color", style.color, "important"); // many properties only follow it
  const initial = getComputedStyle(unstyled);
  const derived = /^-webkit-|(^|-)(block|inline|start|end)(-|$)|^(perspective|transform)-origin$/;
  const changed = [...style].filter((name) => !main.includes(name) && !derived.test(name) && style.getPropertyValue(name) !== initial.getPropertyValue(name));
  unstyled.remove();
  return pairs([...main, ...changed]);
}
