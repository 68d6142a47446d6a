// The parts of the batch that are about tables: whether they are saved, and rows that match no image.
import { refreshQuietly, removeUnmatched, unsavedScans } from "../state/folder.js";
import { folder } from "../state/requests.js";
import { route, transient } from "../state/store.js";
import { looseRows, removeLooseRows } from "../state/uploads.js";
import { confirmed, counted, html, reporting, when } from "./parts.js";

const UNMATCHED_SHOWN = 20;

const problem = (text) => when(text, () => html`
  <div class="failure" role="alert"><p>${text}</p><button @click=${refreshQuietly}>Try again</button></div>`);

export const savingState = () => when(folder, () => {
  const { tables, saveFailure, listingFailure } = transient;
  const trouble = saveFailure ? `Your last changes are not saved. ${saveFailure}` : listingFailure ?? tables?.corrections.problem;
  if (trouble || !tables) return problem(trouble);
  return html`<p id="saving" class="quiet" role="status">${unsavedScans().length ? "Saving…" : `Every change is saved in ${tables[route()[0] === "metadata" ? "metadata" : "corrections"].name}.`}</p>`;
});

export const metadataProblem = () => problem(transient.tables?.metadata.problem);

function unmatchedInFolder() {
  return Object.entries(transient.tables ?? {}).flatMap(([kind, table]) => table.unmatched.map((rows) => ({
    text: `${rows.file || "No file"}: ${counted(rows.count, "row")} in ${table.name}`,
    remove: async () => (await confirmed(`Delete the rows for ${rows.file} from ${table.name}? This cannot be undone.`, "Delete")) && removeUnmatched(kind, rows),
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
