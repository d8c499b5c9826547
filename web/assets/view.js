import { follow } from "./follow.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
follow(main.dataset.events ?? "", main);
