// The results of the whole batch. The server makes them with the command's own code, from the choices kept here.
import { unsavedScans } from "./folder.js";
import { afterPause, failureOf, jobQueue } from "./jobs.js";
import { isPaused, jobOf, waitingJobs } from "./measuring.js";
import { columnKey, entriesOf, filledColumns, MASS } from "./metadata.js";
import { ask, folder, json, sending } from "./requests.js";
import * as batch from "./scans.js";
import { route, setTransient, transient } from "./store.js";

const { change, get, set, setting } = batch.store;
const FIRST_CHOICES = { by: [], unit: [], traits: [], columns: [], skip_flagged: false, leaflets: false, fourier: null };
const MAIN_COLUMNS = ["leaf_area_cm2", "blade_length_cm", "blade_width_cm", "share_eaten", "share_discoloured", "tooth_count", "margin"];
const PER_MASS = ["sla_cm2_per_g", "lma_g_per_m2"];

/** As `by` and `unit` may name them. */
export const groupColumns = () => [...filledColumns().filter((name) => columnKey(name) !== MASS), "folder", "file", "leaf_type"];

/** Without the columns and traits that the metadata no longer has. */
export function choices() {
  const chosen = { ...FIRST_CHOICES, ...setting("study") };
  const known = (names) => names.filter((name) => groupColumns().includes(name));
  const hasMass = filledColumns().some((name) => columnKey(name) === MASS);
  return { ...chosen, by: known(chosen.by), unit: known(chosen.unit), traits: chosen.traits.filter((name) => hasMass || !PER_MASS.includes(name)) };
}

export const choose = (values) => set("study", { ...choices(), ...values });

function described(scan) {
  const own = folder ? { ref: scan.id } : { ref: get("upload", scan.id)?.digest, records: batch.overviewOf(scan)?.records, metadata: entriesOf(scan) };
  return { label: scan.label, is_measured: batch.isMeasured(scan), error: failureOf(jobOf(scan))?.message, ...own };
}

function request(more = {}) {
  const inPixels = batch.unscaledPages().length ? ["leaf_area_px2"] : [];
  const chosen = choices();
  return { ...chosen, columns: [...new Set([...MAIN_COLUMNS, ...inPixels, ...chosen.columns])], files: batch.scans().map(described), ...more };
}

const batchState = batch.store.derived(() => JSON.stringify([
  setting("study"), setting("measuredAgain"),
  batch.scans().map((scan) => [scan.id, scan.revision, batch.isMeasured(scan) && batch.overviewOf(scan).asked, scan.metadata]),
]));

/** Nothing once `transient.study` is up to date. */
export function studyJob() {
  const id = `study ${Boolean(transient.showsDilp)} ${batchState()}`;
  const ids = batch.scans().map((scan) => scan.id);
  return transient.study?.id !== id && {
    id,
    run: (signal) => json("/page/study", sending(request({ with_dilp: Boolean(transient.showsDilp) }), signal)),
    done: (reply) => setTransient({ study: { ...reply, id, ids } }),
  };
}

export const isMeasuring = () => !isPaused() && waitingJobs().length > 0;

jobQueue(() => (["leaves", "results"].includes(route()[0]) && batch.scans().length && !isMeasuring() && !unsavedScans().length ? [studyJob()].filter(Boolean).map(afterPause) : []));

/** For files that the command measured without outlines or leaflets. */
export function measureAgain() {
  const { ids, incomplete } = transient.study;
  incomplete.forEach((index) => change("overview", ids[index], { asked: undefined }));
  set("measuredAgain", Date.now());
  set("stopped", false);
}

/** `kind` is "traits", "summary", "shape-scores", "dilp" or "tps". */
export const studyFile = async (kind) => (await ask(`/page/study/${kind}`, sending(request()))).blob();

const pictures = new Map();

async function picturesOf(scan, leaflets) {
  const asked = `${scan.revision} ${leaflets} ${batch.textOf(scan.rows)}`;
  if (pictures.get(scan.id)?.asked !== asked) {
    const thumbnails = await batch.withRef(scan, undefined, (ref) => json(`/page/files/${ref}/thumbnails?leaflets=${leaflets}`, sending(scan.rows)));
    pictures.set(scan.id, { asked, thumbnails });
  }
  return pictures.get(scan.id).thumbnails;
}

/** Sets `transient.report`: how many files are `drawn`, and at last its `address`. */
export async function makeReport() {
  const [asked, scans, state] = [request(), batch.scans(), batchState()];
  try {
    for (const [drawn, file] of asked.files.entries()) {
      setTransient({ report: { drawn, count: scans.length } });
      if (file.is_measured) file.thumbnails = await picturesOf(scans[drawn], asked.leaflets);
    }
    setTransient({ report: { ...(await json("/page/study/report", sending(asked))), state } });
  } catch (error) {
    setTransient({ report: undefined });
    throw error;
  }
}

/** Nothing if the batch or the choices have changed since the report was made. */
export const reportAddress = () => (transient.report?.state === batchState() ? transient.report.address : undefined);
