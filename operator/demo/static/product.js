// Adds the product to the cart without leaving its page.
const form = /** @type {HTMLFormElement} */ (document.getElementById("add"));
const count = /** @type {HTMLElement} */ (document.getElementById("count"));
const added = /** @type {HTMLElement} */ (document.getElementById("added"));

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if ((await fetch(form.action, { method: "POST" })).ok) {
    count.textContent = String(Number(count.textContent) + 1);
    added.hidden = false;
  }
});
