// One tree: its name first, then its photos, the reasons and its entry in the notebook.
import { failureOf } from "../state/jobs.js";
import { speciesNamed } from "../state/reference.js";
import { download, json } from "../state/requests.js";
import { change, setTransient, transient } from "../state/store.js";
import * as trees from "../state/trees.js";
import { dots, leafLayers, legend, overPhoto, pointOf, silhouette } from "./drawing.js";
import {
  addressOf, capital, cautionList, chooser, confirmed, counted, html, keyed, notice, origin, progressOf, reporting,
  speciesDrawing, speciesLink, when, withTerms,
} from "./parts.js";
import { circumstances, placePicker } from "./place.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const percent = (share) => (share < 0.01 ? "under 1%" : `${Math.min(99, Math.round(100 * share))}%`);

export function headline({ verdict, name, common_name: commonName }) {
  const words = commonName ?? name;
  return verdict === "unknown" ? "Not sure" : verdict === "genus" ? `A kind of ${words}` : capital(words);
}

setInterval(async () => {
  const isWaiting = trees.openTree() && document.querySelector(".waiting");
  const { downloading_mb: size = 0, downloaded_mb: done = 0 } = isWaiting ? await json("/api/status").catch(() => ({})) : {};
  const downloading = size && `Downloading a network (${size} MB): ${Math.min(99, Math.round(100 * done / size))}% done. This happens only once…`;
  if (downloading !== (transient.downloading ?? 0)) setTransient({ downloading });
}, 1000);

const orDownloading = (text) => transient.downloading || text;

function verdictCard(tree, photo) {
  const answer = trees.answerOf(tree);
  const reading = tree.photos.map((one) => trees.factsJob(tree, one)).find((job) => job && !failureOf(job));
  const job = reading || trees.nameJob(tree);
  const named = tree.photos.filter((one) => trees.answerOf(tree, one)?.verdict).length;
  const { advice } = trees.answerOf(tree, photo)?.verdict ? trees.answerOf(tree, photo) : answer ?? {};
  return html`
    <div id="verdict" class="card ${answer?.verdict ?? ""} ${job ? "stale" : ""}" aria-live="polite">
      ${progressOf(job, orDownloading(answer ? "Looking again…" : "Looking at your photo…"))}
      ${when(!job && !answer, () => html`<h1>No name for this photo</h1>`)}
      ${when(answer, () => html`
        <p class="eyebrow">${tree.example ? "An example" : `From ${counted(named, "photo")}`}</p>
        <h1>${headline(answer)}</h1>
        <p>${answer.summary.slice(answer.warning?.length ?? 0)}</p>
        ${when(!tree.example && advice.length, () => html`<p><b>What would help</b></p><ul>${advice.map((tip) => html`<li>${tip}</li>`)}</ul>`)}
        ${answer.notes.map((note) => html`<p class="quiet">${note}</p>`)}`)}
      ${when(tree.example, () => html`<div class="row">${newTree("Now try your own", true)}</div>`)}
    </div>`;
}

const newTree = (label, primary) => chooser({ id: "photo", label, primary }, (files) => trees.addPhotos(undefined, files));

function tappable(tree, photo) {
  const [leaf, { size }, picture] = [trees.outlineOf(photo), trees.factsOf(photo), trees.pictureOf(photo)];
  const cursor = transient.cursor?.id === photo.id ? transient.cursor.at : undefined;
  const choose = (point) => point && trees.pointAt(tree.id, photo.id, point);

  function onKey(event) {
    const from = cursor ?? size.map((side) => side / 2);
    if (event.key === "Enter") choose(from);
    if (!STEPS[event.key]) return;
    event.preventDefault();
    const at = from.map((value, axis) => Math.min(Math.max(value + (STEPS[event.key][axis] * size[0]) / 40, 0), size[axis] - 1));
    setTransient({ cursor: { id: photo.id, at } });
  }
  const marks = [cursor, !leaf?.outline && photo.point].filter(Boolean);
  return keyed(photo.id, html`
    <div id="picture" tabindex="0" role="application" aria-label="Your photo. Arrow keys move a point, and Enter chooses the leaf there."
      @click=${(event) => choose(pointOf(event, event.currentTarget.querySelector("svg")))} @keydown=${onKey}>
      ${overPhoto(size, picture, [when(leaf?.outline && !transient.isBare, () => leafLayers(leaf)), dots("marks", marks)])}
    </div>`);
}

const marksOn = (leaf) => ["outline", "petiole", "base", "apex", "lobes", ...(leaf.tooth_tips ? ["teeth"] : [])];

function specimen(tree, photo) {
  const [facts, failure] = [trees.factsOf(photo), trees.answerOf(tree, photo)?.error];
  const isFailed = (one) => failureOf(trees.factsJob(tree, one)) || trees.answerOf(tree, one)?.error;
  const hasOutline = trees.outlineOf(photo)?.outline;
  return html`
    <div class="specimen">
      ${when(trees.pictureOf(photo), () => tappable(tree, photo))}
      ${progressOf(trees.pictureJob(photo), "Fetching the picture…")}
      <p class="quiet file-name">${photo.name}</p>
      ${when(!facts && isFailed(photo), () => progressOf(trees.factsJob(tree, photo)))}
      ${when(failure, () => html`<div class="failure" role="alert"><p>${failure}</p></div>`)}
      ${progressOf(trees.outlineJob(tree, photo), orDownloading("Outlining the leaf…"))}
      ${when(hasOutline, () => html`
        ${legend(marksOn(trees.outlineOf(photo)))}
        <label class="tick quiet"><input type="checkbox" .checked=${!transient.isBare} @change=${() => setTransient({ isBare: !transient.isBare })}> Show the marks</label>`)}
      ${when(facts && !tree.example, () => html`<p class="quiet">${hasOutline ? "Not this leaf? Tap another." : "Tap a leaf to choose it."}</p>`)}
      ${notice("tree")}
      ${when(!tree.example, () => html`
        <div id="leaves" class="row">
          ${tree.photos.map((one, i) => html`
            <button class="thumbnail ${isFailed(one) ? "failed" : ""}" aria-label="Photo ${i + 1}" aria-pressed=${one === photo}
              @click=${() => change("tree", tree.id, { shown: one.id })}>
              ${trees.pictureOf(one) ? html`<img src=${addressOf(trees.pictureOf(one))} alt="">` : isFailed(one) ? "!" : "…"}
            </button>`)}
        </div>
        <div class="row">
          ${chooser({ id: "another", label: "Add a photo of this tree", primary: Boolean(trees.answerOf(tree)) }, (files) => trees.addPhotos(trees.openTree(), files))}
          ${newTree("Another tree", !trees.answerOf(tree))}
          ${when(photo.point, () => html`<button @click=${() => trees.pointAt(tree.id, photo.id, null)}>Undo my tap</button>`)}
          <button @click=${async () => (isFailed(photo) || (await confirmed("Remove this photo?", "Remove"))) && trees.removePhoto(trees.openTree(), photo)}>Remove this photo</button>
        </div>`)}
    </div>`;
}

function candidateCard(candidate, rank, leaf) {
  // A tree in the notebook may have been named by another model.
  const about = speciesNamed.get(candidate.species) ?? { ...candidate, common_name: candidate.common_name ?? "", native: [] };
  const traits = ["differs", "agrees"].flatMap((kind) => candidate[kind].map((text) => html`<li class=${kind}>${withTerms(capital(text))}</li>`));
  return html`
    <article class="card candidate">
      <div>
        <h3>${speciesLink(about)}</h3>
        <p class="quiet"><i>${about.species}</i> · ${origin(about)}</p>
        <p class="bar"><progress value=${candidate.probability} aria-label="Probability"></progress> ${percent(candidate.probability)}</p>
      </div>
      ${when(about.has_drawing, () => html`
        <div class="pair">
          ${when(leaf?.outline && !leaf.flags.includes("natural_background"), () => html`<figure>${silhouette(leaf)}<figcaption>Yours</figcaption></figure>`)}
          <figure>${speciesDrawing(about)}<figcaption>Typical</figcaption></figure>
        </div>`)}
      <div class="wide">
        ${when(about.harm, () => html`<p class="warning">Do not touch. ${about.harm}</p>`)}
        ${when(candidate.field_marks, () => html`<p>${withTerms(candidate.field_marks)}</p>`)}
        ${when(candidate.from_name_alone, () => html`<p class="quiet">The model has seen no image of it, and goes by its name and its relatives.</p>`)}
        ${when(traits.length, () => html`
          <details ?open=${rank === 0}>
            <summary>Traits that agree: ${candidate.agrees.length} of ${traits.length}</summary>
            <ul class="traits">${traits}</ul>
          </details>`)}
      </div>
    </article>`;
}

const stepsCard = (kind, title, tree, photo, lead) => html`
  <details id=${kind} class="card" ?open=${transient[`${kind}Open`]} @toggle=${({ target }) => setTransient({ [`${kind}Open`]: target.open })}>
    <summary>${title}</summary>
    ${when(lead, () => html`<p class="quiet">${lead}</p>`)}
    ${progressOf(trees.stepsJob(kind, tree, photo), "Drawing…")}
    <ol class="steps">
      ${trees.stepsOf(kind, photo)?.map((step) => html`
        <li><h3>${step.title}</h3><p>${withTerms(step.text)}</p>${when(step.image, () => html`<img src=${step.image} alt="">`)}</li>`)}
    </ol>
  </details>`;

function reasons(tree, photo) {
  const [own, leaf] = [trees.answerOf(tree, photo), trees.outlineOf(photo)];
  const answer = own?.verdict ? own : trees.answerOf(tree);
  const save = reporting("observation", () => download("/page/observations", [trees.observationOf(tree)], "observation.csv"));
  return when(answer, () => html`
    <div class="reasons">
      ${when(leaf, () => html`
        <div class="card">
          <p class="eyebrow">This leaf</p>
          ${when(leaf.description, () => html`<p class="sentence">${withTerms(leaf.description)}</p>`)}
          ${cautionList(leaf.flags)}
        </div>`)}
      ${when(!tree.example, () => html`<div class="card">${placePicker(tree)}${notice("place")}</div>`)}
      <h2>Candidates</h2>
      <p class="quiet">Field marks are model-labelled, not taken from a flora. ${withTerms(answer.tell_apart?.match(/^Look at .*?\.(?= [A-Z]|$)/)?.[0] ?? "")}</p>
      ${answer.candidates.map((candidate, rank) => candidateCard(candidate, rank, leaf))}
      ${when(own?.verdict, () => stepsCard("steps", "How it was read", tree, photo))}
      ${when(leaf?.outline, () => stepsCard("papers", "The two papers’ views", tree, photo, "How the papers that leafkey began from see this leaf."))}
      ${when(!tree.example, () => html`
        <div id="observation" class="card">
          <h2>In your <a href="#notebook">notebook</a></h2>
          ${keyed(tree.id, circumstances(tree))}
          ${notice("observation")}
          <button ?disabled=${trees.nameJob(tree)} @click=${save}>Download as Darwin Core</button>
        </div>`)}
    </div>`);
}

export function treeView() {
  const tree = trees.openTree();
  if (!tree) return html`<h1>This tree is not in the notebook</h1><p><a href="#identify">Name another</a></p>`;
  const photo = trees.shownPhoto(tree);
  return html`
    ${when(trees.answerOf(tree)?.warning, (warning) => html`<p id="hazard" class="warning" role="alert">⚠ ${warning}</p>`)}
    <div id="tree">${verdictCard(tree, photo)}${specimen(tree, photo)}${reasons(tree, photo)}</div>`;
}
