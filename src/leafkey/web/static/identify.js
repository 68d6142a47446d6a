import { get, post, working } from "./api.js";
import { byId, capital, el, save, show } from "./dom.js";
import { flagMeanings, origin, speciesByName, withTerms } from "./guide.js";
import { LAYERS, inOwnFrame, picture, shape } from "./picture.js";

const STAGES = {
  mask: ["Mask", "The leaf is told from the background and its shadow by colour and by the sharpness of its edge."],
  alignment: ["Alignment", "A first, rough way to line leaves up: the longest direction is laid level, with the heavier half to the left. It can miss the midvein of a very wide leaf."],
  quartiles: ["Quartiles", "It is cut into quarters both ways. Comparing neighbours shows where the blade is broad."],
  parts: ["Contour parts", "A polygon is fitted, and marks off the base (blue), apex (red), lobe tips (brown) and each margin (green)."],
  scale_space: ["Curvature scale space", "The outline runs from left to right, and is smoothed more toward the top. Each tooth is an orange streak and each sinus a blue one; the larger it is, the higher it reaches."],
};

let leaves = [];
let answer;
let current = 0;

const percent = (p) => (p < 0.01 ? "under 1%" : `${Math.min(99, Math.round(100 * p))}%`);
const fieldsFor = (some) => ({ same_tree: true, points: JSON.stringify(some.map((leaf) => leaf.point ?? null)) });
const filesOf = (some) => some.map((leaf) => leaf.file);

/** Identify the leaves that `change` gives, and keep the last answer if that fails. */
function read(change, index) {
  working("Reading the leaf…", async () => {
    const proposed = await change();
    const reply = await (await post("/api/identify", filesOf(proposed), { ...fieldsFor(proposed), pictures: true })).json();
    if (reply.records.length > proposed.length) throw new Error("That file has several pages. Choose a single photo.");
    const failed = reply.records.find((record) => record.error);
    if (failed) throw new Error(`${failed.file}: ${failed.error}.`);
    [leaves, answer, current] = [proposed, reply, index ?? proposed.length - 1];
    render();
    byId("verdict").focus({ preventScroll: index !== undefined });
  });
}

export const startWith = (file) => read(() => [{ file }]);

function renderVerdict(record) {
  const name = record.common_name ?? record.name ?? "";
  const title = { species: capital(name), genus: `A kind of ${name}`, unknown: "Not sure" };
  byId("verdict").className = `card ${record.verdict}`;
  show("verdict",
    record.warning && el("p", { class: "caution warning", role: "alert" }, el("b", {}, record.warning)),
    el("p", { class: "eyebrow" }, leaves.length > 1 ? `From ${leaves.length} leaves` : "From one leaf"),
    el("h1", {}, title[record.verdict]),
    el("p", {}, record.summary.slice(record.warning?.length ?? 0)),
    record.advice.length > 0 && [el("p", {}, el("b", {}, "What would help")), el("ul", {}, record.advice.map((tip) => el("li", {}, tip)))],
    record.notes.map((note) => el("p", { class: "caution" }, note)));
}

function candidateCard(candidate, rank, record) {
  const about = speciesByName.get(candidate.species);
  const traits = ["differs", "agrees"].map((kind) => candidate[kind].map((text) => el("li", { class: kind }, withTerms(capital(text)))));
  return el("article", { class: "card candidate" },
    el("div", {},
      el("h3", {}, capital(about.common_name) || about.species),
      about.common_name && el("i", {}, about.species),
      el("p", { class: "quiet" }, origin(about)),
      candidate.field_marks && el("p", {}, candidate.field_marks, " ", el("span", { class: "quiet" }, "(Model-labelled.)")),
      candidate.from_name_alone && el("p", { class: "quiet" }, "The model has seen no image of it, and goes by its name and its relatives."),
      el("p", { class: "bar" }, el("progress", { value: candidate.probability, "aria-label": "Probability" }), percent(candidate.probability))),
    el("div", { class: "pair" },
      record.outline && el("figure", { class: "yours" }, shape(inOwnFrame(record)), el("figcaption", {}, "Yours")),
      about.outline.length > 0 && el("figure", {}, shape(about.outline), el("figcaption", {}, "Typical"))),
    traits.flat().length > 0 && el("details", { open: rank === 0 },
      el("summary", {}, `${candidate.agrees.length} of ${candidate.agrees.length + candidate.differs.length} traits agree`),
      el("ul", { class: "traits" }, traits)));
}

function showLayers() {
  for (const box of byId("layers").elements)
    for (const layer of byId("picture").querySelectorAll(`.${box.name}`)) layer.toggleAttribute("hidden", !box.checked);
}

function render() {
  const [record, view] = [answer.records[current], answer.pictures[current]];
  byId("welcome").hidden = true;
  byId("result").hidden = false;
  const onPoint = (point) => read(() => leaves.with(current, { ...leaves[current], point }), current);
  show("picture", picture(view, record.outline ? [record] : [], { onPoint }));
  showLayers();
  show("file-name", `(${record.file})`);
  show("leaves", leaves.length > 1 && [
    leaves.map((_, i) => el("button", { "aria-pressed": String(i === current), onclick() { current = i; render(); } }, `Leaf ${i + 1}`)),
    el("button", { onclick: () => read(() => leaves.toSpliced(current, 1)) }, "Remove this leaf"),
  ]);
  renderVerdict(record);
  show("description",
    el("p", { class: "eyebrow" }, "This leaf"),
    el("p", { class: "sentence" }, withTerms(record.description ?? "It could not be described as one whole leaf.")),
    record.tell_apart && el("p", {}, record.tell_apart.split(/([A-Z][a-z]+ [a-z][\w-]+)/).map((part) => (speciesByName.has(part) ? el("i", {}, part) : withTerms(part)))),
    record.flags.map((flag) => el("p", { class: "caution" }, flagMeanings[flag])));
  show("candidates", record.candidates.map((candidate, rank) => candidateCard(candidate, rank, record)));
  show("stages");
  if (byId("how").open) loadStages();
}

function loadStages() {
  working("Drawing the steps…", async () => {
    const leaf = [leaves[current]];
    const stages = await (await post("/api/stages", filesOf(leaf), { points: fieldsFor(leaf).points })).json();
    show("stages", Object.entries(STAGES).map(([name, [title, text]]) =>
      el("li", {}, el("h3", {}, title), el("p", { class: "quiet" }, withTerms(text)), el("img", { src: stages[name], alt: title }))));
  });
}

show("layers", [...byId("layers").children], LAYERS.map((name) =>
  el("label", { class: `tick ${name}` }, el("input", { type: "checkbox", name, checked: true, onchange: showLayers }), el("span", { class: "swatch" }), capital(name))));

show("examples", (await get("/api/examples")).map((name) => {
  const address = `/api/examples/${name}.jpg`;
  const fetched = async () => [{ file: new File([await (await fetch(address)).blob()], `drawn ${name}.jpg`) }];
  return el("button", { onclick: () => read(fetched) }, el("img", { src: address, alt: "" }), capital(name));
}));

export const addLeaf = (file) => read(() => [...leaves, { file }]);

byId("how").addEventListener("toggle", () => byId("how").open && !byId("stages").children.length && loadStages());
byId("download-observation").addEventListener("click", () =>
  working("Writing the observation…", async () => {
    const fields = { ...fieldsFor(leaves), location: byId("with-location").checked };
    save(await (await post("/api/observation", filesOf(leaves), fields)).blob(), "observation.csv");
  }));
