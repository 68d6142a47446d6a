export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

export const rounded = (point) => point.map((value) => Math.max(0, Math.round(100 * value) / 100));

const paths = new WeakMap();

/** For SVG. A batch has many long outlines, so each is written once. */
export function pathOf(points) {
  if (!paths.has(points)) paths.set(points, points.length ? `M${points.join("L")}` : "");
  return paths.get(points);
}

const canvas = document.createElement("canvas").getContext("2d");

export const contains = (outline, point) => canvas.isPointInPath(new Path2D(pathOf(outline)), ...point);

export function boxOf(points) {
  const ends = (end) => [0, 1].map((axis) => points.reduce((best, point) => end(best, point[axis]), points[0][axis]));
  return [ends(Math.min), ends(Math.max)];
}

export const areaOf = (outline) =>
  Math.abs(outline.reduce((sum, [x, y], i) => sum + x * outline.at(i - 1)[1] - y * outline.at(i - 1)[0], 0)) / 2;

/** The closest place on an outline, and how far away it is. */
export function closest(outline, point) {
  const feet = outline.map((to, next) => {
    const from = outline.at(next - 1);
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const share = Math.min(1, Math.max(0, ((point[0] - from[0]) * dx + (point[1] - from[1]) * dy) / (dx * dx + dy * dy) || 0));
    const at = [from[0] + share * dx, from[1] + share * dy];
    return { at: rounded(at), gap: distance(at, point) };
  });
  return feet.reduce((best, foot) => (foot.gap < best.gap ? foot : best));
}

/** A point within an outline: the middle of its widest stretch at half its height. */
export function within(outline) {
  const [[, top], [, bottom]] = boxOf(outline);
  const y = (top + bottom) / 2;
  const crossings = outline
    .map((to, i) => [outline.at(i - 1), to])
    .filter(([from, to]) => from[1] > y !== to[1] > y)
    .map(([from, to]) => from[0] + ((y - from[1]) / (to[1] - from[1])) * (to[0] - from[0]))
    .sort((a, b) => a - b);
  const spans = crossings.flatMap((x, i) => (i % 2 ? [[crossings[i - 1], x]] : []));
  const [left, right] = spans.sort((a, b) => b[1] - b[0] - (a[1] - a[0]))[0] ?? [outline[0][0], outline[0][0]];
  return rounded([(left + right) / 2, y]);
}
