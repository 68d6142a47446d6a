// A batch is its files and each one's rows of corrections. What was measured follows from those alone.
import { afterPause, failureOf, lane } from "./jobs.js";
import { forgetFile, json, keepFile, picture, sending, upload, version, withFiles } from "./requests.js";
import { all, change, get, newId, now, pass, passing, put, route, say, set, setting } from "./store.js";

const [THUMBNAIL_PX, PICTURE_PX] = [320, 4096];
const NOT_MEASURED = "This file has not been measured yet.";

export const scans = () => all("scan");

export function addScans(files) {
  const taken = new Set(scans().map((scan) => scan.label.toLowerCase()));
  for (const file of files) {
    const name = file.webkitRelativePath || file.name;
    let label = name;
    for (let count = 2; taken.has(label.toLowerCase()); count++) label = name.replace(/(\.[^./]*)?$/, ` (${count})$1`);
    taken.add(label.toLowerCase());
    const id = newId();
    keepFile(id, file);
    put("scan", id, { id, added: now(), name, label, rows: [] });
  }
  pass({ repeated: [] });
  set("stopped", false);
}

export const removeScan = (scan) => forgetFile(scan.id);

/** One page of one file. Its `result` may be for earlier rows. */
export function sheetOf(scan, page) {
  const id = `${scan.id}/${page}`;
  const rows = scan.rows.filter((row) => (row.page ?? page) === page);
  const result = get("result", id);
  const asked = JSON.stringify(rows);
  const title = get("upload", scan.id).pages > 1 ? `${scan.label}, page ${page}` : scan.label;
  return { id, scan, page, title, rows, asked, result, isFresh: result?.asked === asked && result.version === version };
}

export const sheetsOf = (scan) => Array.from({ length: get("upload", scan.id)?.pages ?? 0 }, (_, i) => sheetOf(scan, i + 1));
export const sheets = () => scans().flatMap(sheetsOf);
export const thumbnailOf = (sheet) => get("thumbnail", sheet.id);
export const lacksScale = (sheet) => sheet.isFresh && sheet.result.leaves.some((leaf) => !leaf.record.px_per_cm);

export function openSheet() {
  const [view, id, page] = route();
  return view === "check" && get("scan", id) ? sheetsOf(get("scan", id))[page - 1] : undefined;
}

export const uploadJob = (scan) => !get("upload", scan.id) && {
  id: `upload ${scan.id}`,
  run: (signal) => upload(scan.id, signal),
  done(sent) {
    const same = scans().find((other) => get("upload", other.id)?.digest === sent.digest);
    if (!same) return put("upload", scan.id, sent);
    removeScan(scan);
    pass({ repeated: [...(passing.repeated ?? []), `${scan.name} is the same as ${same.label}`] });
    const more = passing.repeated.length > 3 ? `; and ${passing.repeated.length - 3} more` : "";
    say("measure", `A file is measured only once: ${passing.repeated.slice(0, 3).join("; ")}${more}.`);
  },
};

const isDoubtful = (record) => record.flags.some((flag) => flag !== "too_small_for_teeth");

export function readJob(sheet) {
  const { scan, page, rows, asked, result } = sheet;
  const known = new Map(result?.leaves.map((leaf) => [leaf.key, leaf]));
  return {
    id: `read ${sheet.id} ${asked}`,
    run: (signal) => withFiles([scan.id], signal, async ([digest]) => {
      const reply = await json(`/page/files/${digest}/${page}/leaves`, sending({ rows, known: [...known.keys()] }, signal));
      return [reply, reply.size && !thumbnailOf(sheet) && (await picture(scan.id, page, THUMBNAIL_PX, signal))];
    }),
    done([reply, thumbnail]) {
      // A leaf keeps its place in the round of checking when it is put right.
      const doubted = new Map(result?.leaves.map((leaf) => [String(leaf.anchor), leaf.wasDoubtful]));
      const leaves = reply.leaves.map((leaf) =>
        known.get(leaf.key) ?? { ...leaf, wasDoubtful: doubted.get(String(leaf.anchor)) ?? isDoubtful(leaf.record) });
      if (thumbnail) put("thumbnail", sheet.id, thumbnail);
      put("result", sheet.id, { ...reply, leaves, asked, version });
    },
    refused(message) {
      const sound = result?.asked ?? "[]";
      if (sound === asked) return false;
      const others = get("scan", scan.id).rows.filter((row) => (row.page ?? page) !== page);
      change("scan", scan.id, { rows: [...others, ...JSON.parse(sound)] });
      const undo = setting("undo") ?? [];
      if (undo.at(-1)?.before.every(([id]) => id === scan.id)) set("undo", undo.slice(0, -1));
      say(openSheet()?.id === sheet.id ? "check" : "measure", `${sheet.title} is as it was. ${message}`);
      return true;
    },
  };
}

export const pictureJob = (sheet) => sheet.result?.size && passing.picture?.id !== sheet.id && {
  id: `picture ${sheet.id}`,
  run: (signal) => picture(sheet.scan.id, sheet.page, PICTURE_PX, signal),
  done: (blob) => pass({ picture: { id: sheet.id, blob } }),
};

export const batchJobs = () =>
  scans().flatMap((scan) => [uploadJob(scan), ...sheetsOf(scan).map((sheet) => !sheet.isFresh && readJob(sheet))]).filter(Boolean);

lane(() => {
  const open = openSheet();
  return setting("stopped") ? [] : batchJobs().filter((job) => !open || job.id !== readJob(open).id);
});
// The sheet on the bench is read when it is opened, so that the server has it ready for the first correction.
let readied;
lane(() => [openSheet() ?? []].flat().filter((sheet) => !sheet.isFresh || readied !== sheet.id).map((sheet) => {
  const job = sheet.isFresh ? afterPause(readJob(sheet)) : readJob(sheet);
  return { ...job, done: (reply) => ((readied = sheet.id), job.done(reply)) };
}));
lane(() => [openSheet() ?? []].flat().map(pictureJob).filter(Boolean).map(afterPause));

/** Every leaf, and every sheet without one: the doubtful first. */
export function round() {
  const stops = sheets().filter((sheet) => sheet.result?.size).flatMap((sheet) =>
    sheet.result.leaves.length
      ? sheet.result.leaves.map((leaf) => ({ sheet, leaf, isDoubtful: leaf.wasDoubtful }))
      : [{ sheet, isDoubtful: true }]);
  return stops.sort((a, b) => b.isDoubtful - a.isDoubtful);
}

/** The rows of the table, as `leafkey measure --corrections` gives them. Every file has at least one. */
export const records = () => scans().flatMap((scan) => {
  const missing = (job, page) => ({ page, error: failureOf(job)?.message ?? NOT_MEASURED });
  let counted = 0;
  const own = uploadJob(scan) ? [missing(uploadJob(scan))] : sheetsOf(scan).flatMap((sheet) => {
    if (!sheet.isFresh) return [missing(readJob(sheet), sheet.page)];
    const { failure, leaves, left_out: leftOut } = sheet.result;
    return failure ? [failure] : leaves.map(({ cells, record }) => ({ cells, isUnscaled: !record.px_per_cm, leaf: ++counted, left_out: leftOut.length }));
  });
  return own.map((record) => ({ ...record, file: scan.label }));
});
