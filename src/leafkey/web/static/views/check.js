// The workbench: one leaf at a time, to look at closely and put right.
import { boxOf, contains, distance } from "../geometry.js";
import { canUndo, exclude, reset, resetPage, rowOf, scaleSetOn, setScale, undo } from "../state/corrections.js";
import { failureOf } from "../state/jobs.js";
import { detailJob, pictureJob } from "../state/measuring.js";
import { termsOf } from "../state/reference.js";
import { folder } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { go, transient, route } from "../state/store.js";
import { reviewLink } from "./batch.js";
import { dots, leafLayers, legend, line, overPhoto, ring } from "./drawing.js";
import { savingState } from "./folder.js";
import { capital, cautionList, html, live, notice, number, progressOf, spoken, waiting, when, withTerms } from "./parts.js";
import { scaleForm, scaleKind, scaleLine } from "./scale.js";
import * as tools from "./tools.js";
import "./zoom-view.js";

/** The page that is open, and the leaf or left-out object that the address points at. */
function currentSelection() {
  const page = batch.openPage();
  if (!page?.result?.size) return undefined;
  const point = route().slice(3).map(Number);
  const at = (items = []) => point.length === 2 &&
    (items.find(({ anchor }) => String(anchor) === String(point)) ?? items.find(({ outline }) => contains(outline, point))) || undefined;
  const leaf = at(page.result.leaves);
  return { page, leaf, object: leaf ? undefined : at(page.result.left_out) };
}

// A leaf that has just been left out is no longer in the review order, so the place that it had is remembered.
let lastPlace = 0;

function reviewPosition({ page, leaf }) {
  const toReview = batch.reviewOrder();
  const place = toReview.findIndex((entry) => entry.page.id === page.id && entry.leaf?.record.leaf === leaf?.record.leaf);
  if (place >= 0) lastPlace = place;
  return { toReview, place, previous: toReview[lastPlace - 1], next: toReview[lastPlace + (place >= 0)] };
}

function step(way) {
  const entry = reviewPosition(currentSelection())[way];
  if (entry) go(reviewLink(entry));
}

const leaveOutOrBringIn = (selection) => (selection.leaf ? exclude(selection.page, selection.leaf) : selection.object && tools.bringBack(selection));

addEventListener("keydown", (event) => {
  const selection = currentSelection();
  if (!selection || event.altKey || event.target.closest("input, select, dialog")) return;
  const key = event.key.toLowerCase();
  const arrows = event.target.closest("zoom-view") ? {} : { arrowright: () => step("next"), arrowleft: () => step("previous") };
  const acts = event.ctrlKey || event.metaKey ? { z: undo } : {
    n: () => step("next"), p: () => step("previous"), ...arrows, z: undo, x: () => leaveOutOrBringIn(selection),
    f: () => tools.finish(selection), escape: () => tools.selectTool("choose"),
    ...Object.fromEntries(Object.entries(tools.TOOLS).map(([name, tool]) => [tool.key, () => tools.selectTool(name)])),
  };
  if (!acts[key]) return;
  event.preventDefault();
  acts[key]();
});

function viewContent(selection) {
  const { page, leaf, object } = selection;
  const { size, leaves, left_out: leftOut = [], scale_marks: scaleMarks } = page.result;
  const name = tools.toolName(selection);
  const tool = tools.TOOLS[name];
  const isWhole = name === "scale" || name === "leaf" || !(leaf ?? object);
  const picture = transient.picture?.id === page.id ? transient.picture.blob : batch.thumbnailOf(page);

  function onTap(point, reach) {
    const taps = tools.taps();
    if (tool.stroke) tools.keepTaps([...taps, point]);
    else if (name !== "scale") tool.tap(currentSelection(), point, reach);
    else if (scaleKind() === "px_per_cm") tools.keepTaps(taps.length === 1 ? [...taps, point] : [point]);
  }
  return {
    size,
    drawing: overPhoto(size, picture, [
      leftOut.map((one) => ring(one === object ? "left-out chosen" : "left-out", one.outline)),
      leaves.map((one) => ring(one !== leaf ? "other" : page.detail ? "unseen" : "outline", one.outline)),
      when(page.detail && leaf, () => leafLayers(leaf.record)),
      dots("ticks", scaleMarks),
      line("marks", tools.taps()),
      dots("marks", tools.taps()),
    ]),
    focusKey: `${page.id} ${isWhole || [Boolean(page.detail), route().slice(3)]}`,
    focus: isWhole ? [[0, 0], size] : boxOf(leaf ? [...(leaf.record.restored_outline ?? []), ...leaf.outline, ...(leaf.record.petiole_outline ?? [])] : object.outline),
    handles: page.detail && leaf && name === "choose" ? Object.fromEntries(["base", "apex"].map((end) => [end, page.isFresh ? leaf.record[end] : tools.latest(selection, end)])) : {},
    onTap,
    onMove: (end, point) => tools.set(currentSelection(), { [end]: point }),
    onStroke: tool.stroke && ((points) => tools.finish(currentSelection(), points)),
  };
}

function termPicker(selection, name, group) {
  const chosen = tools.latest(selection, name);
  return html`
    <label class="field">${group}
      <select name=${name} @change=${({ target }) => tools.set(selection, { [name]: target.value })}>
        <option disabled .selected=${live(!chosen)}>Not read</option>
        ${termsOf(group).map((term) => html`<option value=${term.name} .selected=${live(term.name === chosen)}>${capital(spoken(term.name))}</option>`)}
      </select>
    </label>`;
}

function leafPanel(selection) {
  const { page, leaf } = selection;
  const { record } = leaf;
  const unit = record.px_per_cm ? "cm" : "px";
  const numbers = {
    Area: [record[`leaf_area_${unit}2`], `${unit}²`],
    Length: [record[`blade_length_${unit}`], unit],
    Width: [record[`blade_width_${unit}`], unit],
    Petiole: [record[`petiole_length_${unit}`], unit],
    ...(record.leaflet_count ? { Leaflets: [record.leaflet_count] } : { Teeth: [record.tooth_count] }),
    Eaten: [record.share_eaten && Math.round(1000 * record.share_eaten) / 10, "%"],
  };
  return html`
    ${cautionList(record.flags)}
    <dl id="numbers" aria-live="polite" aria-busy=${!page.isFresh}>
      ${Object.entries(numbers).map(([name, [value, suffix]]) => html`<div><dt>${name}</dt><dd data-name=${name}>${number(value)} <small>${(value ?? null) === null ? "" : suffix}</small></dd></div>`)}
    </dl>
    ${when(record.description, () => html`<p>${withTerms(record.description)}</p>`)}
    <div class="row">${termPicker(selection, "leaf_type", "Leaf type")}${termPicker(selection, "margin", "Margin")}</div>
    ${when(record.corrected?.length, () => html`<p class="quiet">Set by you: ${record.corrected.map(spoken).join(", ").replace(/px per cm|dpi/, "scale")}.</p>`)}
    <div class="row small">
      <button aria-keyshortcuts="x" @click=${() => leaveOutOrBringIn(selection)}>Leave it out</button>
      ${when(rowOf(page, leaf), () => html`<button @click=${() => reset(page, leaf)}>Drop my changes</button>`)}
    </div>`;
}

function scalePanel({ page }) {
  const taps = tools.taps();
  const others = batch.unscaledPages().filter((one) => one.id !== page.id);
  const applyTo = (pages) => (scale) => setScale(pages, scale);
  const targets = [["Apply to this image", applyTo([page])]];
  if (others.length) targets.push([`Also to the ${others.length} without a scale`, applyTo([page, ...others])]);
  return html`
    ${scaleForm(targets, taps.length === 2 ? distance(...taps) : 0)}
    ${when(scaleSetOn(page), () => html`<div class="row small"><button @click=${() => setScale([page])}>Drop the scale that I set</button></div>`)}`;
}

function withoutImage(page) {
  if (page && !page.detail) return progressOf(detailJob(page), "Reading the image…");
  if (folder && !transient.tables && !transient.listingFailure) return waiting("Reading the folder…");
  return html`
    <h1>${page?.title ?? "This image is not in the batch"}</h1>
    ${when(page?.detail.message, (message) => html`<div class="failure"><p>${message}</p></div>`)}
    <p><a href="#measure">Back to the batch</a></p>`;
}

export function checkView() {
  const selection = currentSelection();
  if (!selection) return withoutImage(batch.openPage());
  const { page, leaf, object } = selection;
  const { toReview, place, previous, next } = reviewPosition(selection);
  const name = tools.toolName(selection);
  const tool = tools.TOOLS[name];
  const failed = [detailJob(page), pictureJob(page)].find(failureOf);
  const title = leaf ? `Leaf ${leaf.record.leaf}` : object ? "Left out" : "No leaf selected";
  return html`
    <div id="workbench">
      <div class="stepper">
        <a class="button" href="#measure">Batch</a>
        <p id="review-position">${place >= 0 ? `${place + 1} of ${toReview.length}` : ""}${toReview[place]?.isDoubtful ? html` <b class="caution">worth a look</b>` : ""}</p>
        <button data-repeats aria-keyshortcuts="p" aria-label="Previous" ?disabled=${!previous} @click=${() => step("previous")}>←</button>
        <button data-repeats aria-keyshortcuts="n" aria-label="Next" class="primary" ?disabled=${!next} @click=${() => step("next")}>→</button>
      </div>
      <div class="stage">
        <zoom-view role="application" aria-label="The image. Arrow keys pan, plus and minus zoom, and Enter taps at the cross." .content=${viewContent(selection)}></zoom-view>
      </div>
      <div class="panel">
        <div id="tools" class="row small" role="toolbar" aria-label="Tools">
          ${Object.entries(tools.TOOLS).map(([own, { key, label, needsLeaf }]) => html`
            <button aria-keyshortcuts=${key} aria-pressed=${own === name} ?disabled=${needsLeaf && !leaf} @click=${() => tools.selectTool(own)}>${label}</button>`)}
          <button data-repeats aria-keyshortcuts="z" ?disabled=${!canUndo()} @click=${undo}>Undo</button>
        </div>
        <p class="quiet">${tool.hint}</p>
        ${when(tool.stroke && tools.taps().length, () => html`
          <div class="row small">
            <button class="primary" aria-keyshortcuts="f" ?disabled=${tools.taps().length < tool.fewest} @click=${() => tools.finish(selection)}>Finish</button>
            <button @click=${() => tools.keepTaps([])}>Start again</button>
          </div>`)}
        ${savingState()}
        ${notice("check")}
        ${when(failed, () => progressOf(failed))}
        ${when(name === "scale", () => scalePanel(selection))}
        <h1>${title} <span class="quiet">${page.title}</span></h1>
        ${when(page.result.message, () => html`<div class="failure"><p>${page.result.message}</p></div>`)}
        ${when(page.result.refusal && batch.rowsOn(page).length, () => html`<button @click=${() => resetPage(page)}>Drop this image’s corrections</button>`)}
        ${when(object, () => html`<p>This object has no row in the table.</p><button class="primary" aria-keyshortcuts="x" @click=${() => leaveOutOrBringIn(selection)}>Bring it in as a leaf</button>`)}
        ${when(leaf, () => leafPanel(selection))}
        ${scaleLine(page, page.result)}
        ${legend(["outline", "petiole", "lobes", "teeth", "restored", "left-out"])}
        <details class="keys quiet">
          <summary>Keys</summary>
          <p>N and P step on and back. X leaves out or brings in, Z undoes, and F finishes a line.
            ${Object.values(tools.TOOLS).map(({ key, label }) => `${key.toUpperCase()}: ${label.toLowerCase()}`).join(", ")}.
            In the picture, the arrows pan, + and − zoom, and Enter taps at the cross.</p>
        </details>
      </div>
    </div>`;
}
