import $ from "jquery";
import select2 from "select2";
import "select2/dist/css/select2.css";
import { app, saves } from "./page.js";

const options = (names) => names.map((name) => `<option value="${name.toLowerCase()}">${name}</option>`).join("");
const airports = ["Amsterdam", "Athens", "Oslo Gardermoen", "Oslo Torp"];

app.innerHTML = `
  <p><label for="country">Country</label> <select id="country">${options(["Denmark", "Norway", "Sweden"])}</select>
  <p><label for="languages">Languages</label> <select id="languages" multiple>${options(["Go", "JavaScript", "Rust"])}</select>
  <p><label for="airport">Airport</label> <select id="airport"></select>`;

select2(window, $);
$("#country, #languages").select2({ width: "300px" });
$("#airport").select2({
  width: "300px",
  placeholder: "Find an airport",
  minimumInputLength: 2,
  ajax: {
    delay: 250,
    transport({ data }, answer) {
      const found = airports.filter((name) => name.toLowerCase().includes(data.term.toLowerCase()));
      setTimeout(answer, 100, { results: found.map((text) => ({ id: text, text })) });
    },
  },
});
saves(() => Object.fromEntries(["country", "languages", "airport"].map((id) => [id, $(`#${id}`).select2("data").map((item) => item.text)])));
