import { basicSetup, EditorView } from "codemirror";
import { app, saves } from "./page.js";

// Long enough that the editor draws only a part of it.
const doc = Array.from({ length: 300 }, (_, line) => `// line ${line + 1}`).join("\n");

const editor = new EditorView({ doc, parent: app, extensions: [basicSetup, EditorView.theme({ "&": { height: "240px" } })] });
saves(() => editor.state.doc.toString());
