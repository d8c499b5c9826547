import IMask from "imask";
import { app, saves } from "./page.js";

app.innerHTML = `
  <p><label>Phone <input id="phone"></label>
  <p><label>Card <input id="card" value="1111"></label>
  <p><label>Amount <input id="amount"></label>`;

const masks = {
  phone: IMask(app.querySelector("#phone"), { mask: "(000) 000-0000", lazy: false }),
  card: IMask(app.querySelector("#card"), { mask: "0000 0000 0000 0000" }),
  amount: IMask(app.querySelector("#amount"), { mask: Number, thousandsSeparator: ",", radix: "." }),
};
saves(() => Object.fromEntries(Object.entries(masks).map(([name, mask]) => [name, mask.unmaskedValue])));
