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
 * Returns a transparent proxy of a function that takes a callback for later. It shows the id of each that is being called.
 * @template {Function} F
 * @param {F} native
 * @param {(id: number) => void} due
 * @returns {F}
 */
export function beforeCallback(native, due) {
  return new Proxy(native, {
    apply(target, self, args) {
      /** @type {number} */
      const id = apply(target, self, withCallbackThrough(args, (call) => (due(id), call())));
      return id;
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
  return new Proxy(native, { construct: (target, args, kind) => construct(target, withCallbackThrough(args, through), kind) });
}

/** @param {any[]} args of which the first should be a callback @param {(call: () => void) => void} through */
function withCallbackThrough(args, through) {
  if (typeof args[0] !== "function") return args;
  return args.with(0, new Proxy(args[0], { apply: (callback, self, given) => through(() => apply(callback, self, given)) }));
}

/**
 * Gives one object a method of its own, which calls the inherited one and shows the result.
 * @param {object} object
 * @param {string} name
 * @param {(result: any, args: any[]) => void} then
 */
export function afterMethod(object, name, then) {
  override(object, name, (result, args) => (then(result, args), result));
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

/** @param {object} object @param {string} name @param {(result: any, args: any[]) => unknown} pass returns what the page gets */
function override(object, name, pass) {
  // Looked up each time, since the page may patch the prototype later.
  const value = new Proxy(Reflect.get(object, name), { apply: (_, self, args) => pass(apply(Object.getPrototypeOf(object)[name], self, args), args) });
  Object.defineProperty(object, name, { value, writable: true, configurable: true });
}
