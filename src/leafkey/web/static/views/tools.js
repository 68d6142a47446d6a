// What a tap or a stroke on the workbench does. Each is given the selection: the page, and the selected leaf.
import { areaOf, closest, contains, distance, within } from "../geometry.js";
import { addLeaf, addStep, bringIn, correct, rowOf, rowsAbout } from "../state/corrections.js";
import { go, link, setTransient, transient, say } from "../state/store.js";

export const select = (page, anchor) => go(link("check", page.scan.id, page.number, ...anchor));

/** What a person has set counts at once, though the server may not have answered yet. */
export const latest = ({ page, leaf }, name) => rowOf(page, leaf)?.changes[name] ?? leaf.record[name];

export const set = ({ page, leaf }, changes) => correct(page, leaf, changes);
const step = (name) => ({ page, leaf }, points) => addStep(page, leaf, { [name]: points });

const smallestAt = (items, point, outlineOf = (item) => item.outline) =>
  items.filter((item) => contains(outlineOf(item), point)).sort((a, b) => areaOf(outlineOf(a)) - areaOf(outlineOf(b)))[0];

/** A leaf or an object other than the selected one, so that a second tap reaches what lies under the first. */
const otherAt = ({ page, leaf, object }, point) =>
  smallestAt([...page.result.leaves, ...(page.result.left_out ?? [])].filter((one) => one !== (leaf ?? object)), point);

function choose(selection, point) {
  const other = otherAt(selection, point);
  if (other) select(selection.page, other.anchor);
}

export const bringBack = ({ page, object }) => select(page, bringIn(page, object));

function toggleTooth(selection, point, reach) {
  const tips = latest(selection, "tooth_tips") ?? [];
  const [nearest] = tips.filter((tip) => distance(tip, point) < reach).sort((a, b) => distance(a, point) - distance(b, point));
  const edge = closest(selection.leaf.record.outline, point);
  if (nearest) set(selection, { tooth_tips: tips.filter((tip) => tip !== nearest) });
  else if (edge.gap < 2 * reach) set(selection, { tooth_tips: [...tips, edge.at] });
  else say("check", "Tap on the leaf’s edge. Zoom in where teeth are close together.");
}

const HOLE_KINDS = ["eaten_hole", "natural_hole", "false_hole"];

/** Each hole's `anchor` and `kind`, and its `outline` unless it has been filled in. */
export function holesOf({ page, leaf }) {
  const holes = new Map(leaf.holes.map((hole, i) => [String(hole.anchor), { ...hole, outline: leaf.record.hole_outlines[i] }]));
  for (const { changes } of rowsAbout(page, leaf)) {
    for (const kind of HOLE_KINDS) changes[kind]?.forEach((anchor) => holes.set(String(anchor), { ...holes.get(String(anchor)), anchor, kind }));
  }
  return [...holes.values()];
}

function markHole(selection, point, reach) {
  const gap = ({ anchor, outline }) => (outline ? (contains(outline, point) ? 0 : closest(outline, point).gap) : distance(anchor, point));
  const [hole] = holesOf(selection).filter((one) => gap(one) < reach).sort((a, b) => gap(a) - gap(b));
  if (!hole) return say("check", "There is no hole there. Zoom in on small ones.");
  const next = HOLE_KINDS[(HOLE_KINDS.indexOf(hole.kind) + 1) % HOLE_KINDS.length];
  const isEarlierMark = ({ changes }) => Object.keys(changes).length === 1 && HOLE_KINDS.some((kind) => String(changes[kind]) === String(hole.anchor));
  addStep(selection.page, selection.leaf, { [next]: [hole.anchor] }, isEarlierMark);
}

const patchesOf = (selection) => latest(selection, "discoloured_outlines") ?? [];
const addPatch = (selection, outline) => set(selection, { discoloured_outlines: [...patchesOf(selection), outline] });

/** Returns whether there was one to remove. */
function removePatch(selection, point) {
  const patch = smallestAt(patchesOf(selection), point, (outline) => outline);
  if (patch) set(selection, { discoloured_outlines: patchesOf(selection).filter((one) => one !== patch) });
  return Boolean(patch);
}

function join(selection, point) {
  if (otherAt(selection, point)) step("join")(selection, [point]);
  else say("check", "Tap inside another leaf or a dashed object.");
}

function drawLeaf({ page }, outline) {
  const anchor = within(outline);
  addLeaf(page, anchor, outline);
  select(page, anchor);
  selectTool("choose");
}

const HOW_TO_DRAW = "Draw the line, or tap along it and press Finish.";
const forLeaf = (tools) => Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, { ...tool, needsLeaf: true }]));

/**
 * A tool has a `tap`, or a `stroke` of at least `fewest` points. With both, `tap` comes first, and says whether it
 * did anything. One that `showsAll` is used on the whole image. Those `ofLeaflets` share one button.
 */
export const TOOLS = {
  choose: { key: "c", label: "Choose", hint: "Drag B and A to move the base and apex. Tap another leaf, or a dashed object.", tap: choose },
  ...forLeaf({
    base: { key: "b", label: "Base", hint: "Tap where the petiole meets the blade.", tap: (selection, base) => set(selection, { base }) },
    apex: { key: "a", label: "Apex", hint: "Tap the tip of the midvein.", tap: (selection, apex) => set(selection, { apex }) },
    teeth: { key: "t", label: "Teeth", hint: "Tap a tooth’s dot to remove it, or a bare tip to add one.", tap: toggleTooth },
    edge: { key: "e", label: "Edge", hint: `Begin and end on the outline. ${HOW_TO_DRAW}`, fewest: 2, stroke: step("edge") },
    restored: { key: "r", label: "Eaten edge", hint: `Show where the margin ran before it was eaten. ${HOW_TO_DRAW}`, fewest: 2, stroke: step("restored_edge") },
    holes: { key: "h", label: "Holes", hint: "Each tap on a hole changes it: eaten (yellow), a natural gap (white), or no hole at all (a green dot).", tap: markHole },
    discoloured: { key: "d", label: "Discoloured", hint: `Tap a patch to remove it, or go round a new one. ${HOW_TO_DRAW}`, fewest: 3, tap: removePatch, stroke: addPatch },
    split: { key: "v", label: "Split", hint: `Cut between two leaves, from edge to edge. ${HOW_TO_DRAW}`, fewest: 2, stroke: step("split") },
    join: { key: "j", label: "Join", showsAll: true, hint: "Tap another piece of this leaf.", tap: join },
    leaflets: { key: "m", label: "Split leaflets", ofLeaflets: true, hint: `Cut between two leaflets, from edge to edge. ${HOW_TO_DRAW}`, fewest: 2, stroke: step("split_leaflet") },
    joinLeaflets: { label: "Join leaflets", ofLeaflets: true, hint: "Draw from inside one part of a leaflet into the other.", fewest: 2, stroke: (selection, line) => step("join_leaflets")(selection, [line[0], line.at(-1)]) },
    addLeaflet: { label: "Add a leaflet", ofLeaflets: true, hint: `Go all the way round it. ${HOW_TO_DRAW}`, fewest: 3, stroke: step("add_leaflet") },
    removeLeaflet: { label: "Not a leaflet", ofLeaflets: true, hint: "Tap what is not a leaflet.", tap: (selection, point) => step("remove_leaflet")(selection, [point]) },
  }),
  leaf: { key: "l", label: "Missed leaf", showsAll: true, hint: `Go all the way round it. ${HOW_TO_DRAW}`, fewest: 3, stroke: drawLeaf },
  scale: { key: "s", label: "Scale", showsAll: true, hint: "Set this image’s scale below." },
};

export const toolName = (selection) => (TOOLS[transient.tool] && (selection.leaf || !TOOLS[transient.tool].needsLeaf) ? transient.tool : "choose");
export const selectTool = (tool) => setTransient({ tool, taps: undefined });

/** Taps that are not yet a line belong to the leaf on which they were made. */
export const taps = () => (transient.taps?.at === location.hash ? transient.taps.points : []);
export const keepTaps = (points) => setTransient({ taps: { at: location.hash, points } });

function isLoading(selection, tool) {
  const isEarly = tool.needsLeaf && !selection.page.detail;
  if (isEarly) say("check", "This leaf is still loading. Try again in a moment.");
  return isEarly;
}

export function tap(selection, point, reach) {
  const tool = TOOLS[toolName(selection)];
  if (tool.tap && !taps().length && (isLoading(selection, tool) || tool.tap(selection, point, reach))) return;
  if (tool.stroke) keepTaps([...taps(), point]);
}

export function finish(selection, more = []) {
  const [tool, points] = [TOOLS[toolName(selection)], [...taps(), ...more]];
  if (!tool.stroke || !points.length) return;
  if (points.length < tool.fewest) return say("check", tool.fewest > 2 ? "That line encloses nothing. Go all the way round." : "A line needs two points.");
  if (isLoading(selection, tool)) return keepTaps(points);
  keepTaps([]);
  tool.stroke(selection, points);
}
