// Pieces that several views use. Templates never take text as markup.
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { REFUSED, termDrawingAddress } from "../state/backend.js";
import { failureOf, tryAgain } from "../state/jobs.js";
import { cautions, speciesNamed, terms } from "../state/reference.js";
import { link, said, say } from "../state/store.js";

export { html, nothing };
export { keyed } from "../vendor/lit-html/directives/keyed.js";
export { live } from "../vendor/lit-html/directives/live.js";

export const when = (condition, view) => (condition ? view(condition) : nothing);
export const spoken = (name) => name.replaceAll("_", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

/** `day` is YYYY-MM-DD. The month is spelt out, so that it cannot be taken for the day. */
export const dayInWords = (day) => new Date(`${day}T12:00`).toLocaleDateString(undefined, { day: "numeric", month: "long", year: "numeric" });

const digits = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 4 });
export const number = (value) => (value === null || value === undefined ? "–" : digits.format(value));

const addresses = new WeakMap();
const unused = new FinalizationRegistry((address) => URL.revokeObjectURL(address));

export function addressOf(blob) {
  if (!addresses.has(blob)) unused.register(blob, addresses.set(blob, URL.createObjectURL(blob)).get(blob));
  return addresses.get(blob);
}

export const notice = (view) => when(said(view), ({ text, action }) => html`
  <div class="notice" role="alert">
    <p>${text}</p>
    ${when(action, () => html`<button @click=${() => (say(view, null), action.act())}>${action.label}</button>`)}
    <button @click=${() => say(view, null)}>Close</button>
  </div>`);

/** A handler whose failure is told in a view. */
export const reporting = (view, act) => (...given) => act(...given).catch((error) => say(view, error.message));

export const waiting = (text) => html`<p class="waiting" role="status">${text}</p>`;

/** That a job is under way, or why it failed. */
export const progressOf = (job, text) => when(job, () => {
  const failure = failureOf(job);
  return !failure ? waiting(text) : html`
    <div class="failure" role="alert">
      <p>${failure.message}</p>
      ${when(failure.status !== REFUSED, () => html`<button @click=${tryAgain}>Try again</button>`)}
    </div>`;
});

export const IMAGES = "image/*,.heic,.heif,.avif,.tif,.tiff";

/** A button that opens the file chooser. */
export function chooser({ id, label, accept = IMAGES, primary = false, multiple = true, folder = false, capture = nothing }, take) {
  function onChange({ target }) {
    const files = [...target.files];
    target.value = "";
    if (files.length) take(files);
  }
  return html`
    <button class=${primary ? "primary" : ""} @click=${({ currentTarget }) => currentTarget.nextElementSibling.click()}>${label}</button>
    <input id=${id} type="file" accept=${accept} ?multiple=${multiple} ?webkitdirectory=${folder} capture=${capture} hidden @change=${onChange}>`;
}

/** On a phone, a button that goes straight to the camera, which some phones leave out of their chooser. */
export const camera = (label, take) =>
  when(matchMedia("(pointer: coarse)").matches, () => chooser({ id: "camera", label, accept: "image/*", multiple: false, capture: "environment" }, take));

/** Gives the value of the button that closed it. */
export function showDialog(content, buttons) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  render(html`${content}<form method="dialog" class="row">${buttons}</form>`, dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => (dialog.remove(), resolve(dialog.returnValue))));
}

export const confirmed = async (lines, label) =>
  "yes" === (await showDialog([lines].flat().map((line) => html`<p>${line}</p>`), html`<button>Cancel</button><button class="primary" value="yes">${label}</button>`));

export const termDrawing = (term, label = `Drawing: ${spoken(term.name)}`) =>
  html`<img class="drawing" src=${termDrawingAddress(term.name)} alt=${label} loading="lazy">`;

export const termExample = ({ example: { species, common_name: name } }) =>
  html`<p class="quiet">Example: ${speciesNamed.has(species) ? html`<a href=${link("species", species)}>${name}</a>` : name}.</p>`;

const PLAIN_WORDS = {
  teeth: "tooth", lobes: "lobe", leaflets: "leaflet", needles: "needle", tip: "apex", "heart-shaped": "cordate",
  "wedge-shaped": "cuneate", "straight across": "truncate", tapering: "attenuate", "drawn out": "acuminate",
  pointed: "acute", blunt: "obtuse", notched: "emarginate", "fan-shaped": "fan shaped", "bristle-tipped": "bristle tipped",
};
const byWord = new Map(terms.map((term) => [spoken(term.name), term]));
for (const [word, name] of Object.entries(PLAIN_WORDS)) byWord.set(word, byWord.get(name));
const anyTerm = new RegExp(`\\b(${[...byWord.keys()].sort((a, b) => b.length - a.length).join("|")})\\b`, "i");

const showTerm = (term) =>
  showDialog(html`${termDrawing(term)}<h2>${capital(spoken(term.name))}</h2><p>${term.definition}</p>${termExample(term)}`, html`<button class="primary">Close</button>`);

/** The text, with each botanical term as a button that opens its entry. */
export const withTerms = (text) =>
  text.split(anyTerm).map((part, i) => (i % 2 ? html`<button class="term" @click=${() => showTerm(byWord.get(part.toLowerCase()))}>${part}</button>` : part));

export const cautionList = (flags) => when(flags.length, () => html`<ul class="cautions">${flags.map((flag) => html`<li>${cautions[flag]}</li>`)}</ul>`);

export const speciesTitle = (one) => capital(one.common_name) || one.species;
export const speciesLink = (one) => html`<a href=${link("species", one.species)}>${speciesTitle(one)}</a>`;

export const speciesDrawing = (one, label = `The leaf of ${one.common_name || one.species}`) => when(one.picture, ({ width, height, blades, stalks }) => html`
  <svg class="drawing" viewBox="0 0 ${width} ${height}" role="img" aria-label=${label}><path class="stalks" d=${stalks} /><path class="blades" d=${blades} /></svg>`);

export const UNCHECKED = "These notes were written by an AI, and no botanist has checked them.";

export const continents = (names) => names.map((name) => spoken(name).replace(/\b\w/g, (c) => c.toUpperCase())).join(", ");

export const origin = (one) => [one.family, one.native.length > 0 && `native to ${continents(one.native)}`].filter(Boolean).join(" · ");
