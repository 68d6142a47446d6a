// The batch of a folder. Each scan's `saved` rows are those last seen in corrections.csv; any others are saved at once.
import { dropUndo } from "./corrections.js";
import { dropSteps } from "./history.js";
import { serialiser, tryAgain } from "./jobs.js";
import { folder, json, sending, version } from "./requests.js";
import { forgetDetails, overviewOf, scans, store, textOf, withEarlierDoubts } from "./scans.js";
import { onChange, setTransient, transient, say } from "./store.js";

const { change, get, put } = store;

// One request at a time, and none is aborted, so that a reply never describes an older table than the last one did.
const inTurn = serialiser();

const isUnsaved = (scan) => textOf(scan.rows) !== textOf(scan.saved);
export const unsavedScans = store.derived(() => (folder ? scans().filter(isUnsaved) : []));

function takeSavedRows(rowsById) {
  rowsById.forEach((rows, id) => change("scan", id, { rows, saved: rows, accepted: undefined }));
  if (rowsById.size) dropUndo(new Set(rowsById.keys()));
}

async function saveRows() {
  const sent = unsavedScans();
  if (!sent.length) return;
  const changes = sent.map(({ id, saved, rows }) => ({ ref: id, before: saved, after: rows }));
  const { conflicts, saved, message } = await json("/page/folder/corrections", sending(changes));
  sent.forEach(({ id, rows }) => change("scan", id, { saved: rows, digest: saved[id] }));
  takeSavedRows(new Map(Object.entries(conflicts)));
  if (message) say("all", message);
}

let isSaving = false;

export async function save() {
  isSaving = true;
  const saveFailure = await inTurn(saveRows)().catch((error) => error.message);
  isSaving = false;
  setTransient({ saveFailure });
}

function takeImage({ ref: id, label, revision, rows, digest, metadata, pages }, added, editedElsewhere) {
  const earlier = get("scan", id);
  if (earlier && earlier.revision !== revision) {
    forgetDetails(earlier);
    store.remove(id);
    if (transient.picture?.id.startsWith(id)) setTransient({ picture: undefined });
  }
  if (earlier && textOf(earlier.metadata ?? []) !== textOf(metadata ?? [])) dropSteps("metadata", new Set([id]));
  const scan = { rows: rows ?? [], saved: rows ?? [], digest, ...earlier, id, added, name: label, label, revision, metadata };
  put("scan", id, scan);
  // If this scan has unsaved changes too, saving them reports the conflict.
  if (!rows || isUnsaved(scan)) return;
  const isEdited = scan.digest !== digest;
  if (isEdited) {
    editedElsewhere.set(id, rows);
    change("scan", id, { digest });
  }
  if (pages) put("overview", id, { pages: overviewOf(scan) ? withEarlierDoubts(scan, pages) : pages, asked: textOf(isEdited ? rows : scan.rows), version });
}

/** Reads the folder again, for images and rows that were changed outside the page. */
export const refresh = inTurn(async () => {
  const { images, corrections, metadata } = await json("/page/folder").catch((error) => {
    setTransient({ listingFailure: error.message });
    throw error;
  });
  const [listed, editedElsewhere] = [new Set(images.map((image) => image.ref)), new Map()];
  scans().filter((scan) => !listed.has(scan.id)).forEach((scan) => store.remove(scan.id));
  images.forEach((image, place) => takeImage(image, place, editedElsewhere));
  takeSavedRows(editedElsewhere);
  tryAgain();
  setTransient({ tables: { corrections, metadata }, listingFailure: undefined, saveFailure: undefined });
});

export const refreshQuietly = () => refresh().catch(() => {});

export const removeUnmatched = (table, { file, digest }) =>
  inTurn(() => json("/page/folder/unmatched/remove", sending({ table, file, digest })))().finally(refreshQuietly);

/** `pairs` holds scans' ids, each with all its entries. */
export const saveMetadata = inTurn(async (pairs) => {
  const changes = pairs.map(([id, after]) => ({ ref: id, before: get("scan", id).metadata ?? [], after }));
  const { entries, columns, message } = await json("/page/folder/metadata", sending(changes));
  entries.forEach(([id, metadata]) => change("scan", id, { metadata }));
  setTransient({ tables: { ...transient.tables, metadata: { ...transient.tables.metadata, columns } } });
  if (!message) return;
  dropSteps("metadata", new Set(pairs.map(([id]) => id)));
  throw new Error(message);
});

if (folder) {
  refreshQuietly();
  onChange(() => unsavedScans().length && !isSaving && !transient.saveFailure && save());
  // Whoever edits a table by hand comes back to this window afterwards.
  addEventListener("focus", refreshQuietly);
  addEventListener("beforeunload", (event) => unsavedScans().length && event.preventDefault());
}
