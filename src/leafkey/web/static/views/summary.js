// The summary by group, the choices that shape it, and its charts.
import { choices, choose, groupColumns } from "../state/study.js";
import { html, live, number, spoken, when } from "./parts.js";
import { columnTitle } from "./study-parts.js";

export const tick = (label, isOn, set, isDisabled = false) => html`
  <label class="tick"><input type="checkbox" .checked=${live(isOn)} ?disabled=${isDisabled} @change=${({ target }) => set(target.checked)}> ${label}</label>`;

/** `name` is that of a list among the choices. */
function tickList(name, options) {
  const chosen = choices()[name];
  const set = (option) => (isOn) => choose({ [name]: isOn ? [...chosen, option] : chosen.filter((one) => one !== option) });
  return html`<div class="ticks-list">${options.map((option) => tick(columnTitle(option), chosen.includes(option), set(option)))}</div>`;
}

/** `terms` holds the column of each term's share, if the trait is a term. */
function traitCell(row, trait, terms) {
  if (!row[`${trait}_n`]) return "–";
  const count = html`<span class="quiet">(${row[`${trait}_n`]})</span>`;
  if (!terms) return html`${number(row[`${trait}_mean`])}${when(row[`${trait}_se`] !== null, () => ` ± ${number(row[`${trait}_se`])}`)} ${count}`;
  const shares = Object.entries(terms).filter(([, column]) => row[column]).map(([term, column]) => `${spoken(term)} ${Math.round(100 * row[column])}%`);
  return html`${shares.join(", ")} ${count}`;
}

function summaryTable({ by, traits, terms, rows }) {
  const groupName = (row) => [...by.map((column) => row[column] || "(none)"), ...(row.part === "leaflet" ? ["leaflets"] : [])].join(", ") || "All leaves";
  return html`
    <div class="scroll">
      <table id="summary-table">
        <tr><th>Group</th><th>Leaves</th><th>Flagged</th><th>Failed</th>${traits.map((trait) => html`<th>${columnTitle(trait)}</th>`)}</tr>
        ${rows.map((row) => html`
          <tr>
            <th scope="row">${groupName(row)}</th><td>${row.count}</td><td>${row.flagged}</td><td>${row.failed}</td>
            ${traits.map((trait) => html`<td>${traitCell(row, trait, terms[trait])}</td>`)}
          </tr>`)}
      </table>
    </div>`;
}

const drawn = new WeakMap();

/** They come as the markup of the command's report, whose template has escaped all the text in it. */
function charts(study) {
  if (!drawn.has(study)) drawn.set(study, Object.assign(document.createElement("div"), { id: "charts", innerHTML: study.charts }));
  return drawn.get(study);
}

export function summary(study) {
  const chosen = choices();
  return html`
    <section id="summary">
      <h2>Summary</h2>
      <fieldset><legend>Compare the groups of</legend>${tickList("by", groupColumns())}</fieldset>
      <fieldset><legend>Average first within each, since leaves of one tree are not independent</legend>${tickList("unit", groupColumns())}</fieldset>
      ${tick("Leave out flagged leaves", chosen.skip_flagged, (isOn) => choose({ skip_flagged: isOn }))}
      <details>
        <summary>Traits: ${chosen.traits.length || "the main ones here, and all in the download"}</summary>
        ${tickList("traits", study.all_traits)}
      </details>
      ${summaryTable(study.summary)}
      <p class="quiet">Mean ± standard error, and the number of ${chosen.unit.length ? `means by ${chosen.unit.join(" and ")}` : "leaves or weighed samples"}.</p>
      ${charts(study)}
    </section>`;
}
