// The person's own columns, such as site, tree and mass. Each scan has a list of filled cells, for it or for a leaf.
import { saveMetadata } from "./folder.js";
import { groupBy } from "./groups.js";
import { inOrder, remember, stepBefore, undoable } from "./history.js";
import { ask, folder, json, sending } from "./requests.js";
import { overviewOf, scans, store } from "./scans.js";
import { transient } from "./store.js";

const { change, get, set, setting } = store;
export const MASS = "dry_mass_g";
const USUAL = ["site", "tree", MASS];

export const columnKey = (name) => name.trim().toLowerCase().replace(/[\s_-]+/g, "_");
const distinct = (names) => [...groupBy(names, columnKey).values()].map(([first]) => first);
export const entriesOf = (scan) => scan.metadata ?? [];

export const filledColumns = store.derived(() => distinct(scans().flatMap(entriesOf).map((entry) => entry.column)));

/** The usual ones come first, under the spelling that the person's table has. */
export function columns() {
  const own = distinct([...(transient.tables?.metadata.columns ?? []), ...(setting("columns") ?? []), ...filledColumns()]);
  return distinct([...USUAL.map((name) => own.find((one) => columnKey(one) === name) ?? name), ...own]);
}

export function addColumn(name) {
  if (["", "file", "page", "leaf"].includes(columnKey(name))) throw new Error("Give the column a name other than file, page and leaf.");
  set("columns", [...(setting("columns") ?? []), name.trim()]);
}

const placeOf = ({ page, leaf }) => `${page ?? ""}/${leaf ?? ""}`;
const cellOf = (entry) => `${placeOf(entry)}/${columnKey(entry.column)}`;

export const valueAt = (row, column) => entriesOf(row.scan).find((entry) => cellOf(entry) === cellOf({ ...row, column }))?.value ?? "";

/** One for each file, and for each page or leaf that has values. With `eachLeaf`, every leaf has one. */
export const metadataRows = (eachLeaf) => scans().flatMap((scan) => {
  const leaves = eachLeaf ? overviewOf(scan)?.pages.flatMap((page) => page.leaves) ?? [] : [];
  const places = [{}, ...leaves.map(({ record }) => ({ leaf: record.leaf })), ...entriesOf(scan)];
  const rows = [...groupBy(places, placeOf).values()].map(([{ page = null, leaf = null }]) => ({ scan, page, leaf }));
  return rows.sort((a, b) => a.leaf - b.leaf || a.page - b.page);
});

async function save(pairs) {
  if (folder) return saveMetadata(pairs);
  const present = pairs.filter(([id]) => get("scan", id));
  await json("/page/metadata/check", sending(Object.fromEntries(present.map(([id, entries]) => [get("scan", id).label, entries]))));
  present.forEach(([id, metadata]) => change("scan", id, { metadata }));
}

undoable("metadata", (id) => entriesOf(get("scan", id) ?? {}), save);

/** Each of `cells` has a `scan`, a `page`, a `leaf`, a `column` and a `value`. It sets all of them or, failing, none. */
export const setCells = inOrder(async (text, cells) => {
  const pairs = [...groupBy(cells, (cell) => cell.scan.id)].map(([id, own]) => {
    const changed = own.map(({ page, leaf, column, value }) => ({ page, leaf, column, value: value.trim() }));
    const entries = new Map([...entriesOf(get("scan", id)), ...changed].map((entry) => [cellOf(entry), entry]));
    return [id, [...entries.values()].filter((entry) => entry.value)];
  });
  const step = stepBefore(text, { metadata: pairs.map(([id]) => id) });
  await save(pairs);
  remember(step);
});

const inBase64 = (blob) => new Promise((resolve, reject) => {
  const reader = Object.assign(new FileReader(), { onload: () => resolve(reader.result.split(",").at(-1)), onerror: () => reject(reader.error) });
  reader.readAsDataURL(blob);
});

/** `isConfirmed(count)` is asked before values are replaced by others. Returns what to tell the person. */
export async function loadSpreadsheet(file, isConfirmed) {
  const byLabel = new Map(scans().map((scan) => [scan.label, scan]));
  const { entries, unmatched } = await json("/page/metadata/read", sending({ name: file.name, contents: await inBase64(file), labels: [...byLabel.keys()] }));
  const cells = entries.flatMap(([label, own]) => own.map((entry) => ({ ...entry, scan: byLabel.get(label) })));
  const differing = cells.filter((cell) => ![cell.value, ""].includes(valueAt(cell, cell.column)));
  if (differing.length && !(await isConfirmed(differing.length))) return undefined;
  if (cells.length) await setCells(`the values from ${file.name}`, cells);
  const missing = unmatched.slice(0, 5).join(", ") + (unmatched.length > 5 ? ` and ${unmatched.length - 5} more` : "");
  return `${file.name} has values for ${entries.length} of the ${byLabel.size} files.${missing ? ` No image here is called ${missing}.` : ""}`;
}

/** For uploads. A folder has its own metadata.csv. */
export const metadataFile = async () =>
  (await ask("/page/metadata/write", sending(Object.fromEntries(scans().map((scan) => [scan.label, entriesOf(scan)]))))).blob();
