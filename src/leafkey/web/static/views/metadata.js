// A sheet in which site, tree, mass and other columns are typed or pasted beside the files.
import * as metadata from "../state/metadata.js";
import { folder } from "../state/requests.js";
import { saveCsv } from "../state/saving.js";
import * as batch from "../state/scans.js";
import { say, setTransient, transient } from "../state/store.js";
import { chooser, confirmed, counted, html, keyed, reporting, when } from "./parts.js";
import { paged, studyHeading } from "./study-parts.js";

const ROWS_SHOWN = 100;

const rowTitle = ({ scan, page, leaf }) => [scan.label, page && `page ${page}`, leaf && `leaf ${leaf}`].filter(Boolean).join(", ");
const allRows = () => metadata.metadataRows(transient.eachLeaf);
const inputAt = (row, column) => document.querySelector(`#sheet input[data-cell="${row} ${column}"]`);

export const load = reporting("metadata", async ([file]) => {
  const isConfirmed = (count) => confirmed(`The table differs from ${counted(count, "value")} that you have here. Replace yours?`, "Replace mine");
  say("metadata", await metadata.loadSpreadsheet(file, isConfirmed));
});

/** Sets a block of values whose top left cell is given by its row's and its column's index. */
async function fill(text, top, left, block) {
  const [rows, columns] = [allRows().slice(top), metadata.columns().slice(left)];
  if (block.length > rows.length || block.some((line) => line.length > columns.length)) {
    throw new Error(`Nothing was pasted, because the cells do not fit. There is room here for ${counted(rows.length, "row")} and ${counted(columns.length, "column")}.`);
  }
  await metadata.setCells(text, block.flatMap((line, i) => line.map((value, j) => ({ ...rows[i], column: columns[j], value }))));
  say("metadata", null);
}

/** Cells from a spreadsheet come as lines with tabs. Under a header that has `file`, they go by that name. */
const paste = reporting("metadata", async (event, top, left) => {
  const text = event.clipboardData.getData("text/plain");
  if (!/[\t\r\n]/.test(text)) return;
  event.preventDefault();
  event.stopPropagation();
  const block = text.replace(/\r?\n$/, "").split(/\r?\n/).map((line) => line.split("\t"));
  if (block[0].some((cell) => metadata.columnKey(cell) === "file")) return load([new File([text], "The pasted table")]);
  await fill("the pasted values", top, left, block);
});

function cell(row, index, column, place) {
  const [value, name] = [metadata.valueAt(row, column), `${column} of ${rowTitle(row)}`];
  const set = (input, typed) => fill(`the ${name}`, index, place, [[typed]]).catch((error) => {
    input.value = value;
    say("metadata", error.message);
  });
  function onKey(event) {
    const step = { Enter: event.shiftKey ? -1 : 1, ArrowDown: 1, ArrowUp: -1 }[event.key];
    const isCopy = (event.ctrlKey || event.metaKey) && event.key === "d" && inputAt(index - 1, place);
    if (!step && !isCopy) return;
    event.preventDefault();
    if (isCopy) set(event.target, (event.target.value = inputAt(index - 1, place).value));
    const next = inputAt(index + (step ?? 1), place);
    next ? (next.focus(), next.select()) : event.target.blur();
  }
  return html`<td><input data-cell="${index} ${place}" aria-label=${name} autocomplete="off" .value=${value} ?disabled=${Boolean(transient.tables?.metadata.problem)}
    @change=${({ target }) => set(target, target.value)} @keydown=${onKey} @paste=${(event) => paste(event, index, place)}></td>`;
}

const addColumn = reporting("metadata", async (event) => {
  event.preventDefault();
  metadata.addColumn(event.target.elements.column.value);
  event.target.reset();
});

export function metadataView() {
  const columns = metadata.columns();
  const { shown, first, pager } = paged("sheetPage", allRows(), ROWS_SHOWN);
  return html`
    ${studyHeading()}
    ${when(batch.scans().length, () => html`
      <p class="quiet">Type beside each file, or paste cells from a spreadsheet. Enter moves down, and Ctrl+D copies the cell above.
        <b>${metadata.MASS}</b> is the mass in grams of all the leaves in its row, and gives specific leaf area.</p>
      <div class="row small">
        ${chooser({ id: "spreadsheet", label: "Load a spreadsheet", accept: ".csv,.tsv,.txt,.xlsx", multiple: false }, load)}
        ${when(!folder, () => html`<button @click=${reporting("metadata", async () => saveCsv(await metadata.metadataFile(), "metadata.csv"))}>Save this table</button>`)}
        <form class="row small" @submit=${addColumn}>
          <label class="field">Another column <input name="column" required autocomplete="off"></label><button>Add</button>
        </form>
        <label class="tick"><input type="checkbox" .checked=${Boolean(transient.eachLeaf)} @change=${({ target }) => setTransient({ eachLeaf: target.checked })}> A row for each leaf</label>
      </div>
      <section>
        <div class="scroll">
          <table id="sheet">
            <tr><th>file</th>${columns.map((column) => html`<th>${column}</th>`)}</tr>
            ${shown.map((row, i) => keyed(`${rowTitle(row)} ${columns}`, html`
              <tr><th scope="row" class=${row.leaf ? "within" : ""}>${row.leaf && !row.page ? `Leaf ${row.leaf}` : rowTitle(row)}</th>${columns.map((column, j) => cell(row, first + i, column, j))}</tr>`))}
          </table>
        </div>
        ${pager}
      </section>`)}`;
}
