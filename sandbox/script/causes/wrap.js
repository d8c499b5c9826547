// Ways to learn that a page has called something. Calls do and return what they would without us, and prototypes are untouched.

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
 * Returns a transparent proxy of a class of observers, which has each of their callbacks called by way of a function.
 * @template {new (callback: any, ...rest: any[]) => object} C
 * @param {C} native
 * @param {(call: () => void) => void} through
 * @returns {C}
 */
export function callingThrough(native, through) {
  /** @type {ProxyHandler<Function>} */
  const handler = { apply: (callback, self, args) => through(() => apply(callback, self, args)) };
  return new Proxy(native, {
    construct: (target, args, kind) => construct(target, typeof args[0] === "function" ? args.with(0, new Proxy(args[0], handler)) : args, kind),
  });
}

/**
 * Gives one object a method of its own, which calls the inherited one and shows the result.
 * @param {object} object
 * @param {string} name
 * @param {(result: any) => void} then
 */
export function afterMethod(object, name, then) {
  override(object, name, (result) => (then(result), result));
}

/**
 * Likewise for a method that returns a promise. The page gets one that follows it, so that a rejection which the page
 * does not handle is still reported.
 * @param {object} object
 * @param {string} name
 * @param {() => () => void} begun hears of each call, and returns what hears of its end
 */
export function duringMethod(object, name, begun) {
  override(object, name, (promise) => promise?.finally?.(begun()) ?? promise);
}

/** @param {object} object @param {string} name @param {(result: any) => unknown} pass returns what the page gets */
function override(object, name, pass) {
  // Looked up each time, since the page may patch the prototype later.
  const value = new Proxy(Reflect.get(object, name), { apply: (_, self, args) => pass(apply(Object.getPrototypeOf(object)[name], self, args)) });
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}
