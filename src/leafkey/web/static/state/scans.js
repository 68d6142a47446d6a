// A batch is its files, called scans, and each one's rows of corrections. The server's results follow from those:
// an overview of each file, and the detail of the few pages that were last on the workbench.
import { recordStore } from "./records.js";
import { folder, version, withFiles } from "./requests.js";
import { browserStore, changed, route } from "./store.js";

const MOST_DETAILS = 8;

/** A folder's batch is read from the folder, and never enters the browser's storage. */
export const store = folder ? recordStore([], changed) : browserStore;
const { get, derived } = store;

export const scans = derived(() => store.all("scan"));

/** Calls `work` with the ref by which the server knows the file. */
export const withRef = (scan, signal, work) => (folder ? work(scan.id) : withFiles([scan.id], signal, ([digest]) => work(digest)));
export const isOnServer = (scan) => Boolean(folder || get("upload", scan.id));

const texts = new WeakMap();

/** A result records the rows that it is for as this text. */
export const textOf = (rows) => texts.get(rows) ?? texts.set(rows, JSON.stringify(rows)).get(rows);

export const overviewOf = (scan) => get("overview", scan.id);
export const isMeasured = (scan) => overviewOf(scan)?.asked === textOf(scan.rows) && overviewOf(scan).version === version;

const details = new Map();

export function keepDetail(page, detail) {
  details.delete(page.id);
  details.set(page.id, detail);
  if (details.size > MOST_DETAILS) details.delete(details.keys().next().value);
}

export const forgetDetails = (scan) => [...details.keys()].filter((id) => id.startsWith(`${scan.id}/`)).forEach((id) => details.delete(id));

/** One page of one file. Its `summary` and `detail` may be for earlier rows. */
function pageOf(scan, number, summary) {
  const count = Math.max(overviewOf(scan)?.pages.filter((one) => one.page).length ?? 0, get("upload", scan.id)?.pages ?? 0);
  const title = count > 1 && number ? `${scan.label}, page ${number}` : scan.label;
  return { id: `${scan.id}/${number}`, scan, number, title, summary, isMeasured: isMeasured(scan) };
}

/** A file that has not been measured counts as one page, with no number. */
export const pages = derived(() => scans().flatMap((scan) => overviewOf(scan)?.pages.map((one) => pageOf(scan, one.page, one)) ?? [pageOf(scan)]));

export const rowsOn = (page) => page.scan.rows.filter((row) => (row.page ?? page.number) === page.number);
export const thumbnailOf = (page) => get("thumbnail", page.id);
export const unscaledPages = derived(() => pages().filter((page) => page.isMeasured && page.summary.leaves.some((leaf) => !leaf.record.px_per_cm)));

/** The page on the workbench. Until its detail arrives, its `result` is the summary, with rough outlines. */
export function openPage() {
  const [view, id, given] = route();
  const [scan, number] = [view === "check" && get("scan", id), Number(given)];
  if (!scan || !isOnServer(scan) || !Number.isInteger(number) || number < 1) return undefined;
  const page = pageOf(scan, number, overviewOf(scan)?.pages.find((one) => one.page === number));
  const detail = details.get(page.id);
  return { ...page, detail, result: detail ?? page.summary, isFresh: detail?.asked === textOf(scan.rows) };
}

/** Every leaf, and every page without one: the doubtful first. */
export const reviewOrder = derived(() => {
  const toReview = pages().filter((page) => page.summary?.size).flatMap((page) =>
    page.summary.leaves.length
      ? page.summary.leaves.map((leaf) => ({ page, leaf, isDoubtful: leaf.doubtful, isFirst: leaf.wasDoubtful ?? leaf.doubtful }))
      : [{ page, isDoubtful: Boolean(page.summary.message), isFirst: true }]);
  return toReview.sort((a, b) => b.isFirst - a.isFirst);
});

/** A leaf remembers whether it was doubtful at first, so that correcting it does not move it in the review order. */
export function withEarlierDoubts(scan, summaries) {
  const earlier = new Map(overviewOf(scan)?.pages.flatMap((page) => page.leaves.map((leaf) => [leaf.record.leaf, leaf.wasDoubtful ?? leaf.doubtful])));
  return summaries.map((page) => ({ ...page, leaves: page.leaves.map((leaf) => ({ ...leaf, wasDoubtful: earlier.get(leaf.record.leaf) ?? leaf.doubtful })) }));
}
