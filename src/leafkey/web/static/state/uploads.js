// The batch without a folder: files that the browser keeps and uploads, and tables that it loads and saves.
import { commit } from "./corrections.js";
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
export const removeLooseRows = (file) => set("otherRows", looseRows().filter((row) => row.file !== file));

function takeRows(matches) {
  const byLabel = new Map(scans().map((scan) => [scan.label, scan.id]));
  const present = matches.filter(({ label }) => byLabel.has(label));
  present.forEach(({ label, path }) => change("scan", byLabel.get(label), { path }));
  commit(new Map(present.map(({ label, rows }) => [byLabel.get(label), rows])));
  set("stopped", false);
}

export const addScans = inTurn(async (files, isFolder = false) => {
  const names = files.map((file) => file.webkitRelativePath || file.name);
  const labelled = await json("/page/labels", sending({ names, taken: scans().map((scan) => scan.label), is_folder: isFolder }));
  for (const [index, label] of labelled) {
    const id = newId();
    keepFile(id, files[index]);
    put("scan", id, { id, added: now(), name: names[index], label, rows: [] });
  }
  setTransient({ repeated: [] });
  set("stopped", false);
  if (!labelled.length) say("measure", "That folder holds no images.");
  if (!looseRows().length) return;
  const loose = looseRows();
  const [{ scans: matches, labels }, added] = [await matchRows(loose), new Set(labelled.map(([, label]) => label))];
  takeRows(matches.filter(({ label }) => added.has(label)));
  const taken = new Set(loose.filter((_, i) => added.has(labels[i])));
  set("otherRows", looseRows().filter((row) => !taken.has(row)));
});

export const removeScan = (scan) => (forgetDetails(scan), forgetFile(scan.id));

export const uploadJob = (scan) => ({
  id: `upload ${scan.id}`,
  scan,
  run: (signal) => upload(scan.id, signal),
  done(sent) {
    if (sent.is_output && scan.name.includes("/")) return removeScan(scan);
    const same = scans().find((other) => get("upload", other.id)?.digest === sent.digest);
    if (!same) return put("upload", scan.id, sent);
    removeScan(scan);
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
  takeRows(matches);
  const named = new Set(loaded.map((row) => row.file));
  set("otherRows", [...looseRows().filter((row) => !named.has(row.file)), ...loaded.filter((_, i) => !labels[i])]);
  say("measure", `The table's corrections now stand on ${matches.length} of the files.`);
});
