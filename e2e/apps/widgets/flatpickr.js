import flatpickr from "flatpickr";
import "flatpickr/dist/flatpickr.css";
import { app, saves } from "./page.js";

app.innerHTML = `<p><label>Departure <input id="departure"></label> <p><label>Return <input id="return"></label>`;

const pickers = {
  departure: flatpickr("#departure", { defaultDate: "2030-03-01" }),
  return: flatpickr("#return", { allowInput: true }),
};
saves(() => Object.fromEntries(Object.entries(pickers).map(([name, picker]) => [name, picker.selectedDates[0]?.toDateString()])));
