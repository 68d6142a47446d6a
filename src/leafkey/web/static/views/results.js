// The study's results: its leaves, their summary, and the files to take away.
import { ask } from "../state/requests.js";
import { saveCsv, saveFile } from "../state/saving.js";
import * as batch from "../state/scans.js";
import { route, say, setTransient, transient } from "../state/store.js";
import { choices, choose, isMeasuring, makeReport, measureAgain, reportAddress, studyFile, studyJob } from "../state/study.js";
import { leafTable } from "./leaf-table.js";
import { counted, html, progressOf, when } from "./parts.js";
import { isReadyToDownload, studyHeading } from "./study-parts.js";
import { summary, tick } from "./summary.js";

const MOST_HARMONICS = 100;
const WARNINGS_SHOWN = 8;
// Programs read the last two, and some would take a byte order mark for part of the first name.
const FILES = { traits: ["traits.csv", saveCsv], summary: ["summary.csv", saveCsv], "shape-scores": ["shape-scores.csv", saveCsv], dilp: ["dilp.csv", saveFile], tps: ["outlines.tps", saveFile] };

const whenReady = (act) => () => isReadyToDownload().then((isReady) => isReady && act()).catch((error) => say(route()[0], error.message));

export const download = (kind) => whenReady(async () => {
  const [name, save] = FILES[kind];
  save(await studyFile(kind), name);
});

const warningList = (warnings) => when(warnings.length, () => html`
  <ul class="cautions">
    ${warnings.slice(0, WARNINGS_SHOWN).map((text) => html`<li>${text}</li>`)}
  </ul>
  ${when(warnings.length > WARNINGS_SHOWN, () => html`
    <details>
      <summary>${warnings.length - WARNINGS_SHOWN} more</summary>
      <ul class="cautions">${warnings.slice(WARNINGS_SHOWN).map((text) => html`<li>${text}</li>`)}</ul>
    </details>`)}`);

function reportButtons(isIncomplete) {
  const [address, { drawn, count }] = [reportAddress(), transient.report ?? {}];
  if (count) return html`<span role="status"><progress max=${count} value=${drawn}></progress> Drawing the report: ${drawn} of ${count} files</span>`;
  if (!address) return html`<button ?disabled=${isIncomplete} @click=${whenReady(makeReport)}>Make the report</button>`;
  const saveReport = () => ask(address).then(async (reply) => saveFile(await reply.blob(), "report.html"), (error) => {
    setTransient({ report: undefined });
    say("results", error.message);
  });
  return html`<a class="button" href=${address} target="_blank">Open the report</a><button @click=${saveReport}>Download the report</button>`;
}

const dilpPreview = ({ header, rows, count, warnings }) => html`
  <p class="quiet">${counted(count, "row")} for the R package dilp${rows.length < count ? `, of which the first ${rows.length} are shown` : ""}.
    Site and morphotype come from your columns of those names, or else from the folders.</p>
  <div class="scroll preview-table">
    <table><tr>${header.map((name) => html`<th>${name}</th>`)}</tr>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table>
  </div>
  ${warningList(warnings)}`;

function downloads(study) {
  const [chosen, isIncomplete] = [choices(), study.incomplete.length > 0];
  const button = (kind, label, isDisabled = isIncomplete) => html`<button ?disabled=${isDisabled} @click=${download(kind)}>${label}</button>`;
  const setFourier = ({ target }) => target.reportValidity() && choose({ fourier: target.valueAsNumber || null });
  return html`
    <section id="downloads" class="card">
      <h2>Download</h2>
      ${when(isIncomplete, () => html`
        <div class="notice">
          <p>${counted(study.incomplete.length, "file was", "files were")} measured without the outlines or leaflets that shapes, dilp and the report need.</p>
          <button @click=${measureAgain}>Measure again</button>
        </div>`)}
      <div class="row small">
        ${button("traits", "Table of leaves", false)}${button("summary", "Summary", false)}${button("shape-scores", "Shape scores")}
        ${button("tps", "Outlines (TPS)")}${button("dilp", "dilp table")}${reportButtons(isIncomplete)}
      </div>
      <div class="row">
        ${tick("A row for each leaflet too", chosen.leaflets, (leaflets) => choose({ leaflets }), isIncomplete && !chosen.leaflets)}
        ${tick("Show the dilp table", Boolean(transient.showsDilp), (showsDilp) => setTransient({ showsDilp }), isIncomplete && !transient.showsDilp)}
        <label class="field">Fourier harmonics in the table of leaves
          <input type="number" min="0" max=${MOST_HARMONICS} placeholder="None" .value=${chosen.fourier ?? ""} ?disabled=${isIncomplete && !chosen.fourier} @change=${setFourier}>
        </label>
      </div>
      ${when(study.dilp, dilpPreview)}
    </section>`;
}

function withStudy(view) {
  const { study } = transient;
  if (!batch.scans().length) return html`${studyHeading()}<p><a href="#measure">Add images</a> to get results.</p>`;
  return html`
    ${studyHeading()}
    <div id="working">${when(!isMeasuring(), () => progressOf(studyJob(), "Working out the results…"))}</div>
    ${when(study, () => html`
      <div id="results" aria-busy=${Boolean(studyJob())}>
        ${warningList(study.warnings)}${view(study)}
      </div>`)}`;
}

export const leavesView = () => withStudy(leafTable);
export const resultsView = () => withStudy((study) => [downloads(study), summary(study)]);
