// One tree: its name first, then its photos, the reasons and its entry in the notebook.
import { downloadStatus, isOnDevice } from "../state/backend.js";
import { failureOf } from "../state/jobs.js";
import * as naming from "../state/naming.js";
import { speciesNamed, taxonOf } from "../state/reference.js";
import { change, say, setTransient, transient } from "../state/store.js";
import * as trees from "../state/trees.js";
import { dots, leafLayers, legend, overPhoto, pointOf, silhouette } from "./drawing.js";
import {
  addressOf, camera, capital, cautionList, chooser, confirmed, counted, html, keyed, notice, origin, progressOf,
  speciesDrawing, speciesLink, speciesTitle, UNCHECKED, when, withTerms,
} from "./parts.js";
import { recordCard, taxonTitle } from "./record.js";
import { startTrees } from "./welcome.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const PAPERS = "Four ways to turn an outline into numbers, from research by Hamid and Al-Haddad, and by Cerutti and others.";

const percent = (share) => (share < 0.01 ? "under 1%" : `${Math.min(99, Math.round(100 * share))}%`);

export const headline = (answer) => (answer.name ? taxonTitle({ ...answer, rank: answer.verdict }) : "Not sure");

/** leafkey's warning stands whatever name a person gives, and a name that they give may add one. */
export function hazardOf(tree) {
  const named = speciesNamed.get(tree.named?.name);
  return named?.harm ? `Do not touch it: you named it ${named.common_name}. ${named.harm}` : trees.answerOf(tree)?.warning;
}

/** Call it once the page is drawn. Someone who is typing is left where they are. */
export function revealNewAnswer() {
  const isNew = transient.justNamed && transient.justNamed === trees.openTree()?.id;
  transient.justNamed = undefined;
  if (isNew && !document.activeElement.matches("input, textarea")) document.querySelector("#verdict")?.scrollIntoView({ block: "nearest" });
}

setInterval(async () => {
  const isWaiting = trees.openTree() && document.querySelector(".waiting");
  const { downloading_mb: size = 0, downloaded_mb: done = 0 } = isWaiting ? await downloadStatus().catch(() => ({})) : {};
  const downloading = size && `Downloading a network (${size} MB): ${Math.min(99, Math.round(100 * done / size))}% done. This happens only once…`;
  if (downloading !== (transient.downloading ?? 0)) setTransient({ downloading });
}, 1000);

const orDownloading = (text) => transient.downloading || text;

function verdictCard(tree, photo) {
  const answer = trees.answerOf(tree);
  const reading = tree.photos.map((one) => naming.factsJob(tree, one)).find((job) => job && !failureOf(job));
  const job = reading || naming.nameJob(tree);
  const named = tree.photos.filter((one) => trees.answerOf(tree, one)?.verdict).length;
  const { advice } = trees.answerOf(tree, photo)?.verdict ? trees.answerOf(tree, photo) : answer ?? {};
  return html`
    <div id="verdict" data-focus="true" class="card ${tree.named ? "species" : answer?.verdict ?? ""} ${job ? "stale" : ""}" aria-live="polite">
      ${progressOf(job, orDownloading(answer ? "Looking again…" : "Looking at your photo…"))}
      ${when(tree.named, () => html`<p class="eyebrow">Named by you</p><h1>${taxonTitle(tree.named)}</h1>`)}
      ${when(!job && !answer && !tree.named, () => html`<h1>No name for this photo</h1>`)}
      ${when(trees.isRefused(tree), () => html`<p>It will not be kept in your notebook, unless you ${when(!isOnDevice, () => "tap a leaf or ")}name it yourself.</p>`)}
      ${when(answer, () => html`
        ${when(!tree.named, () => html`
          <p class="eyebrow">${tree.example ? "An example" : `From ${counted(named, "photo")}`}</p>
          <h1>${headline(answer)}</h1>`)}
        <p>${when(tree.named, () => html`<b>leafkey’s own answer:</b> `)}${answer.summary.slice(answer.warning?.length ?? 0)}</p>
        ${when(!tree.example && !tree.named && advice.length, () => html`<p><b>What would help</b></p><ul>${advice.map((tip) => html`<li>${tip}</li>`)}</ul>`)}
        ${answer.notes.map((note) => html`<p class="quiet">${note}</p>`)}`)}
      ${when(tree.example, () => html`<div class="row">${newTree("Now try your own", true)}</div>`)}
    </div>`;
}

const newTree = (label, primary) => chooser({ id: "photo", label, primary }, startTrees);

function tappable(tree, photo) {
  const [leaf, { size }, picture] = [naming.outlineOf(photo), trees.factsOf(photo), trees.pictureOf(photo)];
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
  const drawing = overPhoto(size, picture, [when(leaf?.outline && !transient.isBare, () => leafLayers(leaf)), dots("marks", marks)]);
  if (isOnDevice) return html`<div id="picture" role="img" aria-label="Your photo">${drawing}</div>`;
  return keyed(photo.id, html`
    <div id="picture" tabindex="0" role="application" aria-label="Your photo. Arrow keys move a point, and Enter chooses the leaf there."
      @click=${(event) => choose(pointOf(event, event.currentTarget.querySelector("svg")))} @keydown=${onKey}>
      ${drawing}
    </div>`);
}

const marksOn = (leaf) => ["outline", "petiole", "base", "apex", "lobes", ...(leaf.tooth_tips ? ["teeth"] : [])];

function specimen(tree, photo) {
  const [facts, failure] = [trees.factsOf(photo), trees.answerOf(tree, photo)?.error];
  const isFailed = (one) => failureOf(naming.factsJob(tree, one)) || trees.answerOf(tree, one)?.error;
  const hasOutline = naming.outlineOf(photo)?.outline;

  async function remove() {
    const isLast = tree.photos.length === 1 && !trees.isRefused(tree);
    const question = isLast ? "Remove the only photo, and this tree from the notebook?" : "Remove this photo?";
    if ((isLast || !isFailed(photo)) && !(await confirmed(question, "Remove"))) return;
    say("tree", null);
    trees.removePhoto(trees.openTree(), photo);
  }
  return html`
    <div class="specimen">
      ${when(trees.pictureOf(photo), () => tappable(tree, photo))}
      ${progressOf(naming.pictureJob(photo), "Fetching the picture…")}
      <p class="quiet file-name">${photo.name}</p>
      ${when(!facts && isFailed(photo), () => progressOf(naming.factsJob(tree, photo)))}
      ${when(failure, () => html`<div class="failure" role="alert"><p>${failure}</p></div>`)}
      ${progressOf(naming.outlineJob(tree, photo), orDownloading("Outlining the leaf…"))}
      ${when(hasOutline, () => html`
        ${legend(marksOn(naming.outlineOf(photo)))}
        <label class="tick quiet"><input type="checkbox" .checked=${!transient.isBare} @change=${() => setTransient({ isBare: !transient.isBare })}> Show the marks</label>`)}
      ${when(facts && !tree.example && !isOnDevice, () => html`<p class="quiet">${hasOutline ? "Not this leaf? Tap another." : "Tap a leaf to choose it."}</p>`)}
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
          ${camera("Add one from the camera", (files) => trees.addPhotos(trees.openTree(), files))}
          ${newTree("Another tree", !trees.answerOf(tree))}
          ${when(photo.point, () => html`<button @click=${() => trees.pointAt(tree.id, photo.id, null)}>Undo my tap</button>`)}
          <button @click=${remove}>Remove this photo</button>
          ${when(tree.photos.length > 1, () => html`<button @click=${() => trees.moveToNewTree(tree.id, [photo])}>This photo is another tree</button>`)}
          ${when(tree.photos.length > 2, () => html`<button @click=${() => trees.splitTree(tree)}>Each photo is another tree</button>`)}
        </div>`)}
    </div>`;
}

function candidateCard(tree, candidate, rank, leaf) {
  // A tree in the notebook may have been named by another model.
  const about = speciesNamed.get(candidate.species) ?? { ...candidate, common_name: candidate.common_name ?? "", native: [] };
  const traits = ["differs", "agrees"].flatMap((kind) => candidate[kind].map((text) => html`<li class=${kind}>${withTerms(capital(text))}</li>`));
  const isConfirmed = tree.named?.name === candidate.species;
  const toggle = () => trees.giveName(tree, isConfirmed ? undefined : taxonOf(candidate.species));
  return html`
    <article class="card candidate">
      <div>
        <h3>${speciesLink(about)}</h3>
        <p class="quiet"><i>${about.species}</i> · ${origin(about)}</p>
        <p class="bar"><progress value=${candidate.probability} aria-label="Probability"></progress> ${percent(candidate.probability)}</p>
      </div>
      ${when(about.picture, () => html`
        <div class="pair">
          ${when(leaf?.outline && !leaf.flags.includes("natural_background"), () => html`<figure>${silhouette(leaf)}<figcaption>Yours</figcaption></figure>`)}
          <figure>${speciesDrawing(about)}<figcaption>Typical</figcaption></figure>
        </div>`)}
      <div class="wide">
        ${when(about.harm, () => html`<p class="warning">Do not touch. ${about.harm}</p>`)}
        ${when(candidate.field_marks, () => html`<p>${withTerms(candidate.field_marks)}</p>`)}
        ${when(candidate.from_name_alone, () => html`<p class="quiet">leafkey has seen no photo of it, and goes by its name and its relatives.</p>`)}
        ${when(traits.length, () => html`
          <details ?open=${rank === 0}>
            <summary>Traits that agree: ${candidate.agrees.length} of ${traits.length}</summary>
            <ul class="traits">${traits}</ul>
          </details>`)}
        ${when(!tree.example, () => html`
          <button aria-pressed=${isConfirmed} aria-label="It is this one: ${speciesTitle(about)}" @click=${toggle}>${isConfirmed ? "✓ " : ""}It is this one</button>`)}
      </div>
    </article>`;
}

const stepsCard = (kind, title, tree, photo, lead) => html`
  <details id=${kind} class="card" ?open=${transient[`${kind}Open`]} @toggle=${({ target }) => setTransient({ [`${kind}Open`]: target.open })}>
    <summary>${title}</summary>
    ${when(lead, () => html`<p class="quiet">${lead}</p>`)}
    ${progressOf(naming.stepsJob(kind, tree, photo), "Drawing…")}
    <ol class="steps">
      ${naming.stepsOf(kind, photo)?.map((step) => html`
        <li><h3>${step.title}</h3><p>${withTerms(step.text)}</p>${when(step.image, () => html`<img src=${step.image} alt="">`)}</li>`)}
    </ol>
  </details>`;

function reasons(tree, photo) {
  const [own, leaf] = [trees.answerOf(tree, photo), naming.outlineOf(photo)];
  const answer = own?.verdict ? own : trees.answerOf(tree);
  return html`
    <div class="reasons">
      ${when(answer && leaf, () => html`
        <div class="card">
          <p class="eyebrow">This leaf</p>
          ${when(leaf.description, () => html`<p class="sentence">${withTerms(leaf.description)}</p>`)}
          ${cautionList(leaf.flags)}
        </div>`)}
      ${when(answer, () => html`
        <h2>Candidates</h2>
        ${when(tellingApart(answer), (text) => html`<p>${withTerms(text)}</p>`)}
        ${answer.candidates.map((candidate, rank) => candidateCard(tree, candidate, rank, leaf))}
        <p class="quiet">${UNCHECKED}</p>`)}
      ${when(!tree.example && (answer || own), () => recordCard(tree))}
      ${when(own?.verdict && !isOnDevice, () => stepsCard("steps", "How leafkey chose the name", tree, photo))}
      ${when(answer && leaf?.outline && !isOnDevice, () => stepsCard("papers", "How a computer sees its shape", tree, photo, PAPERS))}
    </div>`;
}

/** How to tell the first two candidates apart, less their field marks, which their own cards give. */
function tellingApart({ tell_apart: text, candidates: [first, second] }) {
  const arePaired = speciesNamed.get(first.species)?.look_alikes.some(({ species, marks }) => marks && species === second?.species);
  const isFieldMarks = first.field_marks && text?.includes(first.field_marks.slice(1));
  return arePaired && !isFieldMarks ? text : text?.match(/^Look at .*?\.(?= [A-Z]|$)/)?.[0];
}

export function treeView() {
  const tree = trees.openTree();
  if (!tree) return html`<h1>This tree is not in the notebook</h1><p><a href="#identify">Name another</a></p>`;
  const photo = trees.shownPhoto(tree);
  return html`
    ${when(hazardOf(tree), (warning) => html`<p id="hazard" class="warning" role="alert">⚠ ${warning}</p>`)}
    <div id="tree">${verdictCard(tree, photo)}${specimen(tree, photo)}${reasons(tree, photo)}</div>`;
}
