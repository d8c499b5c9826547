// Second names for the members that a form's fields can hide. bundler/members.go says why, and makes the script use them.

/**
 * Makes prefix + name stand for name: on a node the built-in member itself, and on anything else the plain property.
 * It changes the prototypes of the isolated world, which the page cannot see.
 * @param {string} prefix
 * @param {string[]} names
 */
export function alias(prefix, names) {
  const owners = [HTMLFormElement, HTMLElement, Element, Node, EventTarget].map((kind) => kind.prototype);
  for (const name of names) {
    const owner = owners.find((prototype) => Object.hasOwn(prototype, name));
    if (owner) Object.defineProperty(owner, prefix + name, Object.getOwnPropertyDescriptor(owner, name) ?? {});
    Object.defineProperty(Object.prototype, prefix + name, {
      configurable: true,
      get() {
        return this[name];
      },
      set(value) {
        this[name] = value;
      },
    });
  }
}
