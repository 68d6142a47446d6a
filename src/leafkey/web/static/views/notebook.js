import { download } from "../state/requests.js";
import { link } from "../state/store.js";
import * as trees from "../state/trees.js";
import { addressOf, confirmed, counted, html, notice, reporting, when } from "./parts.js";
import { headline } from "./tree.js";

function entry(tree) {
  const [answer, picture] = [trees.answerOf(tree), tree.photos.map(trees.pictureOf).find(Boolean)];
  const title = answer ? headline(answer) : "Not named";
  const hasPosition = answer && trees.observationOf(tree).position;
  const remove = async () => (await confirmed(`Delete “${title}” and its photos from this browser?`, "Delete")) && trees.removeTree(tree);
  return html`
    <li class="card">
      ${when(picture, () => html`<img class="snapshot" src=${addressOf(picture)} alt="" loading="lazy">`)}
      <div>
        <h3><a href=${link("tree", tree.id)}>${title}</a></h3>
        ${when(answer?.warning, (warning) => html`<p class="warning">⚠ ${warning}</p>`)}
        ${when(answer?.name, () => html`<p><i>${answer.name}</i></p>`)}
        <p class="quiet">${trees.dateOf(tree)?.slice(0, 10) ?? "No date"} · ${hasPosition ? "with its position" : "no position"} · ${counted(tree.photos.length, "photo")}</p>
        <button @click=${remove}>Delete</button>
      </div>
    </li>`;
}

export function notebookView() {
  const kept = trees.notebook();
  const named = kept.filter((tree) => trees.answerOf(tree) && !trees.nameJob(tree));
  const save = reporting("notebook", () => download("/page/observations", named.map(trees.observationOf).reverse(), "observations.csv"));
  return html`
    <h1>Notebook</h1>
    ${notice("notebook")}
    ${kept.length ? html`
      <div class="row"><button class="primary" ?disabled=${!named.length} @click=${save}>Export ${counted(named.length, "observation")}</button></div>
      <p class="quiet">One Darwin Core row for each named tree, marked as a machine identification. Open a tree to give it a date or a position.</p>
      <ul id="notebook" class="tiles">${kept.map(entry)}</ul>`
    : html`<p class="lead">Each tree that you photograph is kept here, in this browser. <a href="#identify">Name your first</a>.</p>`}`;
}
