// The batch: a card for each page of each file, and the buttons that add files and download tables.
import { canUndo, setScale, undo } from "../state/corrections.js";
import { refresh, save } from "../state/folder.js";
import { failureOf } from "../state/jobs.js";
import { CARDS_SHOWN, isPaused, jobOf, settled, shownCards, waitingJobs } from "../state/measuring.js";
import { download, folder } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { link, setTransient, transient } from "../state/store.js";
import { addScans, loadTable, looseRows, removeScan, saveTable } from "../state/uploads.js";
import { overPhoto, ring } from "./drawing.js";
import { metadataColumns, metadataEditor, metadataProblem, savingState, unmatchedRows } from "./folder.js";
import { cautionList, chooser, confirmed, counted, html, IMAGES, notice, number, progressOf, reporting, spoken, waiting, when } from "./parts.js";
import { scaleForm, scaleLine } from "./scale.js";

const { set, setting } = batch.store;
const [ROWS_SHOWN, OUTLINES_SHOWN] = [5, 600];

export const reviewLink = ({ page, leaf }) => link("check", page.scan.id, page.number, ...(leaf?.anchor ?? []));

const downloadTraits = reporting("measure", async () => {
  if (folder) {
    await save();
    if (transient.saveFailure) return;
    await refresh();
    if (!transient.tables.corrections.is_usable) throw new Error(transient.tables.corrections.problem);
  }
  await settled();
  const unscaled = batch.unscaledPages().reduce((sum, page) => sum + page.summary.leaves.length, 0);
  const warnings = [
    unscaled && `${counted(unscaled, "row has", "rows have")} no scale, and so no sizes in cm.`,
    waitingJobs().length && `${counted(waitingJobs().length, "file has", "files have")} not been measured yet, and will have a message and no numbers.`,
  ].filter(Boolean);
  if (warnings.length && !(await confirmed(warnings, "Download anyway"))) return;
  const files = batch.scans().map((scan) => ({
    label: scan.label, ref: scan.id, is_measured: batch.isMeasured(scan), records: batch.overviewOf(scan)?.records, error: failureOf(jobOf(scan))?.message,
  }));
  await download("/page/traits", files, "traits.csv");
});

function leafTable(page) {
  const { leaves } = page.summary;
  const unit = leaves[0].record.px_per_cm ? "cm" : "px";
  return html`
    <div class="scroll">
      <table>
        <tr><th>Leaf</th><th>Area ${unit}²</th><th>Length ${unit}</th><th>Teeth</th><th>Margin</th></tr>
        ${leaves.slice(0, ROWS_SHOWN).map((leaf) => html`
          <tr>
            <td><a href=${reviewLink({ page, leaf })}>Leaf ${leaf.record.leaf}</a></td>
            <td>${number(leaf.record[`leaf_area_${unit}2`])}</td>
            <td>${number(leaf.record[`blade_length_${unit}`])}</td>
            <td>${number(leaf.record.tooth_count)}</td>
            <td>${spoken(leaf.record.margin ?? "–")}</td>
          </tr>`)}
      </table>
    </div>
    ${when(leaves.length > ROWS_SHOWN, () => html`<p class="quiet">And ${leaves.length - ROWS_SHOWN} more.</p>`)}
    ${cautionList([...new Set(leaves.flatMap((leaf) => leaf.record.flags))])}`;
}

const unfinished = (job) => (isPaused() && !failureOf(job) ? html`<p class="caution">Not measured yet.</p>` : progressOf(job, "Waiting to be measured…"));

function card(page) {
  const { scan, summary } = page;
  const address = page.number && reviewLink({ page, leaf: summary.leaves[0] });
  const remove = async () => (!scan.rows.length || (await confirmed(`Remove ${scan.label} and its corrections?`, "Remove"))) && removeScan(scan);
  return html`
    <li class="card scan">
      ${when(address && summary.size, () => html`
        <a class="preview" href=${address} aria-label="Check ${page.title}">
          ${overPhoto(summary.size, batch.thumbnailOf(page), summary.leaves.slice(0, OUTLINES_SHOWN).map((leaf) => ring("outline", leaf.outline)))}
        </a>`)}
      <div>
        <h3>${page.title}</h3>
        ${when(scan.label !== scan.name, () => html`<p class="quiet">Another file is called ${scan.name}. Give this one the name above if you use the table with the leafkey command.</p>`)}
        ${when(jobOf(scan), unfinished)}
        ${when(summary?.message, () => html`<div class="failure"><p>${summary.message}</p></div>`)}
        ${when(summary?.leaves.length, () => [scaleLine(page, summary), leafTable(page)])}
        ${when(summary?.left_out_count, (count) => html`<p class="quiet">${counted(count, "object")} left out.</p>`)}
        ${when(scan.metadata, () => metadataEditor(page))}
        <div class="row">
          ${when(address, () => html`<a class="button" href=${address}>Check</a>`)}
          ${when(!folder, () => html`<button @click=${remove}>Remove${page.title !== scan.label ? " the file" : ""}</button>`)}
        </div>
      </div>
    </li>`;
}

function cards() {
  const { shown, first, count } = shownCards();
  const turn = (step) => () => {
    setTransient({ cardGroup: first / CARDS_SHOWN + step });
    document.querySelector("#find").scrollIntoView();
  };
  return html`
    ${when(batch.pages().length > CARDS_SHOWN || transient.cardFilter, () => html`
      <label id="find" class="field">Find a file
        <input type="search" .value=${transient.cardFilter ?? ""} @input=${({ target }) => setTransient({ cardFilter: target.value, cardGroup: 0 })}>
      </label>
      ${when(!count, () => html`<p class="quiet">No file has that in its name.</p>`)}`)}
    <ul id="scans-list">${shown.map(card)}</ul>
    ${when(count > CARDS_SHOWN, () => html`
      <div class="row pager">
        <button data-repeats ?disabled=${!first} @click=${turn(-1)}>Earlier</button>
        <span>${first + 1}–${first + shown.length} of ${count}</span>
        <button data-repeats ?disabled=${first + shown.length === count} @click=${turn(1)}>Later</button>
      </div>`)}`;
}

function progress() {
  const [left, count, isStopped] = [waitingJobs().length, batch.scans().length, setting("stopped")];
  return when(left && (isStopped || !isPaused()), () => html`
    <div id="progress" class="row" role="status">
      <progress max=${count} value=${count - left}></progress>
      <span>${isStopped ? "Stopped" : "Measuring"}: ${count - left} of ${count} done</span>
      <button @click=${() => set("stopped", !isStopped)}>${isStopped ? "Go on" : "Stop"}</button>
    </div>`);
}

const undoButton = () => html`<button data-repeats ?disabled=${!canUndo()} @click=${undo}>Undo</button>`;

function uploadButtons(scans) {
  const clear = async () => {
    if (!(await confirmed("Remove every file and its corrections from this browser?", "Remove all"))) return;
    scans.forEach(removeScan);
    ["undo", "otherRows"].forEach((name) => set(name, undefined));
  };
  const saveOwnRows = async () => {
    const warning = `The table will lack the ${counted(looseRows().length, "row")} for images that are not here.`;
    if (!looseRows().length || (await confirmed(warning, "Save anyway"))) await saveTable();
  };
  const load = ([file]) => loadTable(file, (question) => confirmed(question, "Replace mine"));
  return html`
    <div class="row small">
      <button ?disabled=${!scans.some((scan) => scan.rows.length)} @click=${reporting("measure", saveOwnRows)}>Save corrections</button>
      ${chooser({ id: "corrections", label: "Load corrections", accept: ".csv,.tsv,.txt,.xlsx", multiple: false }, reporting("measure", load))}
      ${undoButton()}
      <button @click=${clear}>Remove all</button>
    </div>`;
}

export function batchView() {
  const [scans, toReview, unscaled] = [batch.scans(), batch.reviewOrder(), batch.unscaledPages()];
  const [leaves, doubtful] = ["leaf", "isDoubtful"].map((key) => toReview.filter((entry) => entry[key]).length);
  return html`
    <h1>Measure${folder ? ` ${folder}` : ""}</h1>
    ${savingState()}${metadataProblem()}
    ${when(folder && !transient.tables && !transient.listingFailure, () => waiting("Reading the folder…"))}
    ${when(!folder && !scans.length, () => html`<p class="lead">Add scans or photos of leaves on a plain background. Check what was found, put it right, and download a row for each leaf.</p>`)}
    <div class="row">
      ${when(!folder, () => [
        chooser({ id: "scans", label: "Add images", accept: `${IMAGES},.pdf`, primary: !scans.length }, reporting("measure", addScans)),
        chooser({ id: "folder", label: "Add a folder", accept: "", folder: true }, reporting("measure", (files) => addScans(files, true))),
      ])}
      ${when(toReview.length, () => html`<a class="button primary" href=${reviewLink(toReview[0])}>Check the leaves</a>`)}
      ${when(scans.length, () => html`<button id="download-table" @click=${downloadTraits}>Download CSV</button>`)}
      ${when(folder && scans.length, undoButton)}
    </div>
    ${when(!folder && scans.length, () => uploadButtons(scans))}
    ${when(scans.length, () => html`<p id="tally">${counted(leaves, "leaf", "leaves")} in ${counted(scans.length, "file")}. Worth a look: ${doubtful}.</p>`)}
    ${progress()}
    ${notice("measure")}
    ${unmatchedRows()}
    ${when(unscaled.length, () => html`
      <section id="unscaled" class="card">
        <h2>${counted(unscaled.length, "image has", "images have")} no scale</h2>
        ${scaleForm([[`Apply to ${unscaled.length === 1 ? "it" : `these ${unscaled.length}`}`, (scale) => setScale(unscaled, scale)]])}
        <p class="quiet">Images that have a scale keep it. To tap two marks, or to change one image’s scale, check that image.</p>
      </section>`)}
    ${cards()}
    ${metadataColumns()}`;
}
