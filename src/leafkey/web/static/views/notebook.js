import { confirmedTrees, restoreBackup, saveBackup, saveTrainingFolders } from "../state/backup.js";
import { groupBy } from "../state/groups.js";
import { failureOf } from "../state/jobs.js";
import { namingJobs } from "../state/naming.js";
import { exportObservations } from "../state/observations.js";
import { change, link, say, set, setting, setTransient, transient } from "../state/store.js";
import * as trees from "../state/trees.js";
import { addressOf, chooser, confirmed, counted, dayInWords, html, live, notice, reporting, waiting, when } from "./parts.js";
import { placeInWords } from "./place.js";
import { taxonTitle } from "./record.js";
import { hazardOf, headline } from "./tree.js";

const POSITIONS = { none: "No positions", rounded: "Rounded, to about 10 km", exact: "As exact as they are known" };

const isBeingNamed = (tree) => namingJobs(tree).some((job) => !failureOf(job));
const isExportable = (tree) => Boolean(tree.named || trees.answerOf(tree)) && !isBeingNamed(tree);
const isChosen = (tree) => isExportable(tree) && !transient.leftOut?.includes(tree.id);

function setChosen(some, chosen) {
  const others = (transient.leftOut ?? []).filter((id) => !some.some((tree) => tree.id === id));
  setTransient({ leftOut: chosen ? others : [...others, ...some.map((tree) => tree.id)] });
}

const tick = (some, label, shown) => html`
  <label class="tick">
    <input type="checkbox" aria-label=${label} ?disabled=${!some.some(isExportable)}
      .checked=${live(some.some(isChosen))} .indeterminate=${live(some.some(isChosen) && !some.filter(isExportable).every(isChosen))}
      @change=${({ target }) => setChosen(some, target.checked)}>${shown}
  </label>`;

function entry(tree) {
  const [answer, picture] = [trees.answerOf(tree), tree.photos.map(trees.pictureOf).find(Boolean)];
  const title = tree.named ? taxonTitle(tree.named) : answer ? headline(answer) : isBeingNamed(tree) ? "Being named…" : "Not named";
  const remove = async () => (await confirmed(`Delete “${title}” and its photos from this browser?`, "Delete")) && trees.removeTree(tree);
  const own = answer && (answer.name === tree.named?.name ? "leafkey agrees" : `leafkey said: ${headline(answer)}`);
  return html`
    <li class="card">
      ${when(picture, () => html`<img class="snapshot" src=${addressOf(picture)} alt="" loading="lazy">`)}
      <div>
        <h3><a href=${link("tree", tree.id)}>${title}</a></h3>
        ${when(hazardOf(tree), (warning) => html`<p class="warning">⚠ ${warning}</p>`)}
        <p><i>${tree.named?.name ?? answer?.name}</i></p>
        <p class="quiet">${tree.named ? ["✓ Named by you", own].filter(Boolean).join(" · ") : "Not confirmed"}</p>
        ${when(tree.note, () => html`<p class="note">${tree.note}</p>`)}
        <p class="quiet">${placeInWords(trees.recordedPlace(tree))} · ${counted(tree.photos.length, "photo")}</p>
        <div class="row">${tick([tree], `Export ${title}`, "Export")}<button @click=${remove}>Delete</button></div>
      </div>
    </li>`;
}

/** Trees with no date are grouped apart, by the day on which they were added. */
function days(kept) {
  const groups = groupBy(kept, (tree) => trees.dateOf(tree)?.slice(0, 10) ?? `${trees.dayOf(tree.added)} added`);
  return [...groups].sort(([a], [b]) => b.localeCompare(a)).map(([key, some]) => {
    const [day, isUndated] = key.split(" ");
    const title = isUndated ? `No date, added ${dayInWords(day)}` : dayInWords(day);
    return html`
      <section>
        <div class="day"><h2>${title}</h2>${tick(some, `Export all of ${title}`, "All")}</div>
        ${when(isUndated, () => html`<button @click=${() => some.forEach((tree) => change("tree", tree.id, { date: day }))}>Use the day they were added</button>`)}
        <ul class="tiles">${some.map(entry)}</ul>
      </section>`;
  });
}

function exportCard(kept) {
  const [chosen, positions] = [kept.filter(isChosen).reverse(), transient.positions ?? "none"];
  const toTrain = confirmedTrees().filter(isChosen);
  return html`
    <section id="export" class="card">
      <h2>Export the ticked trees</h2>
      <label class="field">Your name, as the observer
        <input autocomplete="name" maxlength="100" .value=${setting("observer") ?? ""} @input=${({ target }) => set("observer", target.value)}>
      </label>
      <fieldset>
        <legend>Positions</legend>
        ${Object.entries(POSITIONS).map(([name, label]) => html`
          <label class="tick"><input type="radio" name="positions" .checked=${positions === name} @change=${() => setTransient({ positions: name })}> ${label}</label>`)}
      </fieldset>
      <button class="primary" ?disabled=${!chosen.length} @click=${() => exportObservations(chosen, positions)}>Export ${counted(chosen.length, "observation")}</button>
      <p class="quiet">A spreadsheet with one row for each tree, in the Darwin Core form that recording schemes take.</p>
      ${when(toTrain.length, () => html`
        <button @click=${working("Saving the photos…", () => saveTrainingFolders(toTrain))}>Save confirmed photos as folders</button>
        <p class="quiet">One folder for each species that you named, to teach leafkey with <code>leafkey train --extend</code>. The photos are the originals, with any position in them.</p>`)}
    </section>`;
}

/** A handler for slow work. A press while other work is under way does nothing. */
const working = (text, work) => reporting("backup", async (...given) => {
  if (transient.working) return;
  setTransient({ working: text });
  await work(...given).finally(() => setTransient({ working: undefined }));
});

async function restore([file]) {
  const mayReplace = (count) => confirmed(
    `${counted(count, "tree")} in the backup ${count === 1 ? "is" : "are"} here already, with other names, notes, dates, places or photos. Replace what is here?`, "Replace");
  const { restored, kept } = await restoreBackup(file, mayReplace);
  say("backup", `Restored ${counted(restored, "tree")}.${kept ? ` Left ${counted(kept, "tree")} that the notebook already had.` : ""}`);
}

const backupCard = (kept) => html`
  <section id="backup" class="card">
    <h2>Backup</h2>
    <p class="quiet">
      ${transient.isPersistent ? "This browser has agreed to keep the notebook until you clear its data." : "A browser may delete the notebook, as when it is short of space or you stay away."}
      A backup holds every tree with its photos and positions, and restores in any browser.
      ${when(setting("backedUp"), (time) => `You last saved one on ${dayInWords(trees.dayOf(time))}.`)}
    </p>
    <div class="row">
      ${when(kept.length, () => html`<button @click=${working("Saving the backup…", saveBackup)}>Save a backup</button>`)}
      ${chooser({ id: "restore", label: "Restore a backup", accept: ".zip,application/zip", multiple: false }, working("Restoring…", restore))}
    </div>
    ${when(transient.working, waiting)}
    ${notice("backup")}
  </section>`;

export function notebookView() {
  const kept = trees.notebook();
  const toFoot = () => document.querySelector("#export input").focus();
  return html`
    <div class="day"><h1>Notebook</h1>${when(kept.length, () => html`<button @click=${toFoot}>Export or back up</button>`)}</div>
    ${notice("notebook")}
    ${kept.length ? html`<div id="notebook">${days(kept)}</div>`
    : html`<p class="lead">Each tree that you photograph is kept here, in this browser. <a href="#identify">Name your first</a>.</p>`}
    <div class="columns">${when(kept.length, () => exportCard(kept))}${backupCard(kept)}</div>`;
}
