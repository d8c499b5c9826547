// What every widget page shares: a place to mount, and a button that sends the application's state to the server.

export const app = document.getElementById("app");

/** @param {() => unknown} state */
export function saves(state) {
  const button = Object.assign(document.createElement("button"), { textContent: "Save" });
  const status = Object.assign(document.createElement("p"), { role: "status" });
  button.onclick = async () => {
    await fetch(location.pathname, { method: "POST", body: JSON.stringify(state()) });
    status.textContent = "Saved";
  };
  app.after(button, status);
}
