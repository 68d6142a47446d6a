// Every change on the workbench is a change to the rows of the corrections table.
import { contains } from "../geometry.js";
import { scaleFields } from "./requests.js";
import { openPage, overviewOf, rowsOn, store, textOf } from "./scans.js";
import { go, transient, route, say } from "./store.js";

const { change, get, set, setting } = store;
const MOST_UNDONE = 100;

const tell = (text) => say(route()[0] === "check" ? "check" : "measure", text);
const editedScans = new Set();

/** `accepted` holds the last rows that fitted the image, until the server has checked the new ones. */
function setRows(id, rows) {
  editedScans.add(id);
  change("scan", id, { rows, accepted: get("scan", id)?.accepted ?? get("scan", id)?.rows });
}

function isLocked() {
  const problem = transient.tables?.corrections.problem;
  if (problem) tell("Nothing was changed, because it could not be saved.");
  return problem;
}

/** `rows` maps scans' ids to their new rows. It is undone as one step. */
export function commit(rows) {
  if (!rows.size || isLocked()) return;
  const before = [...rows.keys()].map((id) => [id, get("scan", id).rows]);
  set("undo", [...(setting("undo") ?? []).slice(1 - MOST_UNDONE), { before, at: location.hash }]);
  rows.forEach((own, id) => setRows(id, own));
  say("check", null);
}

export const canUndo = () => setting("undo")?.length > 0;

export function undo() {
  if (!canUndo() || isLocked()) return;
  const { before, at } = setting("undo").at(-1);
  set("undo", setting("undo").slice(0, -1));
  before.forEach(([id, rows]) => setRows(id, rows));
  if (route()[0] === "check" && at.startsWith("#check") && get("scan", before[0][0])) go(at);
}

/** For scans whose rows were changed elsewhere, which an undo would overwrite. */
export function dropUndo(ids) {
  const steps = (setting("undo") ?? []).map((step) => ({ ...step, before: step.before.filter(([id]) => !ids.has(id)) }));
  set("undo", steps.filter((step) => step.before.length));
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
  const steps = setting("undo") ?? [];
  if (steps.at(-1)?.before.every(([other]) => other === id)) set("undo", steps.slice(0, -1));
  say(openPage()?.scan.id === id ? "check" : "measure", `${label} is as it was. ${reason}`);
  return true;
}

const withNumbers = (rows, numbers) => rows.map((row, i) => ({ ...row, leaf: new Map(numbers).get(i) ?? row.leaf }));

/** Writes into its row the number that the server gave a drawn leaf. Merely looking at a scan changes no row. */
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
const replaceRows = (page, rows) => commit(new Map([[page.scan.id, rows]]));
const pick = (changes, isWanted) => Object.fromEntries(Object.entries(changes).filter(([name]) => isWanted(name)));
const isScale = (name) => scaleFields.includes(name);
const saysAnything = (row) => row.point || row.exclude || row.note || row.species || Object.keys(row.changes).length > 0;

export const rowOf = (page, leaf) => rowsOf(page).findLast(isAbout(page, leaf));

/** `leaf` needs only an `anchor`, if the server has not measured it yet. */
export function correct(page, leaf, changes, exclude = false) {
  const rows = rowsOf(page);
  const row = rows.findLast(isAbout(page, leaf));
  const next = { page: page.number, point: leaf.anchor, ...row, exclude, changes: { ...row?.changes, ...changes } };
  replaceRows(page, row ? rows.map((one) => (one === row ? next : one)) : [...rows, next]);
}

export const exclude = (page, leaf) => correct(page, leaf, {}, true);

/** Takes back all that was set on a leaf. A scale or a note that shares its row stays. */
export function reset(page, leaf) {
  const rest = (row) => ({ ...row, point: null, leaf: null, exclude: false, changes: pick(row.changes, isScale) });
  replaceRows(page, rowsOf(page).map((row) => (isAbout(page, leaf)(row) ? rest(row) : row)).filter(saysAnything));
}

/** For a page whose rows do not fit it. Rows that are about other pages, or their leaves, stay. */
export function resetPage(page) {
  const others = overviewOf(page.scan)?.pages.filter((one) => one.page && one.page !== page.number) ?? [];
  const isElsewhere = (row) => !isOn(page, row) || others.some(({ leaves }) => leaves.some(({ record }) => record.leaf === row.leaf));
  replaceRows(page, rowsOf(page).filter(isElsewhere));
}

/** Returns the point by which the leaf is then known. */
export function bringIn(page, { outline, anchor, leaf }) {
  const isExcluding = (row) => isOn(page, row) && row.exclude && (row.leaf ? row.leaf === leaf : !row.point || contains(outline, row.point));
  const earlier = rowsOf(page).find(isExcluding);
  if (!earlier) correct(page, { anchor }, {});
  else replaceRows(page, rowsOf(page).map((row) => (isExcluding(row) ? { ...row, exclude: false } : row)).filter(saysAnything));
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
  commit(rows);
  set("stopped", false);
}
