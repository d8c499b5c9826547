import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
import { app, saves } from "./page.js";

const length = Number(new URLSearchParams(location.search).get("rows") ?? 500);
const rowData = Array.from({ length }, (_, i) => ({ part: `Part ${i + 1}`, price: ((i * 37) % 500) + 1, note: "none" }));

ModuleRegistry.registerModules([AllCommunityModule]);
app.style.cssText = "height: 420px; width: 760px";
const grid = createGrid(app, {
  rowData,
  rowSelection: { mode: "multiRow" },
  columnDefs: [{ field: "part" }, { field: "price" }, { field: "note", editable: true }],
});
saves(() => ({
  first: grid.getDisplayedRowAtIndex(0).data.part,
  selected: grid.getSelectedRows().map((row) => row.part),
  noted: rowData.filter((row) => row.note !== "none"),
}));
