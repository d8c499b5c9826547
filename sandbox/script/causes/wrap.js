// Ways to learn that a page has called something. Arguments and results pass through untouched, and so do prototypes.

const { apply, construct } = Reflect;

/**
 * Returns a transparent proxy of a function, which shows each call after it has been made.
 * @template {Function} F
 * @param {F} native
 * @param {(result: any, args: any[]) => void} then
 * @returns {F}
 */
export function afterCall(native, then) {
  return new Proxy(native, {
    apply(target, self, args) {
      const result = apply(target, self, args);
      then(result, args);
      return result;
    },
  });
}

/**
 * Returns a transparent proxy of a class, which shows each instance.
 * @template {new (...args: any[]) => object} C
 * @param {C} native
 * @param {(instance: InstanceType<C>) => void} then
 * @returns {C}
 */
export function afterNew(native, then) {
  return new Proxy(native, {
    construct(target, args, kind) {
      const instance = construct(target, args, kind);
      then(instance);
      return instance;
    },
  });
}

/**
 * Gives one object a method of its own, which calls the inherited one and shows the result.
 * @param {object} object
 * @param {string} name
 * @param {(result: any) => void} then
 */
export function afterMethod(object, name, then) {
  // Looked up each time, since the page may patch the prototype later.
  const inherited = new Proxy(Reflect.get(object, name), { apply: (_, self, args) => apply(Object.getPrototypeOf(object)[name], self, args) });
  Object.defineProperty(object, name, { value: afterCall(inherited, then), writable: true, configurable: true });
}
