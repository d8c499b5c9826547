import Quill from "quill";
import "quill/dist/quill.snow.css";
import { app, saves } from "./page.js";

app.innerHTML = `<div id="editor"><p>An old draft</p><p>in two lines</p></div>`;

const quill = new Quill("#editor", { theme: "snow" });
saves(() => quill.getContents().ops);
