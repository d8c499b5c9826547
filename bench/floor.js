// What the floor asks of a page. Evaluated with a call of one of these appended.
({
  /** @param {string} selector */
  centre(selector) {
    const control = document.querySelector(selector);
    control.scrollIntoView({ block: "nearest" });
    const box = control.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  },

  /** @param {string} selector */
  focus(selector) {
    const field = document.querySelector(selector);
    field.focus();
    field.select();
  },

  /** @param {string} selector @param {string} value */
  choose(selector, value) {
    const select = document.querySelector(selector);
    select.value = value;
    select.dispatchEvent(new Event("change", { bubbles: true }));
  },

  /** Reads the heading and the status, or all of a page that has none, once they hold the text. @param {string} text */
  read(text) {
    const status = document.getElementById("status") ?? document.body;
    return new Promise((resolve) => {
      const look = () => {
        const view = document.querySelector("h1")?.textContent + status.textContent;
        if (view.includes(text)) resolve(view);
      };
      new MutationObserver(look).observe(status, { childList: true, subtree: true });
      look();
    });
  },
})
