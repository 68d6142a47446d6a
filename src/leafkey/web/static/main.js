import { render } from "./vendor/lit-html/lit-html.js";
import { forgetFile, termDrawingAddress } from "./state/backend.js";
import { jobQueue } from "./state/jobs.js";
import { speciesJob } from "./state/reference.js";
import { folder } from "./state/requests.js";
import { all, changed, go, onChange, removeAll, route, say } from "./state/store.js";
import { addPhotos, openTree } from "./state/trees.js";
import { addScans } from "./state/uploads.js";
import { batchView } from "./views/batch.js";
import { checkView } from "./views/check.js";
import { keepingFocus } from "./views/focus.js";
import { glossaryView } from "./views/glossary.js";
import { notebookView } from "./views/notebook.js";
import { confirmed, html, notice, nothing, progressOf, reporting } from "./views/parts.js";
import { practiceView } from "./views/practice.js";
import { searchView, speciesView } from "./views/species.js";
import { revealNewAnswer, treeView } from "./views/tree.js";
import { startTrees, welcomeView } from "./views/welcome.js";

// Each tab, and the views that lie under it.
const TABS = {
  Identify: { identify: welcomeView, tree: treeView },
  Notebook: { notebook: notebookView },
  Measure: { measure: batchView, check: checkView },
  Species: { species: speciesView, search: searchView },
  Glossary: { glossary: glossaryView },
  Practice: { practice: practiceView },
};
const NEED_SPECIES = ["tree", "notebook", "species", "search", "practice"];
const [DOUBLE_TAP_MS, DOUBLE_TAP_PX] = [400, 16];
const KEPT = folder ? "Corrections and metadata are kept in the folder, and your notebook in this browser." : "Your work is kept in this browser, and nowhere else.";

async function clearAll() {
  const lines = ["Delete the notebook, the batch and its corrections from this browser?", ...(folder ? ["The folder and its tables stay as they are."] : [])];
  if (!(await confirmed(lines, "Delete everything"))) return;
  [...all("scan"), ...all("tree").flatMap((tree) => tree.photos)].forEach(({ id }) => forgetFile(id));
  await removeAll();
  go("#identify");
}

const scrolled = new Map();
let shownAt;

function draw() {
  const [name, ...parts] = route();
  const tab = Object.keys(TABS).find((one) => Object.hasOwn(TABS[one], name));
  const view = NEED_SPECIES.includes(name) && speciesJob() ? () => progressOf(speciesJob(), "Loading the species…") : TABS[tab]?.[name] ?? welcomeView;
  // Typing a search, or stepping to another leaf, changes the address but is no new page.
  const at = name === "check" ? name : name === "search" ? "#species" : location.hash;
  if (at !== shownAt) scrolled.set(shownAt, scrollY);
  keepingFocus(at !== shownAt, () => render(html`
    <header>
      <a class="brand" href="#identify"><img src=${termDrawingAddress("simple")} alt="">leafkey</a>
      <nav aria-label="Views">
        ${Object.entries(TABS).map(([label, views]) => html`<a href="#${Object.keys(views)[0]}" aria-current=${label === (tab ?? "Identify") ? "page" : nothing}>${label}</a>`)}
      </nav>
    </header>
    <main>${notice("all")}${view(...parts)}</main>
    <footer class="quiet">${KEPT} <button class="term" @click=${clearAll}>Clear it</button></footer>`,
  document.body));
  revealNewAnswer();
  if (at === shownAt) return;
  shownAt = at;
  document.body.dataset.view = name;
  document.title = `${tab ?? "Identify"} · leafkey`;
  document.querySelector("dialog")?.close();
  scrollTo(0, scrolled.get(at) ?? 0);
}

function receive(event, files) {
  document.body.classList.remove("dragging");
  if (!files.length) return;
  event.preventDefault();
  if (openTree() && !openTree().example) addPhotos(openTree(), [...files]);
  else if (!(route()[0] in TABS.Measure)) startTrees([...files]);
  else if (folder) say("measure", `To add images, copy them into the folder ${folder}.`);
  else reporting("measure", addScans)([...files]);
}

// Ignore the second click of a double tap, which would land on whatever the first one drew.
let lastTap;
addEventListener("click", (event) => {
  if (!event.isTrusted || !event.detail || event.target.closest("[data-repeats], input, textarea, label, select")) return;
  const isSecond = lastTap && event.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS
    && Math.hypot(event.clientX - lastTap.clientX, event.clientY - lastTap.clientY) < DOUBLE_TAP_PX;
  lastTap = isSecond ? undefined : event;
  if (!isSecond) return;
  event.preventDefault();
  event.stopPropagation();
}, { capture: true });

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => receive(event, event.dataTransfer.files));
addEventListener("paste", (event) => receive(event, event.clipboardData.files));
addEventListener("hashchange", changed);
history.scrollRestoration = "manual";
if (folder && !location.hash) go("#measure", true);
jobQueue(() => [!(route()[0] in TABS.Measure) && speciesJob()].filter(Boolean));
onChange(draw);
changed();
