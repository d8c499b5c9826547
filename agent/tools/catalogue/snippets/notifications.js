/**
 * Stands in for the desktop that a headless browser lacks: it grants notifications, and reports each one.
 * @param {string} binding the name of the global function that takes a report
 */
export default function (binding) {
  /** @type {((report: string) => void) | undefined} */
  const send = Reflect.get(globalThis, binding);
  if (!send || !globalThis.Notification) return;
  Reflect.deleteProperty(globalThis, binding);

  /** @param {unknown} title @param {NotificationOptions} [options] */
  const report = (title, options) =>
    send(JSON.stringify({ title: String(title), body: String(options?.body ?? ""), tag: String(options?.tag ?? ""), origin: location.origin }));

  Object.defineProperty(Notification, "permission", { get: () => "granted" });
  Notification.requestPermission = async (callback) => {
    callback?.("granted");
    return "granted";
  };
  globalThis.Notification = new Proxy(Notification, {
    construct(target, args, newTarget) {
      const notification = Reflect.construct(target, args, newTarget);
      report(args[0], args[1]);
      return notification;
    },
  });
  if (globalThis.ServiceWorkerRegistration) ServiceWorkerRegistration.prototype.showNotification = async (title, options) => report(title, options);
}
