// One table of all the leaves, to sort and filter. A click on a row opens its leaf on the workbench.
import { boxOf, pathOf } from "../geometry.js";
import { cautions } from "../state/reference.js";
import * as batch from "../state/scans.js";
import { go, setTransient, transient } from "../state/store.js";
import { choices, choose } from "../state/study.js";
import { counted, html, live, nothing, number, spoken, when } from "./parts.js";
import { columnTitle, paged, reviewLink } from "./study-parts.js";

const ROWS_SHOWN = 50;
const byName = new Intl.Collator(undefined, { numeric: true });
const isEmpty = (value) => value === null || value === "";
const inWords = (value) => (Array.isArray(value) ? value.map(spoken).join(", ") : value);

/** Each row's `cells` are in the order of the table's columns. */
function rowsOf({ leaves, ids }) {
  return leaves.filter((row) => batch.store.get("scan", ids[row.file])).map((row) => {
    const scan = batch.store.get("scan", ids[row.file]);
    const name = [row.leaf, row.leaflet].filter(Boolean).join(".");
    return { ...row, scan, name, cells: [scan.label, name, ...row.values.map(inWords), row.error ?? inWords(row.flags)] };
  });
}

function filteredAndSorted(rows, titles) {
  const words = (transient.leafFilter ?? "").toLowerCase().split(/\s+/);
  const fits = (row) => words.every((word) => row.cells.some((cell) => String(cell ?? "").toLowerCase().includes(word)));
  const kept = rows.filter((row) => (row.doubtful || !transient.onlyDoubtful) && fits(row));
  const { title, sign } = transient.leafOrder ?? {};
  const column = titles.indexOf(title);
  const compare = (a, b) => isEmpty(a) - isEmpty(b) || sign * (typeof a === "number" && typeof b === "number" ? a - b : byName.compare(a, b));
  return column < 0 ? kept : kept.sort((a, b) => compare(a.cells[column], b.cells[column]));
}

function heading(title) {
  const sign = transient.leafOrder?.title === title ? transient.leafOrder.sign : 0;
  return html`
    <th aria-sort=${{ 1: "ascending", [-1]: "descending" }[sign] ?? nothing}>
      <button class="term" data-repeats @click=${() => setTransient({ leafOrder: { title, sign: -sign || 1 }, leafPage: 0 })}>${title}</button>
    </th>`;
}

function outlineDrawing({ outline }) {
  const [[left, top], [right, bottom]] = boxOf(outline);
  return html`<svg aria-hidden="true" viewBox="${left} ${top} ${right - left} ${bottom - top}"><path class="blades" d=${pathOf(outline)} /></svg>`;
}

/** The first `ownCount` values are the person's own, which are shown as they were typed. */
function tableRow(row, ownCount) {
  const summary = batch.overviewOf(row.scan)?.pages.find((one) => one.page === row.page);
  const leaf = summary?.leaves.find(({ record }) => record.leaf === row.leaf);
  const address = summary?.size ? reviewLink({ page: { scan: row.scan, number: row.page }, leaf }) : "#measure";
  const shown = (value, i) => (i < ownCount || value === null ? value : typeof value === "number" ? number(value) : spoken(inWords(value)));
  return html`
    <tr @click=${({ target }) => target.closest("a") || go(address)}>
      <td><a href=${address}>${row.scan.label}</a></td>
      <td class="outline-cell">${row.name} ${when(leaf && !row.leaflet, () => outlineDrawing(leaf))}</td>
      ${row.values.map((value, i) => html`<td>${shown(value, i)}</td>`)}
      <td class=${row.error ? "warning" : row.doubtful ? "caution" : "quiet"} title=${row.flags.map((flag) => cautions[flag]).join(" ")}>${row.cells.at(-1)}</td>
    </tr>`;
}

export function leafTable(study) {
  const titles = ["File", "Leaf", ...study.columns.map(columnTitle), "Cautions"];
  const all = rowsOf(study);
  const rows = filteredAndSorted(all, titles);
  const { shown, pager } = paged("leafPage", rows, ROWS_SHOWN);
  const { columns } = choices();
  const toggle = (name) => choose({ columns: columns.includes(name) ? columns.filter((one) => one !== name) : [...columns, name] });
  const offered = study.all_columns.filter((name) => columns.includes(name) || !study.columns.includes(name));
  return html`
    <section id="leaves">
      <div class="row">
        <label class="field">Filter
          <input type="search" .value=${transient.leafFilter ?? ""} @input=${({ target }) => setTransient({ leafFilter: target.value, leafPage: 0 })}>
        </label>
        <label class="field">More columns
          <select .value=${live("")} @change=${({ target }) => toggle(target.value)}>
            <option value="">Choose…</option>
            ${offered.map((name) => html`<option value=${name}>${columns.includes(name) ? "✓ " : ""}${columnTitle(name)}</option>`)}
          </select>
        </label>
        <label class="tick"><input type="checkbox" .checked=${Boolean(transient.onlyDoubtful)} @change=${({ target }) => setTransient({ onlyDoubtful: target.checked })}> Only those worth a look</label>
      </div>
      <p class="quiet" role="status">${rows.length < all.length ? `${rows.length} of ` : ""}${counted(all.length, "row")}. The filter changes neither the summary nor the downloads.</p>
      <div class="scroll">
        <table><thead><tr>${titles.map(heading)}</tr></thead><tbody>${shown.map((row) => tableRow(row, study.typed_count))}</tbody></table>
      </div>
      ${pager}
    </section>`;
}
