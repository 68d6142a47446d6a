// The frame around the views: tabs, routing, and files that are dropped or pasted.
import { render } from "./vendor/lit-html/lit-html.js";
import { forgetFile, termDrawingAddress } from "./state/backend.js";
import { jobQueue } from "./state/jobs.js";
import { speciesJob } from "./state/reference.js";
import { all, changed, go, onChange, removeAll, route } from "./state/store.js";
import { addPhotos, openTree } from "./state/trees.js";
import { keepingFocus } from "./views/focus.js";
import { glossaryView } from "./views/glossary.js";
import { notebookView } from "./views/notebook.js";
import { confirmed, html, notice, nothing, progressOf } from "./views/parts.js";
import { practiceView } from "./views/practice.js";
import { searchView, speciesView } from "./views/species.js";
import { revealNewAnswer, treeView } from "./views/tree.js";
import { startTrees, welcomeView } from "./views/welcome.js";

// Each tab, and the views that lie under it.
export const GUIDE_TABS = {
  Identify: { identify: welcomeView, tree: treeView },
  Notebook: { notebook: notebookView },
  Species: { species: speciesView, search: searchView },
  Glossary: { glossary: glossaryView },
  Practice: { practice: practiceView },
};
const NEED_SPECIES = ["tree", "notebook", "species", "search", "practice"];
const [DOUBLE_TAP_MS, DOUBLE_TAP_PX] = [400, 16];

let page;

const isMeasuring = () => Object.hasOwn(page.tabs.Measure ?? {}, route()[0]);

async function clearAll() {
  if (!(await confirmed(page.clearing, "Delete everything"))) return;
  [...all("scan"), ...all("removed"), ...all("tree").flatMap((tree) => tree.photos)].forEach(({ id }) => forgetFile(id));
  await removeAll();
  go("#identify");
}

const scrolled = new Map();
let shownAt;

function draw() {
  const [name, ...parts] = route();
  const tab = Object.keys(page.tabs).find((one) => Object.hasOwn(page.tabs[one], name));
  const view = NEED_SPECIES.includes(name) && speciesJob() ? () => progressOf(speciesJob(), "Loading the species…") : page.tabs[tab]?.[name] ?? welcomeView;
  // Typing a search, or stepping to another leaf, changes the address but is no new page.
  const at = name === "check" ? name : name === "search" ? "#species" : location.hash;
  if (at !== shownAt) scrolled.set(shownAt, scrollY);
  keepingFocus(at !== shownAt, () => render(html`
    <header>
      <a class="brand" href="#identify"><img src=${termDrawingAddress("simple")} alt="">leafkey</a>
      <nav aria-label="Views">
        ${Object.entries(page.tabs).map(([label, views]) => html`<a href="#${Object.keys(views)[0]}" aria-current=${label === (tab ?? "Identify") ? "page" : nothing}>${label}</a>`)}
      </nav>
    </header>
    <main>${notice("all")}${view(...parts)}</main>
    <footer class="quiet">${page.footer} <button class="term" @click=${clearAll}>Clear it</button></footer>`,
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
  else if (isMeasuring()) page.receiveScans([...files]);
  else startTrees([...files]);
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

/**
 * `tabs` are those of the guide and any `Measure` tab, which is given dropped files by `receiveScans`. `footer` says
 * where work is kept, and `clearing` is the question before it is deleted.
 */
export function startPage({ tabs, footer, clearing, receiveScans }) {
  page = { tabs, footer, clearing, receiveScans };
  jobQueue(() => [!isMeasuring() && speciesJob()].filter(Boolean));
  onChange(draw);
  changed();
}
