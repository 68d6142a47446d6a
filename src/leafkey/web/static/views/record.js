// What a person records of a tree: their own name for it, a note, the date and the place.
import { noChange } from "../vendor/lit-html/lit-html.js";
import { sourceOf } from "../state/naming.js";
import { taxonOf } from "../state/reference.js";
import { searchNames } from "../state/search.js";
import { change, say, setTransient, transient } from "../state/store.js";
import { answerOf, dateOf, dayOf, giveName } from "../state/trees.js";
import { capital, dayInWords, html, keyed, live, notice, when } from "./parts.js";
import { placePicker } from "./place.js";

const EARLIEST_DAY = "1800-01-01";

export const taxonTitle = ({ name, rank, common_name: commonName }) =>
  rank === "genus" ? `A kind of ${commonName || name}` : capital(commonName || name);

function nameSearch(tree) {
  const typed = transient.typedName?.id === tree.id ? transient.typedName.text : "";
  const [found, asTyped] = [searchNames(typed), capital(typed.trim().replace(/\s+/g, " "))];
  const choose = (name) => (giveName(tree, taxonOf(name)), setTransient({ typedName: undefined }));
  return html`
    <label class="field">${tree.named ? "Search for another name" : "Know it? Search for its name"}
      <input type="search" autocomplete="off" maxlength="100" .value=${typed} @input=${({ target }) => setTransient({ typedName: { id: tree.id, text: target.value } })}>
    </label>
    <div class="options">
      ${found.map(taxonOf).map((taxon) => html`<button @click=${() => choose(taxon.name)}><span>${taxonTitle(taxon)} <i>${taxon.name}</i></span></button>`)}
      ${when(asTyped && !found.includes(asTyped), () => html`<button @click=${() => choose(asTyped)}>Keep “${asTyped}” as I typed it</button>`)}
    </div>`;
}

/**
 * A date passes through other dates, and through none, while it is typed. So the field is never written to while it has
 * the focus, and if it is left with no possible date the tree gets back the one that it had.
 */
function dateField(tree) {
  const day = dateOf(tree)?.slice(0, 10) ?? "";
  const isTyping = transient.dateBefore?.id === tree.id;
  const setDate = (date) => change("tree", tree.id, { date });

  function onBlur({ target }) {
    const isWrong = !target.validity.valid && isTyping;
    if (isWrong) {
      setDate(transient.dateBefore.date);
      target.value = "";
    }
    say("observation", isWrong && "The date was not changed. Give a whole date, no later than today.");
    setTransient({ dateBefore: undefined });
  }
  return html`
    <label class="field">Date
      <input type="date" data-focus="true" min=${EARLIEST_DAY} max=${dayOf(Date.now())} .value=${isTyping ? noChange : live(day)}
        @focus=${() => setTransient({ dateBefore: { id: tree.id, date: tree.date } })}
        @change=${({ target }) => target.validity.valid && setDate(target.value)} @blur=${onBlur}>
    </label>
    ${when(day, () => html`<p class="quiet">${dayInWords(day)}</p>`)}
    ${when(!day, () => html`
      <p class="quiet">No photo says when it was taken.</p>
      <button @click=${() => setDate(dayOf(tree.added))}>Use ${dayInWords(dayOf(tree.added))}, the day it was added</button>`)}
    ${notice("observation")}`;
}

export const recordCard = (tree) => keyed(tree.id, html`
  <div id="observation" class="card">
    <h2>In your <a href="#notebook">notebook</a></h2>
    <section>
      <p data-focus="true">${tree.named ? html`Your name for it: <b>${taxonTitle(tree.named)}</b> <i>${tree.named.name}</i>` : "You have not confirmed a name yet."}</p>
      ${when(tree.named, () => html`<button @click=${() => giveName(tree, undefined)}>Take back my name</button>`)}
      ${nameSearch(tree)}
    </section>
    <label class="field">Note
      <textarea rows="2" maxlength="5000" .value=${tree.note ?? ""} @input=${({ target }) => change("tree", tree.id, { note: target.value })}></textarea>
    </label>
    <section>${dateField(tree)}</section>
    <section>${placePicker(tree)}${notice("place")}</section>
    ${when(answerOf(tree), () => html`<p class="quiet">Answered on ${dayInWords(dayOf(sourceOf(tree).given))} by ${sourceOf(tree).by}.</p>`)}
  </div>`);
