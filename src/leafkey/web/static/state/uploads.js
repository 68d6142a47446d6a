// The batch without a folder: files that the browser keeps and uploads, and tables that it loads and saves.
import { commit } from "./corrections.js";
import { remember, stepBefore, undoable } from "./history.js";
import { serialiser } from "./jobs.js";
import { download, folder, forgetFile, json, keepFile, sending, upload } from "./requests.js";
import { forgetDetails, scans, store } from "./scans.js";
import { newId, now, setTransient, transient, say } from "./store.js";

const { change, get, put, set, setting } = store;

// Each step depends on the labels that the earlier ones gave.
const inTurn = serialiser();

const described = () => scans().map(({ label, path, rows }) => ({ label, path, rows }));
const matchRows = (rows) => json("/page/corrections/match", sending({ scans: described(), rows }));

/** Rows of a loaded table that no scan has taken. */
export const looseRows = () => (folder ? [] : setting("otherRows") ?? []);

undoable("loose", looseRows, ([[, rows]]) => set("otherRows", rows));

export function removeLooseRows(file) {
  remember(stepBefore(`removing the rows for ${file}`, { loose: [""] }));
  set("otherRows", looseRows().filter((row) => row.file !== file));
}

/** A scan that is not present is kept as `removed`, with its file, so that Undo can bring it back. */
function setPresent([id, isPresent]) {
  const scan = get("scan", id) ?? get("removed", id);
  if (!scan) return;
  forgetDetails(scan);
  put("scan", id, isPresent ? scan : undefined);
  put("removed", id, isPresent ? undefined : scan);
}

undoable("present", (id) => Boolean(get("scan", id)), (pairs) => pairs.forEach(setPresent));

const named = (labels) => (labels.length === 1 ? labels[0] : `${labels.length} files`);

export function removeScans(removed, withLooseRows = false) {
  const text = `removing ${named(removed.map((scan) => scan.label))}`;
  remember(stepBefore(text, { present: removed.map((scan) => scan.id), loose: withLooseRows ? [""] : [] }));
  removed.forEach((scan) => setPresent([scan.id, false]));
  if (withLooseRows) set("otherRows", undefined);
}

/** Gives the scans their rows, and leaves the `loose` ones. */
function takeRows(text, matches, loose) {
  const byLabel = new Map(scans().map((scan) => [scan.label, scan.id]));
  const present = matches.filter(({ label }) => byLabel.has(label));
  present.forEach(({ label, path }) => change("scan", byLabel.get(label), { path }));
  commit(text, new Map(present.map(({ label, rows }) => [byLabel.get(label), rows])), { loose: [""] });
  set("otherRows", loose);
  set("stopped", false);
}

export const addScans = inTurn(async (files, isFolder = false) => {
  const names = files.map((file) => file.webkitRelativePath || file.name);
  const labelled = await json("/page/labels", sending({ names, taken: scans().map((scan) => scan.label), is_folder: isFolder }));
  const ids = labelled.map(newId);
  const step = stepBefore(`adding ${named(labelled.map(([, label]) => label))}`, { present: ids });
  labelled.forEach(([index, label], place) => {
    const id = ids[place];
    keepFile(id, files[index]);
    put("scan", id, { id, added: now(), name: names[index], label, rows: [] });
  });
  if (ids.length) remember(step);
  setTransient({ repeated: [] });
  set("stopped", false);
  if (!labelled.length) say("measure", "That folder holds no images.");
  if (!looseRows().length) return;
  const loose = looseRows();
  const [{ scans: matches, labels }, added] = [await matchRows(loose), new Set(labelled.map(([, label]) => label))];
  const taken = new Set(loose.filter((_, i) => added.has(labels[i])));
  if (taken.size) takeRows("giving the new files their rows", matches.filter(({ label }) => added.has(label)), looseRows().filter((row) => !taken.has(row)));
});

export const uploadJob = (scan) => ({
  id: `upload ${scan.id}`,
  scan,
  run: (signal) => upload(scan.id, signal),
  done(sent) {
    if (sent.is_output && scan.name.includes("/")) return forgetFile(scan.id);
    const same = scans().find((other) => get("upload", other.id)?.digest === sent.digest);
    if (!same) return put("upload", scan.id, sent);
    forgetFile(scan.id);
    if (scan.rows.length) set("otherRows", [...looseRows(), ...scan.rows.map((row) => ({ ...row, file: scan.path ?? scan.label }))]);
    setTransient({ repeated: [...(transient.repeated ?? []), `${scan.name} is the same as ${same.label}`] });
    const more = transient.repeated.length > 3 ? `; and ${transient.repeated.length - 3} more` : "";
    say("measure", `A file is measured only once: ${transient.repeated.slice(0, 3).join("; ")}${more}.`);
  },
});

export const saveTable = () => download("/page/corrections/write", { scans: described() }, "corrections.csv");

/** `isConfirmed(question)` is asked before any rows are replaced by different ones. */
export const loadTable = inTurn(async (file, isConfirmed) => {
  const loaded = await json(`/page/corrections/read?name=${encodeURIComponent(file.name)}`, sending(file));
  const { scans: matches, labels, question } = await matchRows(loaded);
  if (question && !(await isConfirmed(question))) return;
  const files = new Set(loaded.map((row) => row.file));
  takeRows(`loading ${file.name}`, matches, [...looseRows().filter((row) => !files.has(row.file)), ...loaded.filter((_, i) => !labels[i])]);
  say("measure", `The table's corrections now stand on ${matches.length} of the files.`);
});
