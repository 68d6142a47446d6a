// The requests that keep the batch's overviews, its thumbnails and the workbench's detail up to date.
import { accept, pinNumbers, takeBack } from "./corrections.js";
import { afterPause, failureOf, jobQueue } from "./jobs.js";
import { json, pictureAt, sending, version } from "./requests.js";
import * as batch from "./scans.js";
import { setTransient, transient, route } from "./store.js";
import { uploadJob } from "./uploads.js";

const { store } = batch;
const [THUMBNAIL_PX, PICTURE_PX] = [320, 4096];
export const CARDS_SHOWN = 24;
const [SETTLE_MS, POLL_MS] = [10000, 50];

function measureJob(scan) {
  const asked = batch.textOf(scan.rows);
  return {
    id: `measure ${scan.id} ${scan.revision} ${asked}`,
    scan,
    run: (signal) => batch.withRef(scan, signal, (ref) => json(`/page/files/${ref}/measure`, sending(scan.rows, signal))),
    done({ pages, records, refusals }) {
      if (refusals.filter(([page, reason]) => takeBack(scan.id, page, reason)).length) return;
      store.change("scan", scan.id, { accepted: undefined });
      store.put("overview", scan.id, { pages: batch.withEarlierDoubts(scan, pages), records, asked, version });
      // Release 0.3.0 kept whole results, which are no longer read.
      pages.map(({ page }) => `${scan.id}/${page}`).forEach((id) => store.get("result", id) && store.put("result", id));
    },
  };
}

/** What a file still needs before it has its rows in the table of traits. */
export const jobOf = (scan) => (batch.isOnServer(scan) ? !batch.isMeasured(scan) && measureJob(scan) : uploadJob(scan));

const batchJobs = store.derived(() => batch.scans().map(jobOf).filter(Boolean));
export const waitingJobs = () => batchJobs().filter((job) => !failureOf(job));

/** A folder whose corrections cannot be read is not measured without them. */
export const isPaused = () => store.setting("stopped") || transient.tables?.corrections.is_usable === false;

/** Waits a little for files whose rows have just changed. */
export async function settled() {
  const isBusy = () => !isPaused() && waitingJobs().length && waitingJobs().every((job) => batch.overviewOf(job.scan));
  for (let waited = 0; waited < SETTLE_MS && isBusy(); waited += POLL_MS) await new Promise((wake) => setTimeout(wake, POLL_MS));
}

const SUMMARY_FIELDS = /^(leaf|flags|px_per_cm|leaf_area_.*|blade_length_.*|tooth_count|margin)$/;

function summaryOf({ page, size, message, scale_note, left_out_count, leaves }) {
  const brief = (record) => Object.fromEntries(Object.entries(record).filter(([name]) => SUMMARY_FIELDS.test(name)));
  const rough = (outline) => outline.filter((_, i) => i % Math.ceil(outline.length / 100) === 0);
  const summarised = ({ anchor, doubtful, record }) => ({ anchor, doubtful, outline: rough(record.outline), record: brief(record) });
  return { page, size, message, scale_note, left_out_count, leaves: leaves.map(summarised) };
}

export function detailJob(page) {
  const { scan, number, detail } = page;
  const asked = batch.textOf(scan.rows);
  const known = new Map(detail?.leaves.map((leaf) => [leaf.key, leaf]));
  return {
    id: `detail ${page.id} ${scan.revision} ${asked}`,
    run: (signal) => batch.withRef(scan, signal, (ref) =>
      json(`/page/files/${ref}/${number}/leaves`, sending({ rows: scan.rows, known: [...known.keys()] }, signal))),
    done(reply) {
      if (reply.refusal && takeBack(scan.id, number, reply.refusal)) return;
      const leaves = reply.leaves.map((leaf) => known.get(leaf.key) ?? { ...leaf, outline: leaf.record.outline });
      batch.keepDetail(page, { ...reply, leaves, asked });
      if (!reply.refusal) accept(scan.id, number);
      pinNumbers(scan.id, reply.numbers);
      // The file is measured again only once it leaves the workbench. Until then the review order follows the detail.
      const overview = batch.overviewOf(scan);
      if (!overview || batch.isMeasured(scan)) return;
      const [summary] = batch.withEarlierDoubts(scan, [summaryOf({ ...reply, leaves })]);
      store.change("overview", scan.id, { asked: undefined, pages: overview.pages.map((one) => (one.page === number ? summary : one)) });
    },
  };
}

export const pictureJob = (page) => page.result?.size && transient.picture?.id !== page.id && {
  id: `picture ${page.id}`,
  run: (signal) => batch.withRef(page.scan, signal, (ref) => pictureAt(ref, page.number, PICTURE_PX, signal)),
  done: (blob) => setTransient({ picture: { id: page.id, blob } }),
};

const thumbnailJob = (page) => page.summary?.size && !batch.thumbnailOf(page) && {
  id: `thumbnail ${page.id} ${page.scan.revision}`,
  run: (signal) => batch.withRef(page.scan, signal, (ref) => pictureAt(ref, page.number, THUMBNAIL_PX, signal)),
  done: (blob) => store.put("thumbnail", page.id, blob),
};

export const FAILED = "failed";
export const hasFailed = (page) => Boolean(page.isMeasured ? page.summary.message : failureOf(jobOf(page.scan)));

/** The pages whose title holds the text that was typed. Those that failed are found by that word too. */
export function foundPages() {
  const typed = (transient.cardFilter ?? "").trim().toLowerCase();
  return batch.pages().filter((page) => page.title.toLowerCase().includes(typed) || (typed === FAILED && hasFailed(page)));
}

export function shownCards() {
  const found = foundPages();
  const first = CARDS_SHOWN * Math.max(0, Math.min(transient.cardGroup ?? 0, Math.ceil(found.length / CARDS_SHOWN) - 1));
  return { shown: found.slice(first, first + CARDS_SHOWN), first, count: found.length };
}

jobQueue(() => {
  const open = batch.openPage();
  return isPaused() ? [] : batchJobs().filter((job) => !open?.summary || job.scan.id !== open.scan.id);
});
jobQueue(() => (route()[0] === "measure" ? shownCards().shown.map(thumbnailJob).filter(Boolean) : []));
jobQueue(() => [batch.openPage() ?? []].flat().filter((page) => !page.isFresh).map((page) => (page.detail ? detailJob(page) : afterPause(detailJob(page)))));
jobQueue(() => [batch.openPage() ?? []].flat().map(pictureJob).filter(Boolean).map(afterPause));
