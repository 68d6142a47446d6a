// Pieces that the views of a study share: their tabs, undo and redo, progress, paging and downloads.
import { refresh, save } from "../state/folder.js";
import { nextStep, redo, undo } from "../state/history.js";
import { hasFailed, isPaused, settled, waitingJobs } from "../state/measuring.js";
import { folder } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { link, route, setTransient, transient } from "../state/store.js";
import { metadataProblem, savingState } from "./folder.js";
import { capital, confirmed, counted, html, notice, nothing, spoken, when } from "./parts.js";

const VIEWS = { measure: "Images", metadata: "Sites and masses", leaves: "All leaves", results: "Results" };
const NAMES_SHOWN = 5;

export const reviewLink = ({ page, leaf }) => link("check", page.scan.id, page.number, ...(leaf?.anchor ?? []));

export const historyButtons = () => [["undo", undo], ["redo", redo]].map(([stack, act]) => html`
  <button data-repeats ?disabled=${!nextStep(stack)} title=${nextStep(stack) ? `${capital(stack)} ${nextStep(stack)}` : nothing} @click=${() => act()}>${capital(stack)}</button>`);

addEventListener("keydown", (event) => {
  const [view, key, isControl] = [route()[0], event.key.toLowerCase(), event.ctrlKey || event.metaKey];
  if (!(view === "check" || (view in VIEWS && isControl)) || event.altKey || event.target.closest("input, select, dialog")) return;
  const act = { z: event.shiftKey ? redo : undo, y: redo }[key];
  if (!act) return;
  event.preventDefault();
  act();
});

function progress() {
  const [left, count, isStopped] = [waitingJobs().length, batch.scans().length, batch.store.setting("stopped")];
  return when(left && (isStopped || !isPaused()), () => html`
    <div id="progress" class="row" role="status">
      <progress max=${count} value=${count - left}></progress>
      <span>${isStopped ? "Stopped" : "Measuring"}: ${count - left} of ${count} done</span>
      <button @click=${() => batch.store.set("stopped", !isStopped)}>${isStopped ? "Go on" : "Stop"}</button>
    </div>`);
}

export const studyHeading = () => html`
  <h1>Measure${folder ? ` ${folder}` : ""}</h1>
  ${when(batch.scans().length || nextStep("undo") || nextStep("redo"), () => html`
    <div id="study-tabs" class="row small">
      <nav aria-label="Parts of the study">
        ${Object.entries(VIEWS).map(([view, label]) => html`<a href="#${view}" aria-current=${view === route()[0] ? "page" : nothing}>${label}</a>`)}
      </nav>
      ${historyButtons()}
    </div>`)}
  ${savingState()}${metadataProblem()}${progress()}${notice(route()[0])}`;

/** The items of one page of a long list, and the buttons that turn it. `name` is the key of its place in `transient`. */
export function paged(name, items, size) {
  const first = size * Math.max(0, Math.min(transient[name] ?? 0, Math.ceil(items.length / size) - 1));
  const shown = items.slice(first, first + size);
  return { shown, first, pager: pager(name, { first, size, count: items.length }) };
}

export function pager(name, { first, size, count }) {
  const turn = (step) => ({ target }) => {
    setTransient({ [name]: first / size + step });
    target.closest("section").scrollIntoView();
  };
  return when(count > size, () => html`
    <div class="row pager">
      <button data-repeats ?disabled=${!first} @click=${turn(-1)}>Earlier</button>
      <span>${first + 1}–${Math.min(first + size, count)} of ${count}</span>
      <button data-repeats ?disabled=${first + size >= count} @click=${turn(1)}>Later</button>
    </div>`);
}

const UNITS = { cm2_per_g: "cm²/g", g_per_m2: "g/m²", per_cm: "per cm", per_px: "per px", cm2: "cm²", px2: "px²", cm: "cm", px: "px", deg: "°", g: "g" };
const withUnit = new RegExp(`^(.+?)_(${Object.keys(UNITS).join("|")})$`);

/** Such as "Leaf area (cm²)" for leaf_area_cm2. */
export function columnTitle(column) {
  const [, name = column, unit] = column.match(withUnit) ?? [];
  return ({ sla: "Specific leaf area", lma: "Leaf mass per area", px: "Pixels" }[name] ?? capital(spoken(name))) + (unit ? ` (${UNITS[unit]})` : "");
}

/** Saves and measures what is pending, and asks before a file is made that lacks leaves or sizes. */
export async function isReadyToDownload() {
  if (folder) {
    await save();
    if (transient.saveFailure) return false;
    await refresh();
    if (!transient.tables.corrections.is_usable) throw new Error(transient.tables.corrections.problem);
  }
  await settled();
  const unscaled = batch.unscaledPages().reduce((sum, page) => sum + page.summary.leaves.length, 0);
  const failed = batch.pages().filter(hasFailed).map((page) => page.title);
  const names = failed.slice(0, NAMES_SHOWN).join(", ") + (failed.length > NAMES_SHOWN ? ` and ${failed.length - NAMES_SHOWN} more` : "");
  const warnings = [
    failed.length && `${counted(failed.length, "image")} failed, and gave no leaves: ${names}.`,
    unscaled && `${counted(unscaled, "leaf has", "leaves have")} no scale, and so no sizes in cm.`,
    waitingJobs().length && `${counted(waitingJobs().length, "file has", "files have")} not been measured yet, and will have no numbers.`,
  ].filter(Boolean);
  return !warnings.length || confirmed(warnings, "Download anyway");
}
