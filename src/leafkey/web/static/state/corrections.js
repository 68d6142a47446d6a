// Every change on the workbench is a change to the rows of the corrections table.
import { contains } from "../geometry.js";
import { dropLastStep, dropSteps, isLocked, remember, stepBefore, tell, undoable } from "./history.js";
import { scaleFields } from "./requests.js";
import { openPage, overviewOf, rowsOn, store, textOf } from "./scans.js";
import { say } from "./store.js";

const { change, get, set } = store;

// These act on the leaf as the rows above them leave it, so each has a row of its own. The words are for Undo.
const STEPS = {
  edge: "the new edge", restored_edge: "the eaten edge", split: "the split", join: "the joining",
  eaten_hole: "the eaten hole", natural_hole: "the natural gap", false_hole: "the filled hole",
  leaflet_count: "the number of leaflets", split_leaflet: "the split leaflet", join_leaflets: "the joined leaflets",
  add_leaflet: "the added leaflet", remove_leaflet: "the removed leaflet",
};
const SETTINGS = { tooth_tips: "the change to the teeth", discoloured_outlines: "the discoloured tissue", checked: "the checking", whole: "the release of the sizes" };
const inWords = (name) => STEPS[name] ?? SETTINGS[name] ?? `the ${name.replaceAll("_", " ")}`;

const editedScans = new Set();

/** `accepted` holds the last rows that fitted the image, until the server has checked the new ones. */
function setRows(id, rows) {
  editedScans.add(id);
  change("scan", id, { rows, accepted: get("scan", id)?.accepted ?? get("scan", id)?.rows });
}

// Release 0.3.0 gave this kind its name.
undoable("before", (id) => get("scan", id)?.rows, (pairs) => pairs.forEach(([id, rows]) => setRows(id, rows)));

/** `rows` maps scans' ids to their new rows. It is undone as one step, which `text` names, with any `alsoChanged`. */
export function commit(text, rows, alsoChanged = {}) {
  if (isLocked()) return;
  remember(stepBefore(text, { before: [...rows.keys()], ...alsoChanged }));
  rows.forEach((own, id) => setRows(id, own));
  tell(null);
}

/** For scans whose rows were changed elsewhere, which an undo would overwrite. */
export function dropUndo(ids) {
  dropSteps("before", ids);
  ids.forEach((id) => editedScans.delete(id));
}

/** `rows`, with those of one page taken from `others`. A row with no page is on every page. */
function withPageFrom(rows, others, page) {
  const isOnPage = (row) => !page || (row.page ?? page) === page;
  if (textOf(rows.filter(isOnPage)) === textOf(others.filter(isOnPage))) return rows;
  return [...rows.filter((row) => !isOnPage(row)), ...others.filter(isOnPage)];
}

export function accept(id, page) {
  const { rows, accepted } = get("scan", id);
  if (accepted) change("scan", id, { accepted: withPageFrom(accepted, rows, page) });
}

/** Reverts a change that the server refused. Rows that came from the folder's table are never reverted. */
export function takeBack(id, page, reason) {
  const { rows, accepted, label } = get("scan", id);
  const reverted = withPageFrom(rows, accepted ?? rows, page);
  if (reverted === rows) return false;
  change("scan", id, { rows: reverted });
  dropLastStep((step) => step.before?.every(([other]) => other === id));
  say(openPage()?.scan.id === id ? "check" : "all", `${label} is as it was. ${reason}`);
  return true;
}

function withNumbers(rows, numbers) {
  const pinned = (row, leaf) => (row.changes.split ? { ...row, changes: { ...row.changes, split_off: leaf } } : { ...row, leaf });
  return rows.map((row, i) => (new Map(numbers).has(i) ? pinned(row, new Map(numbers).get(i)) : row));
}

/** Writes into its row the number that the server gave a new leaf. Merely looking at a scan changes no row. */
export function pinNumbers(id, numbers) {
  if (numbers.length && editedScans.has(id)) change("scan", id, { rows: withNumbers(get("scan", id).rows, numbers) });
}

function rowsOf(page) {
  const { rows } = get("scan", page.scan.id);
  return page.detail?.asked === textOf(rows) && page.detail.numbers.length ? withNumbers(rows, page.detail.numbers) : rows;
}

const isOn = (page, row) => (row.page ?? (row.leaf && !row.point ? page.number : 1)) === page.number;
const isAbout = (page, { anchor, record }) => (row) =>
  isOn(page, row) && (row.leaf ? row.leaf === record?.leaf : String(row.point) === String(anchor));
const replaceRows = (page, text, rows) => commit(`${text} in ${page.title}`, new Map([[page.scan.id, rows]]));
const leafName = ({ record }) => (record ? `leaf ${record.leaf}` : "an object");
const pick = (changes, isWanted) => Object.fromEntries(Object.entries(changes).filter(([name]) => isWanted(name)));
const isScale = (name) => scaleFields.includes(name);
const saysAnything = (row) => row.point || row.exclude || row.note || row.species || Object.keys(row.changes).length > 0;

export const rowsAbout = (page, leaf) => rowsOf(page).filter(isAbout(page, leaf));

/** The row that takes the leaf's next setting. A setting that came before a step, a split or a join would be lost. */
export function rowOf(page, leaf) {
  const rows = rowsOf(page);
  const place = rows.findLastIndex(isAbout(page, leaf));
  const isClosed = place < rows.findLastIndex(({ changes }) => changes.split || changes.join) || Object.keys(rows[place]?.changes ?? {}).some((name) => name in STEPS);
  return isClosed ? undefined : rows[place];
}

/** A point would not pick a drawn leaf where it lies over another, so that goes by its number too. */
const newRow = (page, leaf, changes) => ({ page: page.number, point: leaf.anchor, ...(leaf.is_drawn && { leaf: leaf.record.leaf }), exclude: false, changes });

function update(page, leaf, text, values) {
  const [rows, row] = [rowsOf(page), rowOf(page, leaf)];
  const next = { ...(row ?? newRow(page, leaf, {})), ...values, changes: { ...row?.changes, ...values.changes } };
  replaceRows(page, text, row ? rows.with(rows.findLastIndex(isAbout(page, leaf)), next) : [...rows, next]);
}

const describe = (changes, leaf) => `${Object.keys(changes).map(inWords).join(" and ")} of ${leafName(leaf)}`;

export const correct = (page, leaf, changes) => update(page, leaf, describe(changes, leaf), { changes });
export const exclude = (page, leaf) => update(page, leaf, `leaving out ${leafName(leaf)}`, { exclude: true });

export const checkAll = (page, leaves) =>
  replaceRows(page, "the checking of all leaves", [...rowsOf(page), ...leaves.map((leaf) => newRow(page, leaf, { checked: true }))]);

/** Adds one of the `STEPS`, in the place of those of the leaf's rows that it `replaces`. */
export function addStep(page, leaf, changes, replaces = () => false) {
  const kept = rowsOf(page).filter((row) => !(isAbout(page, leaf)(row) && replaces(row)));
  replaceRows(page, describe(changes, leaf), [...kept, newRow(page, leaf, changes)]);
}

export const addLeaf = (page, anchor, outline) =>
  replaceRows(page, "the drawn leaf", [...rowsOf(page), newRow(page, { anchor }, { outline, add: true })]);

/** The server says which rows are a leaf's own. A split is not among them, since it made another leaf too. */
const ownRows = (page, leaf) => (page.isFresh && page.detail.own_rows?.[leaf.record.leaf]) || [];
export const canReset = (page, leaf) => ownRows(page, leaf).length > 0;

/** Takes back all that was set on a leaf. A scale or a note that shares its row stays. */
export function reset(page, leaf) {
  const rest = (row) => ({ ...row, point: null, leaf: null, exclude: false, changes: pick(row.changes, isScale) });
  const rows = rowsOf(page).map((row, i) => (ownRows(page, leaf).includes(i) ? rest(row) : row));
  replaceRows(page, `dropping the changes to ${leafName(leaf)}`, rows.filter(saysAnything));
}

/** For a page whose rows do not fit it. Rows that are about other pages, or their leaves, stay. */
export function resetPage(page) {
  const others = overviewOf(page.scan)?.pages.filter((one) => one.page && one.page !== page.number) ?? [];
  const isElsewhere = (row) => !isOn(page, row) || others.some(({ leaves }) => leaves.some(({ record }) => record.leaf === row.leaf));
  replaceRows(page, "dropping all corrections", rowsOf(page).filter(isElsewhere));
}

/** Returns the point by which the leaf is then known. */
export function bringIn(page, { outline, anchor, leaf }) {
  const isExcluding = (row) => isOn(page, row) && row.exclude && (row.leaf ? row.leaf === leaf : !row.point || contains(outline, row.point));
  const earlier = rowsOf(page).find(isExcluding);
  if (!earlier) update(page, { anchor }, "bringing in an object", {});
  else replaceRows(page, "bringing in a leaf", rowsOf(page).map((row) => (isExcluding(row) ? { ...row, exclude: false } : row)).filter(saysAnything));
  return earlier?.point ?? anchor;
}

export const scaleSetOn = (page) => rowsOn(page).map((row) => pick(row.changes, isScale)).findLast((scale) => Object.keys(scale).length);

/** With no `scale`, the pages go back to their files' own. */
export function setScale(pages, scale) {
  const rows = new Map();
  for (const page of pages) {
    const isOwn = (row) => row.page === page.number || (!row.page && (!scale || overviewOf(page.scan)?.pages.length === 1));
    const unscaled = (row) => (isOwn(row) ? { ...row, changes: pick(row.changes, (name) => !isScale(name)) } : row);
    const others = (rows.get(page.scan.id) ?? rowsOf(page)).map(unscaled).filter(saysAnything);
    rows.set(page.scan.id, scale ? [...others, { page: page.number, changes: scale }] : others);
  }
  commit(`the scale of ${pages.length === 1 ? pages[0].title : `${pages.length} images`}`, rows);
  set("stopped", false);
}
