// What the floor asks of a page. Evaluated with a call of one of these appended.
({
  /** @param {string} id */
  centre(id) {
    const control = document.getElementById(id);
    control.scrollIntoView({ block: "nearest" });
    const box = control.getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2];
  },

  /** @param {string} id */
  focus(id) {
    document.getElementById(id).focus();
  },

  /** @param {string} id @param {string} value */
  choose(id, value) {
    const select = document.getElementById(id);
    select.value = value;
    select.dispatchEvent(new Event("change", { bubbles: true }));
  },

  /** Reads two elements, once they hold the text. @param {string} text */
  read(text) {
    return new Promise((resolve) => {
      const look = () => {
        const view = document.querySelector("h1").textContent + document.getElementById("status").textContent;
        if (view.includes(text)) resolve(view);
      };
      new MutationObserver(look).observe(document.getElementById("status"), { childList: true });
      look();
    });
  },
})
