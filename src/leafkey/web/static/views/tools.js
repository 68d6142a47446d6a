// What a tap or a stroke on the workbench does. Each is given the selection: the page, and the selected leaf.
import { areaOf, closest, contains, distance, redrawn, within } from "../geometry.js";
import { bringIn, correct, rowOf } from "../state/corrections.js";
import { go, link, setTransient, transient, say } from "../state/store.js";

export const select = (page, anchor) => go(link("check", page.scan.id, page.number, ...anchor));

/** What a person has set counts at once, though the server may not have answered yet. */
export const latest = ({ page, leaf }, name) => rowOf(page, leaf)?.changes[name] ?? leaf.record[name];

export const set = ({ page, leaf }, changes) => correct(page, leaf, changes);

function choose({ page }, point) {
  const { leaves, left_out: leftOut = [] } = page.result;
  const leaf = leaves.find(({ outline }) => contains(outline, point));
  const [object] = leftOut.filter(({ outline }) => contains(outline, point)).sort((a, b) => areaOf(a.outline) - areaOf(b.outline));
  if (leaf ?? object) select(page, (leaf ?? object).anchor);
}

export const bringBack = ({ page, object }) => select(page, bringIn(page, object));

const STILL_LOADING = "This leaf is still loading. Try again in a moment.";

function toggleTooth(selection, point, reach) {
  if (!selection.page.detail) return say("check", STILL_LOADING);
  const tips = latest(selection, "tooth_tips") ?? [];
  const [nearest] = tips.filter((tip) => distance(tip, point) < reach).sort((a, b) => distance(a, point) - distance(b, point));
  const edge = closest(selection.leaf.record.outline, point);
  if (nearest) set(selection, { tooth_tips: tips.filter((tip) => tip !== nearest) });
  else if (edge.gap < 2 * reach) set(selection, { tooth_tips: [...tips, edge.at] });
  else say("check", "Tap on the leaf’s edge. Zoom in where teeth are close together.");
}

const redraw = (name) => (selection, stroke) => set(selection, { [name]: redrawn(latest(selection, name) ?? selection.leaf.record.outline, stroke) });

function drawLeaf({ page }, outline) {
  const anchor = within(outline);
  correct(page, { anchor }, { outline });
  select(page, anchor);
}

const HOW_TO_DRAW = "Draw the line, or tap along it and press Finish.";

export const TOOLS = {
  choose: { key: "c", label: "Choose", hint: "Drag B and A to move the base and apex. Tap another leaf, or a dashed object.", tap: choose },
  base: { key: "b", label: "Base", needsLeaf: true, hint: "Tap where the petiole meets the blade.", tap: (selection, base) => set(selection, { base }) },
  apex: { key: "a", label: "Apex", needsLeaf: true, hint: "Tap the tip of the midvein.", tap: (selection, apex) => set(selection, { apex }) },
  teeth: { key: "t", label: "Teeth", needsLeaf: true, hint: "Tap a tooth’s dot to remove it, or a bare tip to add one.", tap: toggleTooth },
  edge: { key: "e", label: "Edge", needsLeaf: true, hint: `Begin and end on the outline. ${HOW_TO_DRAW}`, fewest: 2, stroke: redraw("outline") },
  restored: { key: "r", label: "Eaten edge", needsLeaf: true, hint: `Show where the margin ran before it was eaten. ${HOW_TO_DRAW}`, fewest: 2, stroke: redraw("restored_outline") },
  leaf: { key: "l", label: "Missed leaf", hint: `Go all the way round it. ${HOW_TO_DRAW}`, fewest: 3, stroke: drawLeaf },
  scale: { key: "s", label: "Scale", hint: "Set this image’s scale below." },
};

export const toolName = (selection) => (TOOLS[transient.tool] && (selection.leaf || !TOOLS[transient.tool].needsLeaf) ? transient.tool : "choose");
export const selectTool = (tool) => setTransient({ tool, taps: undefined });

/** Taps that are not yet a line belong to the leaf on which they were made. */
export const taps = () => (transient.taps?.at === location.hash ? transient.taps.points : []);
export const keepTaps = (points) => setTransient({ taps: { at: location.hash, points } });

export function finish(selection, more = []) {
  const [tool, points] = [TOOLS[toolName(selection)], [...taps(), ...more]];
  if (!tool.stroke || points.length < tool.fewest) return;
  if (tool.needsLeaf && !selection.page.detail) return keepTaps(points), say("check", STILL_LOADING);
  tool.stroke(selection, points);
  tool.needsLeaf ? keepTaps([]) : selectTool("choose");
}
