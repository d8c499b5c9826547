import Sortable from "sortablejs";
import { app, saves } from "./page.js";

const list = (id, items) =>
  `<h2>${id}</h2><ul id="${id}">${items.map((item) => `<li data-id="${item}">${item}</li>`).join("")}</ul>`;

app.innerHTML = `
  <style>ul { width: 240px; min-height: 40px; padding: 0 } li { list-style: none; padding: 8px; border: 1px solid #888; cursor: grab }</style>
  ${list("Backlog", ["Design", "Build", "Test", "Ship"])} ${list("Finished", ["Plan"])} ${list("Ranking", ["Gold", "Silver", "Bronze"])}`;

const lists = [
  Sortable.create(app.querySelector("#Backlog"), { group: "work", animation: 150 }),
  Sortable.create(app.querySelector("#Finished"), { group: "work", animation: 150 }),
  // Dragged by pointer events, where the others use HTML's drag and drop.
  Sortable.create(app.querySelector("#Ranking"), { forceFallback: true }),
];
saves(() => Object.fromEntries(lists.map((sortable) => [sortable.el.id, sortable.toArray()])));
