// The workbench: one leaf at a time, to look at closely and put right.
import { boxOf, contains, distance } from "../geometry.js";
import { exclude, resetPage, scaleSetOn, setScale } from "../state/corrections.js";
import { failureOf } from "../state/jobs.js";
import { detailJob, pictureJob } from "../state/measuring.js";
import { folder } from "../state/requests.js";
import * as batch from "../state/scans.js";
import { go, transient, route } from "../state/store.js";
import { dots, leafLayers, legend, line, overPhoto, ring } from "./drawing.js";
import { savingState } from "./folder.js";
import { isChecked, leafletCount, leafPanel } from "./leaf-panel.js";
import { html, notice, nothing, progressOf, waiting, when } from "./parts.js";
import { scaleForm, scaleKind, scaleLine } from "./scale.js";
import { historyButtons, reviewLink } from "./study-parts.js";
import * as tools from "./tools.js";
import "./zoom-view.js";

const KEYED_TOOLS = Object.entries(tools.TOOLS).filter(([, tool]) => tool.key);
const groupLabel = (tool) => (tool.ofLeaflets ? "Leaflets" : tool.label);

/** The page that is open, and the leaf or left-out object that the address points at. */
function currentSelection() {
  const page = batch.openPage();
  if (!page?.result?.size) return undefined;
  const point = route().slice(3).map(Number);
  const { leaves, left_out: leftOut = [] } = page.result;
  const items = point.length === 2 ? [...leaves, ...leftOut] : [];
  const item = items.find(({ anchor }) => String(anchor) === String(point)) ?? items.find(({ outline }) => contains(outline, point));
  return leaves.includes(item) ? { page, leaf: item } : { page, object: item };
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

function markChecked(selection) {
  if (selection.leaf && !isChecked(selection.leaf)) tools.set(selection, { checked: true });
  step("next");
}

addEventListener("keydown", (event) => {
  const selection = currentSelection();
  if (!selection || event.altKey || event.ctrlKey || event.metaKey || event.target.closest("input, select, dialog")) return;
  const arrows = event.target.closest("zoom-view") ? {} : { arrowright: () => step("next"), arrowleft: () => step("previous") };
  const act = {
    n: () => step("next"), p: () => step("previous"), ...arrows, k: () => markChecked(selection), x: () => leaveOutOrBringIn(selection),
    f: () => tools.finish(selection), escape: () => tools.selectTool("choose"),
    ...Object.fromEntries(KEYED_TOOLS.map(([name, tool]) => [tool.key, () => tools.selectTool(name)])),
  }[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act();
});

/** What the workbench draws on the selected leaf, besides all that the field guide does. */
const tissueLayers = (selection, tool) => [
  (tools.latest(selection, "discoloured_outlines") ?? []).map((outline) => ring("discoloured", outline)),
  tools.holesOf(selection).map(({ kind, outline, anchor }) => (kind === "false_hole" ? dots("false-hole", [anchor]) : ring(kind.replace("_", "-"), outline))),
  when(tool.ofLeaflets, () => selection.leaf.leaflets.map((outline) => ring("leaflet", outline))),
];

function viewContent(selection) {
  const { page, leaf, object } = selection;
  const { size, leaves, left_out: leftOut = [], scale_marks: scaleMarks } = page.result;
  const name = tools.toolName(selection);
  const tool = tools.TOOLS[name];
  const isWhole = tool.showsAll || !(leaf ?? object);
  const picture = transient.picture?.id === page.id ? transient.picture.blob : batch.thumbnailOf(page);

  function onTap(point, reach) {
    if (name !== "scale") tools.tap(currentSelection(), point, reach);
    else if (scaleKind() === "px_per_cm") tools.keepTaps(tools.taps().length === 1 ? [...tools.taps(), point] : [point]);
  }
  return {
    size,
    drawing: overPhoto(size, picture, [
      leftOut.map((one) => ring(one === object ? "left-out chosen" : "left-out", one.outline)),
      leaves.map((one) => ring(one !== leaf ? "other" : page.detail ? "unseen" : "outline", one.outline)),
      when(page.detail && leaf, () => [leafLayers(leaf.record), tissueLayers(selection, tool)]),
      dots("ticks", scaleMarks),
      line("marks", tools.taps()),
      dots("marks", tools.taps()),
    ]),
    focusKey: `${page.id} ${isWhole || [Boolean(page.detail), leaf?.record.leaf, route().slice(3)]}`,
    focus: isWhole ? [[0, 0], size] : boxOf(leaf ? [...(leaf.record.restored_outline ?? []), ...leaf.outline, ...(leaf.record.petiole_outline ?? [])] : object.outline),
    handles: page.detail && leaf && name === "choose" ? Object.fromEntries(["base", "apex"].map((end) => [end, page.isFresh ? leaf.record[end] : tools.latest(selection, end)])) : {},
    onTap,
    onMove: (end, point) => tools.set(currentSelection(), { [end]: point }),
    onStroke: tool.stroke && ((points) => tools.finish(currentSelection(), points)),
  };
}

function toolBar(selection) {
  const name = tools.toolName(selection);
  const tool = tools.TOOLS[name];
  const button = (own, label, isPressed) => html`
    <button aria-keyshortcuts=${tools.TOOLS[own].key ?? nothing} aria-pressed=${isPressed} ?disabled=${tools.TOOLS[own].needsLeaf && !selection.leaf}
      @click=${() => tools.selectTool(own)}>${label}</button>`;
  return html`
    <div id="tools" class="row small" role="toolbar" aria-label="Tools">
      ${KEYED_TOOLS.map(([own, one]) => button(own, groupLabel(one), one.ofLeaflets ? Boolean(tool.ofLeaflets) : own === name))}
      ${historyButtons()}
    </div>
    ${when(tool.ofLeaflets, () => html`
      <div class="row small" role="toolbar" aria-label="Leaflets">
        ${Object.entries(tools.TOOLS).filter(([, one]) => one.ofLeaflets).map(([own, one]) => button(own, one.label, own === name))}
      </div>
      ${leafletCount(selection)}`)}
    <p class="quiet">${tool.hint}</p>
    ${when(name === "discoloured", () => html`<div class="row small"><button @click=${() => tools.set(selection, { discoloured_outlines: [] })}>Nothing is discoloured</button></div>`)}
    ${when(tool.stroke && tools.taps().length, () => html`
      <div class="row small">
        <button class="primary" aria-keyshortcuts="f" ?disabled=${tools.taps().length < tool.fewest} @click=${() => tools.finish(selection)}>Finish</button>
        <button @click=${() => tools.keepTaps([])}>Start again</button>
      </div>`)}`;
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
  const failed = [detailJob(page), pictureJob(page)].find(failureOf);
  const title = leaf ? `Leaf ${leaf.record.leaf}` : object ? "Left out" : "No leaf selected";
  return html`
    <div id="workbench">
      <div class="stepper">
        <a class="button" href="#measure">Batch</a>
        <a class="button" href="#leaves">Table</a>
        <p id="review-position">${place >= 0 ? `${place + 1} of ${toReview.length}` : ""}${toReview[place]?.isDoubtful ? html` <b class="caution">worth a look</b>` : leaf && isChecked(leaf) ? " checked" : ""}</p>
        <button data-repeats aria-keyshortcuts="k" aria-label="Looks right" title="Mark it as checked, and go on" ?disabled=${!leaf} @click=${() => markChecked(selection)}>✓</button>
        <button data-repeats aria-keyshortcuts="p" aria-label="Previous" ?disabled=${!previous} @click=${() => step("previous")}>←</button>
        <button data-repeats aria-keyshortcuts="n" aria-label="Next" class="primary" ?disabled=${!next} @click=${() => step("next")}>→</button>
      </div>
      <div class="stage">
        <zoom-view ?data-repeats=${tools.toolName(selection) === "holes"} role="application" aria-label="The image. Arrow keys pan, plus and minus zoom, and Enter taps at the cross." .content=${viewContent(selection)}></zoom-view>
      </div>
      <div class="panel">
        ${toolBar(selection)}
        ${savingState()}
        ${notice("check")}
        ${when(failed, () => progressOf(failed))}
        ${when(tools.toolName(selection) === "scale", () => scalePanel(selection))}
        <h1>${title} <span class="quiet">${page.title}</span></h1>
        ${when(page.result.message, () => html`<div class="failure"><p>${page.result.message}</p></div>`)}
        ${when(page.result.refusal && batch.rowsOn(page).length, () => html`<button @click=${() => resetPage(page)}>Drop this image’s corrections</button>`)}
        ${when(object, () => html`<p>This object has no row in the table.</p><button class="primary" aria-keyshortcuts="x" @click=${() => leaveOutOrBringIn(selection)}>Bring it in as a leaf</button>`)}
        ${when(leaf, () => leafPanel(selection))}
        ${scaleLine(page, page.result)}
        ${legend(["outline", "petiole", "lobes", "teeth", "restored", "eaten-hole", "discoloured", "left-out"])}
        <details class="keys quiet">
          <summary>Keys</summary>
          <p>N and P step on and back, and K marks a leaf as checked. X leaves out or brings in, Z undoes, Y redoes, and F finishes a line.
            ${KEYED_TOOLS.map(([, tool]) => `${tool.key.toUpperCase()}: ${groupLabel(tool).toLowerCase()}`).join(", ")}.
            In the picture, the arrows pan, + and − zoom, and Enter taps at the cross.</p>
        </details>
      </div>
    </div>`;
}
