// Readings drawn over their photo, in its own pixels.
import { html, nothing, svg } from "../vendor/lit-html/lit-html.js";
import { boxOf, pathOf, rounded } from "../geometry.js";
import { addressOf } from "./parts.js";

export const line = (kind, points, end = "") => (points?.length ? svg`<path class=${kind} d=${pathOf(points) + end} />` : nothing);
export const ring = (kind, points) => line(kind, points, "Z");
export const dots = (kind, points) => (points?.length ? svg`<path class="dots ${kind}" d=${points.map((point) => `M${point}h.01`).join("")} />` : nothing);

export const leafLayers = (leaf) => [
  (leaf.flags.includes("damaged_margin") || leaf.corrected.includes("restored_outline")) ? ring("restored", leaf.restored_outline) : nothing,
  [leaf.outline, ...leaf.hole_outlines].map((points) => ring("outline", points)),
  line("petiole", leaf.petiole_outline),
  line("midvein", leaf.midvein),
  dots("base", [leaf.base]),
  dots("apex", [leaf.apex]),
  dots("lobes", leaf.lobe_tips),
  dots("teeth", leaf.tooth_tips),
];

export const legend = (kinds) => html`<p class="legend">${kinds.map((kind) => html`<span class=${kind}>${kind.replace("-", " ")}</span>`)}</p>`;

export const overPhoto = ([width, height], blob, layers) => html`
  <svg class="photo" viewBox="-.5 -.5 ${width} ${height}">
    ${blob ? svg`<image href=${addressOf(blob)} x="-.5" y="-.5" width=${width} height=${height} preserveAspectRatio="none" />` : nothing}
    ${layers}
  </svg>`;

/** Where an event fell on a drawing, in the photo's pixels; nothing if it was beside the photo. */
export function pointOf(event, drawing) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM().inverse());
  const { width, height } = drawing.viewBox.baseVal;
  return x >= 0 && y >= 0 && x <= width - 1 && y <= height - 1 ? rounded([x, y]) : undefined;
}

/** A leaf's outline, stood upright. */
export function silhouette({ outline, base: [bx, by], apex: [ax, ay] }) {
  const [dx, dy] = [ax - bx, ay - by].map((part) => part / Math.hypot(ax - bx, ay - by));
  const points = outline.map(([x, y]) => [(y - by) * dx - (x - bx) * dy, -((x - bx) * dx + (y - by) * dy)]);
  const [[left, top], [right, bottom]] = boxOf(points);
  return html`<svg class="drawing silhouette" viewBox="${left} ${top} ${right - left} ${bottom - top}" aria-hidden="true">${ring("", points)}</svg>`;
}
