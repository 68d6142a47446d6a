// The batch: a card for each page of each file, and the buttons that add files and download tables.
import { setScale } from "../state/corrections.js";
import { failureOf } from "../state/jobs.js";
import { CARDS_SHOWN, FAILED, foundPages, hasFailed, isPaused, jobOf, shownCards } from "../state/measuring.js";
import { folder } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { setTransient, transient } from "../state/store.js";
import { addScans, loadTable, looseRows, removeScans, saveTable } from "../state/uploads.js";
import { overPhoto, ring } from "./drawing.js";
import { unmatchedRows } from "./folder.js";
import { cautionList, chooser, confirmed, counted, html, IMAGES, number, progressOf, reporting, spoken, waiting, when } from "./parts.js";
import { download } from "./results.js";
import { scaleForm, scaleLine } from "./scale.js";
import { pager, reviewLink, studyHeading } from "./study-parts.js";

const [ROWS_SHOWN, OUTLINES_SHOWN] = [5, 600];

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
        <div class="row">
          ${when(address, () => html`<a class="button" href=${address}>Check</a>`)}
          ${when(!folder, () => html`<button @click=${() => removeScans([scan])}>Remove${page.title !== scan.label ? " the file" : ""}</button>`)}
        </div>
      </div>
    </li>`;
}

const find = (cardFilter) => setTransient({ cardFilter, cardGroup: 0 });

/** For the images that lack a scale, or for all that were found by name, as the parts of a study may differ. */
function scaleChooser() {
  const [found, lacking] = [foundPages().filter((page) => page.summary?.size), new Set(batch.unscaledPages())];
  const unscaled = found.filter((page) => lacking.has(page));
  const target = (label, pages) => [label, (scale) => setScale(pages, scale)];
  const targets = [
    unscaled.length && target(`Apply to ${unscaled.length === 1 ? "it" : `these ${unscaled.length}`}`, unscaled),
    transient.cardFilter && found.length > unscaled.length && target(`Apply to all ${found.length} that were found`, found),
  ].filter(Boolean);
  return when(targets.length, () => html`
    <section id=${unscaled.length ? "unscaled" : "rescale"} class="card">
      <h2>${unscaled.length ? `${counted(unscaled.length, "image has", "images have")} no scale` : "Change the scale"}</h2>
      ${scaleForm(targets)}
      <p class="quiet">To set it for some images only, find them by name or folder above. To tap two marks, check that image.</p>
    </section>`);
}

function cards() {
  const { shown, first, count } = shownCards();
  return html`<section>
    ${when(batch.pages().length > 1 || transient.cardFilter, () => html`
      <label id="find" class="field">Find a file
        <input type="search" .value=${transient.cardFilter ?? ""} @input=${({ target }) => find(target.value)}>
      </label>
      ${when(!count, () => html`<p class="quiet">No file has that in its name.</p>`)}`)}
    ${scaleChooser()}
    <ul id="scans-list">${shown.map(card)}</ul>
    ${pager("cardGroup", { first, size: CARDS_SHOWN, count })}</section>`;
}

function uploadButtons(scans) {
  const clear = async () => (await confirmed("Remove every file, with its corrections and metadata?", "Remove all")) && removeScans(scans, true);
  const saveOwnRows = async () => {
    const warning = `The table will lack the ${counted(looseRows().length, "row")} for images that are not here.`;
    if (!looseRows().length || (await confirmed(warning, "Save anyway"))) await saveTable();
  };
  const load = ([file]) => loadTable(file, (question) => confirmed(question, "Replace mine"));
  return html`
    <div class="row small">
      <button ?disabled=${!scans.some((scan) => scan.rows.length)} @click=${reporting("measure", saveOwnRows)}>Save corrections</button>
      ${chooser({ id: "corrections", label: "Load corrections", accept: ".csv,.tsv,.txt,.xlsx", multiple: false }, reporting("measure", load))}
      <button @click=${clear}>Remove all</button>
    </div>`;
}

export function batchView() {
  const [scans, toReview, failed] = [batch.scans(), batch.reviewOrder(), batch.pages().filter(hasFailed)];
  const [leaves, doubtful] = ["leaf", "isDoubtful"].map((key) => toReview.filter((entry) => entry[key]).length);
  return html`
    ${studyHeading()}
    ${when(folder && !transient.tables && !transient.listingFailure, () => waiting("Reading the folder…"))}
    ${when(!folder && !scans.length, () => html`<p class="lead">Add scans or photos of leaves on a plain background. Check what was found, put it right, add sites and masses, and get the tables and charts of your study.</p>`)}
    <div class="row">
      ${when(!folder, () => [
        chooser({ id: "scans", label: "Add images", accept: `${IMAGES},.pdf`, primary: !scans.length }, reporting("measure", addScans)),
        chooser({ id: "folder", label: "Add a folder", accept: "", folder: true }, reporting("measure", (files) => addScans(files, true))),
      ])}
      ${when(toReview.length, () => html`<a class="button primary" href=${reviewLink(toReview.find((entry) => entry.isDoubtful) ?? toReview[0])}>Check the leaves</a>`)}
      ${when(scans.length, () => html`<button id="download-table" @click=${download("traits")}>Download CSV</button>`)}
    </div>
    ${when(!folder && scans.length, () => uploadButtons(scans))}
    ${when(scans.length, () => html`<p id="tally">${counted(leaves, "leaf", "leaves")} in ${counted(scans.length, "file")}. Worth a look: ${doubtful}.
      ${when(failed.length, () => html`<button class="term" @click=${() => find(FAILED)}>Failed: ${failed.length}</button>`)}</p>`)}
    ${unmatchedRows()}
    ${cards()}`;
}
