// Every change on the workbench is a change to the rows of the corrections table.
import { contains } from "../geometry.js";
import { download, json, sending } from "./requests.js";
import { scans } from "./scans.js";
import { change, get, go, route, say, set, setting } from "./store.js";

export const SCALES = ["dpi", "px_per_cm", "ruler", "dots_cm", "reference_cm2"];
const MOST_UNDONE = 100;

export const canUndo = () => setting("undo")?.length > 0;

/** `rows` maps scans' ids to their new rows. It is undone as one step. */
function commit(rows) {
  const before = [...rows.keys()].map((id) => [id, get("scan", id).rows]);
  if (!before.length) return;
  set("undo", [...(setting("undo") ?? []).slice(1 - MOST_UNDONE), { before, at: location.hash }]);
  rows.forEach((own, id) => change("scan", id, { rows: own }));
  say("check", null);
}

export function undo() {
  if (!canUndo()) return;
  const { before, at } = setting("undo").at(-1);
  set("undo", setting("undo").slice(0, -1));
  before.forEach(([id, rows]) => change("scan", id, { rows }));
  if (route()[0] === "check" && at.startsWith("#check") && get("scan", before[0][0])) go(at);
}

const rowsOf = (sheet) => get("scan", sheet.scan.id).rows;
const isOn = (sheet, row) => (row.page ?? 1) === sheet.page;
const isAt = (sheet, anchor) => (row) => isOn(sheet, row) && String(row.point) === String(anchor);
const replaceRows = (sheet, rows) => commit(new Map([[sheet.scan.id, rows]]));
const pick = (changes, isWanted) => Object.fromEntries(Object.entries(changes).filter(([name]) => isWanted(name)));

export const rowAt = (sheet, anchor) => rowsOf(sheet).findLast(isAt(sheet, anchor));

export function correct(sheet, anchor, changes, exclude = false) {
  const row = rowAt(sheet, anchor);
  const next = { page: sheet.page, point: anchor, ...row, exclude, changes: { ...row?.changes, ...changes } };
  replaceRows(sheet, row ? rowsOf(sheet).map((one) => (one === row ? next : one)) : [...rowsOf(sheet), next]);
}

export const exclude = (sheet, anchor) => correct(sheet, anchor, {}, true);

/** Takes back all that was set on a leaf. A scale that shares its row stays. */
export function reset(sheet, anchor) {
  const scaleOf = (row) => ({ ...row, point: null, exclude: false, changes: pick(row.changes, (name) => SCALES.includes(name)) });
  replaceRows(sheet, rowsOf(sheet).map((row) => (isAt(sheet, anchor)(row) ? scaleOf(row) : row)).filter(saysAnything));
}

/** Gives the point by which the leaf is then known. */
export function bringIn(sheet, { outline, anchor }) {
  const isExcluding = (row) => isOn(sheet, row) && row.exclude && (!row.point || contains(outline, row.point));
  const earlier = rowsOf(sheet).find(isExcluding);
  if (!earlier) correct(sheet, anchor, {});
  else replaceRows(sheet, rowsOf(sheet).map((row) => (isExcluding(row) ? { ...row, exclude: false } : row)).filter(saysAnything));
  return earlier?.point ?? anchor;
}

const saysAnything = (row) => row.point || row.exclude || Object.keys(row.changes).length > 0;

export const scaleSetOn = (sheet) =>
  sheet.rows.map((row) => pick(row.changes, (name) => SCALES.includes(name))).findLast((scale) => Object.keys(scale).length);

/** With no `scale`, the sheets go back to their files' own. */
export function setScale(sheets, scale) {
  const rows = new Map();
  for (const sheet of sheets) {
    const isOwn = (row) => row.page === sheet.page || (!row.page && (!scale || get("upload", sheet.scan.id).pages === 1));
    const unscaled = (row) => (isOwn(row) ? { ...row, changes: pick(row.changes, (name) => !SCALES.includes(name)) } : row);
    const others = (rows.get(sheet.scan.id) ?? rowsOf(sheet)).map(unscaled).filter(saysAnything);
    rows.set(sheet.scan.id, scale ? [...others, { page: sheet.page, changes: scale }] : others);
  }
  commit(rows);
  set("stopped", false);
}

/** A loaded table may know a file by a longer path than the browser does, and may have rows for other files. */
export const table = () => [
  ...scans().flatMap((scan) => scan.rows.map((row) => ({ ...row, file: scan.path ?? scan.label }))),
  ...(setting("otherRows") ?? []),
];

export const saveTable = () => download("/page/corrections/write", table(), "corrections.csv");

export async function loadTable(file) {
  const loaded = await json(`/page/corrections/read?name=${encodeURIComponent(file.name)}`, sending(file));
  const matched = await json("/page/corrections/match", sending({ table: loaded, files: scans().map((scan) => scan.label) }));
  const rows = new Map();
  for (const scan of scans().filter((one) => matched.includes(one.label))) {
    const own = loaded.filter((_, i) => matched[i] === scan.label);
    change("scan", scan.id, { path: own[0].file });
    rows.set(scan.id, own.map(({ file, ...row }) => row));
  }
  commit(rows);
  const others = loaded.filter((_, i) => !matched[i]);
  set("otherRows", others);
  set("stopped", false);
  const absent = [...new Set(others.map((row) => row.file))];
  const rest = absent.length ? ` These are not here: ${absent.slice(0, 5).join(", ")}${absent.length > 5 ? " and more" : ""}. Add them, and load the table again.` : "";
  say("measure", `The table's corrections now stand on ${rows.size} of the files.${rest}`);
}
