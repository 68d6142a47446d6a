// The parts of the batch that are about tables: whether they are saved, rows that match no image, and metadata.
import { refreshQuietly, removeUnmatched, setMetadata, unsavedScans } from "../state/folder.js";
import { folder } from "../state/requests.js";
import { setTransient, transient } from "../state/store.js";
import { looseRows, removeLooseRows } from "../state/uploads.js";
import { confirmed, counted, html, keyed, reporting, when } from "./parts.js";

const UNMATCHED_SHOWN = 20;

const problem = (text) => when(text, () => html`
  <div class="failure" role="alert"><p>${text}</p><button @click=${refreshQuietly}>Try again</button></div>`);

export const savingState = () => when(folder, () => {
  const { tables, saveFailure, listingFailure } = transient;
  const trouble = saveFailure ? `Your last changes are not saved. ${saveFailure}` : listingFailure ?? tables?.corrections.problem;
  if (trouble || !tables) return problem(trouble);
  return html`<p id="saving" class="quiet" role="status">${unsavedScans().length ? "Saving…" : `Every change is saved in ${tables.corrections.name}.`}</p>`;
});

export const metadataProblem = () => problem(transient.tables?.metadata.problem);

function unmatchedInFolder() {
  return Object.entries(transient.tables ?? {}).flatMap(([kind, table]) => table.unmatched.map((rows) => ({
    text: `${rows.file || "No file"}: ${counted(rows.count, "row")} in ${table.name}`,
    remove: async () => (await confirmed(`Delete the rows for ${rows.file} from ${table.name}?`, "Delete")) && removeUnmatched(kind, rows),
  })));
}

function unmatchedInBrowser() {
  const counts = new Map();
  looseRows().forEach(({ file }) => counts.set(file, (counts.get(file) ?? 0) + 1));
  return [...counts].map(([file, count]) => ({ text: `${file}: ${counted(count, "row")}`, remove: async () => removeLooseRows(file) }));
}

export function unmatchedRows() {
  const groups = folder ? unmatchedInFolder() : unmatchedInBrowser();
  return when(groups.length, () => html`
    <section id="unmatched" class="card">
      <h2>Rows that match no image</h2>
      <p class="quiet">${folder
        ? "Correct the names in the table, or remove the rows. The leafkey command refuses corrections for a file that does not exist."
        : "Add an image and it takes its rows. Until then they are left out of the table that you save."}</p>
      <ul>
        ${groups.slice(0, UNMATCHED_SHOWN).map(({ text, remove }) => html`
          <li class="row small"><span>${text}</span><button @click=${reporting("measure", remove)}>Remove the rows</button></li>`)}
      </ul>
      ${when(groups.length > UNMATCHED_SHOWN, () => html`<p class="quiet">And ${groups.length - UNMATCHED_SHOWN} more files.</p>`)}
    </section>`);
}

export const metadataColumns = () => when(transient.tables, ({ metadata }) =>
  html`<datalist id="columns">${metadata.columns.map((name) => html`<option value=${name}></option>`)}</datalist>`);

/** A page's card shows the values for its file, for itself and for its leaves. */
export function metadataEditor({ id, scan, number, summary }) {
  const numbers = summary?.leaves.map((leaf) => leaf.record.leaf) ?? [];
  const entries = scan.metadata.filter((entry) => !number || (entry.page ?? number) === number);
  const isLocked = Boolean(transient.tables.metadata.problem);
  const save = (entry) => setMetadata(scan.id, entry).then(
    () => (setTransient({ metadataFailure: undefined }), true),
    (error) => setTransient({ metadataFailure: { id, message: error.message } }));

  async function onSubmit(event) {
    event.preventDefault();
    const form = event.target;
    const { leaf, column, value } = Object.fromEntries(new FormData(form));
    if (await save({ leaf: Number(leaf) || null, column, value })) form.elements.value.value = "";
  }
  const label = ({ column, leaf, page }) => column + (leaf ? `, leaf ${leaf}` : page ? `, page ${page}` : "");
  return keyed(id, html`
    <details class="metadata">
      <summary>Metadata${entries.length ? ` (${entries.length})` : ""}</summary>
      <div class="row">
        ${entries.map((entry) => keyed(`${label(entry)} ${entry.value}`, html`
          <label class="field">${label(entry)}
            <input value=${entry.value} ?disabled=${isLocked} @change=${({ target }) => save({ ...entry, value: target.value })}>
          </label>`))}
      </div>
      ${when(transient.metadataFailure?.id === id, () => html`<div class="failure" role="alert"><p>${transient.metadataFailure.message}</p></div>`)}
      <form class="row small" @submit=${onSubmit}>
        <label class="field">For
          <select name="leaf"><option value="">The file</option>${numbers.map((leaf) => html`<option value=${leaf}>Leaf ${leaf}</option>`)}</select>
        </label>
        <label class="field">Column <input name="column" list="columns" required autocomplete="off"></label>
        <label class="field">Value <input name="value" required autocomplete="off"></label>
        <button ?disabled=${isLocked}>Add</button>
      </form>
    </details>`);
}
