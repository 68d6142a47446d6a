import { post, postJson, working } from "./api.js";
import { byId, el, save, spoken } from "./dom.js";
import { flagMeanings, withTerms } from "./guide.js";
import { picture } from "./picture.js";

const sheets = new Set();
const SOURCES = { dpi: "the resolution you gave", px_per_cm: "your ruler", scanner_tag: "the scanner's tag" };
const number = (value) => (value === null ? "–" : value.toLocaleString(undefined, { maximumSignificantDigits: 4 }));

function table(leaves) {
  const unit = leaves[0].px_per_cm ? "cm" : "px";
  const columns = {
    "Leaf": (leaf) => leaf.leaf,
    [`Area (${unit}²)`]: (leaf) => number(leaf[`leaf_area_${unit}2`]),
    [`Length (${unit})`]: (leaf) => number(leaf[`blade_length_${unit}`]),
    [`Width (${unit})`]: (leaf) => number(leaf[`blade_width_${unit}`]),
    "Teeth": (leaf) => number(leaf.tooth_count),
    "Margin": (leaf) => withTerms(spoken(leaf.margin ?? "–")),
    "Cautions": (leaf) => leaf.flags.map((flag) => el("div", { class: "caution", title: flagMeanings[flag] }, spoken(flag))),
  };
  return el("div", { class: "scroll", tabindex: 0 }, el("table", {},
    el("tr", {}, Object.keys(columns).map((name) => el("th", { scope: "col" }, name))),
    leaves.map((leaf) => el("tr", {}, Object.values(columns).map((cell) => el("td", {}, cell(leaf)))))));
}

function rulerForm(sheet) {
  if (sheet.marks.length < 2)
    return el("p", { class: "quiet" }, sheet.marks.length ? "Now tap the second mark." : "To set the scale, tap two marks on a ruler.");
  const length = el("input", { type: "number", min: 0.01, step: "any", required: true });
  function onsubmit(event) {
    event.preventDefault();
    const [[x0, y0], [x1, y1]] = sheet.marks;
    sheet.pxPerCm = Math.hypot(x1 - x0, y1 - y0) / length.valueAsNumber;
    measure(sheet);
  }
  return el("form", { class: "row", onsubmit }, el("label", {}, "Between the marks ", length, " cm"), el("button", {}, "Set scale"));
}

function render(sheet) {
  const leaves = sheet.records.filter((record) => !record.error);
  function onPoint(point) {
    if (String(point) === String(sheet.marks[0])) return;
    sheet.marks = [...(sheet.marks.length === 1 ? sheet.marks : []), [...point]];
    render(sheet);
    sheet.card.querySelector(sheet.marks.length > 1 ? "input" : "svg").focus({ preventScroll: true });
  }
  function remove() {
    sheets.delete(sheet);
    sheet.card.remove();
    byId("download-table").disabled = !sheets.size;
  }
  const scale = leaves[0]?.px_per_cm;
  sheet.card.replaceChildren(
    el("h2", {}, sheet.file.name),
    el("div", { class: "picture" }, sheet.pictures.map((view) =>
      picture(view, leaves.filter((leaf) => leaf.page === view.page), { onPoint, marks: sheet.marks, numbered: true }))),
    el("div", {},
      sheet.records.map((record) => record.error && el("p", { class: "caution", role: "alert" }, `${record.error}.`)),
      leaves.length > 0 && [
        el("p", { class: scale ? "quiet" : "caution" },
          scale ? `${number(scale)} pixels per cm, from ${SOURCES[leaves[0].scale_source]}.` : `No scale yet, so sizes are in pixels. ${leaves[0].scale_note ?? ""}`),
        leaves[0].left_out > 0 && el("p", { class: "quiet" }, `Objects seen and left out, dashed in violet: ${leaves[0].left_out}.`),
        table(leaves), rulerForm(sheet),
      ],
      el("button", { onclick: remove }, "Remove")));
}

function measure(sheet) {
  working(`Measuring ${sheet.file.name}…`, async () => {
    const scale = sheet.pxPerCm ? { px_per_cm: sheet.pxPerCm } : { dpi: byId("dpi").value };
    Object.assign(sheet, await (await post("/api/measure", [sheet.file], { ...scale, pictures: true })).json());
    if (!sheets.has(sheet)) byId("sheets").append(sheet.card);
    sheets.add(sheet);
    render(sheet);
    byId("download-table").disabled = false;
  });
}

export const addScan = (file) => measure({ file, marks: [], card: el("article", { class: "card sheet" }) });

byId("dpi-form").addEventListener("submit", (event) => {
  event.preventDefault();
  for (const sheet of sheets) measure(Object.assign(sheet, { pxPerCm: null, marks: [] }));
});
byId("download-table").addEventListener("click", () =>
  working("Writing the table…", async () =>
    save(await (await postJson("/api/table", [...sheets].flatMap((sheet) => sheet.records))).blob(), "traits.csv")));
