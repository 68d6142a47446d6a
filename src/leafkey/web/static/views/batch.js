// Every file of the batch at a glance, and the ways in and out.
import { canUndo, loadTable, saveTable, setScale, table, undo } from "../state/corrections.js";
import { failureOf } from "../state/jobs.js";
import { download } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { link, set, setting } from "../state/store.js";
import { overPhoto, ring } from "./drawing.js";
import { cautionList, chooser, confirmed, counted, html, IMAGES, notice, number, progressOf, reporting, spoken, when } from "./parts.js";
import { scaleForm, scaleLine } from "./scale.js";

const [ROWS_SHOWN, OUTLINES_SHOWN] = [5, 600];

export const stopLink = ({ sheet, leaf }) => link("check", sheet.scan.id, sheet.page, ...(leaf?.anchor ?? []));

const downloadTraits = reporting("measure", async () => {
  const records = batch.records();
  const [unscaled, failed] = ["isUnscaled", "error"].map((key) => records.filter((one) => one[key]).length);
  const waiting = batch.batchJobs().filter((job) => !failureOf(job)).length;
  const warnings = [
    unscaled && `${counted(unscaled, "row has", "rows have")} no scale, and so no sizes in cm.`,
    waiting && `Not everything has been measured yet. ${counted(failed, "row holds", "rows hold")} a message and no numbers.`,
  ].filter(Boolean);
  if (!warnings.length || (await confirmed(warnings, "Download anyway"))) await download("/page/traits", records, "traits.csv");
});

function leafTable(sheet) {
  const { leaves } = sheet.result;
  const unit = leaves[0].record.px_per_cm ? "cm" : "px";
  return html`
    <div class="scroll">
      <table>
        <tr><th>Leaf</th><th>Area ${unit}²</th><th>Length ${unit}</th><th>Teeth</th><th>Margin</th></tr>
        ${leaves.slice(0, ROWS_SHOWN).map((leaf, i) => html`
          <tr>
            <td><a href=${stopLink({ sheet, leaf })}>Leaf ${i + 1}</a></td>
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

const unfinished = (job) => (setting("stopped") && !failureOf(job) ? html`<p class="caution">Not measured yet.</p>` : progressOf(job, "Waiting to be measured…"));

function card(scan, sheet) {
  const result = sheet?.result;
  const address = result?.size && stopLink({ sheet, leaf: result.leaves[0] });
  const remove = async () => (!scan.rows.length || (await confirmed(`Remove ${scan.label} and its corrections?`, "Remove"))) && batch.removeScan(scan);
  return html`
    <li class="card sheet">
      ${when(address, () => html`
        <a class="preview" href=${address} aria-label="Check ${sheet.title}">
          ${overPhoto(result.size, batch.thumbnailOf(sheet), result.leaves.slice(0, OUTLINES_SHOWN).map((leaf) => ring("outline", leaf.record.outline)))}
        </a>`)}
      <div>
        <h3>${sheet?.title ?? scan.label}</h3>
        ${when(scan.label !== scan.name, () => html`<p class="quiet">Another file is called ${scan.name}. Give this one the name above if you use the table with the leafkey command.</p>`)}
        ${when(!sheet?.isFresh, () => unfinished(sheet ? batch.readJob(sheet) : batch.uploadJob(scan)))}
        ${when(result?.message, () => html`<div class="failure"><p>${result.message}</p></div>`)}
        ${when(result?.leaves.length, () => [scaleLine(sheet), leafTable(sheet)])}
        ${when(result?.left_out.length, (count) => html`<p class="quiet">${counted(count, "object")} left out.</p>`)}
        <div class="row">
          ${when(address, () => html`<a class="button" href=${address}>Check</a>`)}
          <button @click=${remove}>Remove${sheet && sheet.title !== scan.label ? " the file" : ""}</button>
        </div>
      </div>
    </li>`;
}

function progress(cards) {
  const left = batch.batchJobs().filter((job) => !failureOf(job)).length;
  const isStopped = setting("stopped");
  return when(left, () => html`
    <div id="progress" class="row" role="status">
      <progress max=${cards} value=${cards - left}></progress>
      <span>${isStopped ? "Stopped" : "Measuring"}: ${cards - left} of ${cards} done</span>
      <button @click=${() => set("stopped", !isStopped)}>${isStopped ? "Go on" : "Stop"}</button>
    </div>`);
}

export function batchView() {
  const [scans, stops, unscaled] = [batch.scans(), batch.round(), batch.sheets().filter(batch.lacksScale)];
  const cards = scans.flatMap((scan) => (batch.uploadJob(scan) ? [card(scan)] : batch.sheetsOf(scan).map((sheet) => card(scan, sheet))));
  const [leaves, doubtful] = ["leaf", "isDoubtful"].map((key) => stops.filter((stop) => stop[key]).length);
  const isPicture = (file) => /^image\/|\/pdf$/.test(file.type) || /\.(hei[cf]|tiff?|avif)$/i.test(file.name);
  const addFolder = (files) => batch.addScans(files.filter((file) => isPicture(file) && !/(^|\/)\./.test(file.webkitRelativePath))
    .sort((a, b) => (a.webkitRelativePath < b.webkitRelativePath ? -1 : 1)));
  const clear = async () => {
    if (!(await confirmed("Remove every file and its corrections from this browser?", "Remove all"))) return;
    scans.forEach(batch.removeScan);
    ["undo", "otherRows"].forEach((name) => set(name, undefined));
  };
  return html`
    <h1>Measure</h1>
    ${when(!scans.length, () => html`<p class="lead">Add scans or photos of leaves on a plain background. Check what was found, put it right, and download a row for each leaf.</p>`)}
    <div class="row">
      ${chooser({ id: "scans", label: "Add images", accept: `${IMAGES},.pdf`, primary: !scans.length }, batch.addScans)}
      ${chooser({ id: "folder", label: "Add a folder", accept: "", folder: true }, addFolder)}
      ${when(stops.length, () => html`<a class="button primary" href=${stopLink(stops[0])}>Check the leaves</a>`)}
      ${when(scans.length, () => html`<button id="download-table" @click=${downloadTraits}>Download CSV</button>`)}
    </div>
    ${when(scans.length, () => html`
      <div class="row small">
        <button ?disabled=${!table().length} @click=${reporting("measure", saveTable)}>Save corrections</button>
        ${chooser({ id: "corrections", label: "Load corrections", accept: ".csv,.tsv,.txt,.xlsx", multiple: false }, reporting("measure", ([file]) => loadTable(file)))}
        <button data-repeats ?disabled=${!canUndo()} @click=${undo}>Undo</button>
        <button @click=${clear}>Remove all</button>
      </div>
      <p id="tally">${counted(leaves, "leaf", "leaves")} in ${counted(scans.length, "file")}. Worth a look: ${doubtful}.</p>`)}
    ${progress(cards.length)}
    ${notice("measure")}
    ${when(unscaled.length, () => html`
      <section id="unscaled" class="card">
        <h2>${counted(unscaled.length, "image has", "images have")} no scale</h2>
        ${scaleForm([[`Apply to ${unscaled.length === 1 ? "it" : `these ${unscaled.length}`}`, (scale) => setScale(unscaled, scale)]])}
        <p class="quiet">Images that have a scale keep it. To tap two marks, or to change one image’s scale, check that image.</p>
      </section>`)}
    <ul id="sheets">${cards}</ul>`;
}
