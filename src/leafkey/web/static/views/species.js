import { species, speciesNamed } from "../state/reference.js";
import { search } from "../state/search.js";
import { go, link, setTransient, transient } from "../state/store.js";
import { capital, continents, counted, html, origin, speciesDrawing, speciesLink, speciesTitle, spoken, UNCHECKED, when, withTerms } from "./parts.js";

const AT_ONCE = 48;
const LEVELS = { 3: "Common in", 2: "Frequent in", 1: "Occasional in" };

const hazard = (one) => when(one.harm, () => html`<p class="warning">Do not touch. ${one.harm}</p>`);

const tile = (one) => html`
  <li class="card">
    ${speciesDrawing(one)}
    <div><h3>${speciesLink(one)}</h3><p><i>${one.species}</i></p><p class="quiet">${origin(one)}</p>${hazard(one)}</div>
  </li>`;

export function searchView(typed = "") {
  const found = search(typed);
  const shown = transient.listed?.typed === typed ? transient.listed.count : AT_ONCE;
  return html`
    <h1>Species</h1>
    <label class="field">Search by name, family or continent
      <input id="search" type="search" .value=${typed} autocomplete="off" @input=${({ target }) => go(link("search", target.value), true)}>
    </label>
    <p class="quiet" role="status">${found.length} of ${species.length} species. A tree that is not listed cannot be named.</p>
    <ul id="species-list" class="tiles">${found.slice(0, shown).map(tile)}</ul>
    ${when(found.length > shown, () => html`<div class="row"><button @click=${() => setTransient({ listed: { typed, count: shown + 2 * AT_ONCE } })}>Show more</button></div>`)}`;
}

const side = (one, marks) => html`
  <div>
    <div class="frame">${one.picture ? speciesDrawing(one) : html`<span class="quiet">No picture</span>`}</div>
    <h3>${speciesLink(one)}</h3>
    ${hazard(one)}
    <p>${withTerms(marks ?? one.field_marks)}</p>
  </div>`;

/** Only links: nothing is loaded from either site until one is followed. */
function photoLinks({ species: name }) {
  const query = encodeURIComponent(name.replace(" x ", " × "));
  const outside = (address, label) => html`<a href=${address} target="_blank" rel="noreferrer">${label}</a>`;
  return html`<p>See photos on ${outside(`https://en.wikipedia.org/wiki/Special:Search?search=${query}`, "Wikipedia")}
    or ${outside(`https://www.gbif.org/species/search?q=${query}`, "GBIF")}.</p>`;
}

function details(one) {
  const { leaf_types: types, margins, measured, regions, look_alikes: lookAlikes } = one;
  const either = (terms) => terms.map(spoken).join(" or ");
  const facts = [types.length && `${capital(either(types))} leaf`, margins.length && `Margin ${either(margins)}`, ...measured.map(capital)];
  const levels = Object.entries(LEVELS).reverse().map(([level, words]) => [words, Object.keys(regions).filter((name) => regions[name] === Number(level))]);
  return html`
    <div class="columns">
      <section class="card">
        <h2>The leaf</h2>
        <ul>${facts.filter(Boolean).map((fact) => html`<li>${withTerms(fact)}</li>`)}</ul>
        <p class="quiet">${one.leaves ? `leafkey learnt it from ${counted(one.leaves, "photo")}.` : "leafkey has seen no photo of it, and goes by its name and its relatives."}</p>
      </section>
      <section class="card">
        <h2>Range</h2>
        <p>${one.native.length ? `Native to ${continents(one.native)}.` : "No native range is listed."}</p>
        ${levels.map(([words, names]) => when(names.length, () => html`<p><b>${words}</b> ${names.join("; ")}.</p>`))}
        <p class="quiet">Wild or planted. Only Europe and North America are covered.</p>
      </section>
    </div>
    ${when(lookAlikes.length, () => html`<h2>Look-alikes, and how to tell them apart</h2>`)}
    ${lookAlikes.map(({ species: other, marks = [], difference }) => html`
      <section class="card look-alike">
        ${side(one, marks[0])}${side(speciesNamed.get(other), marks[1])}
        ${when(difference, () => html`<p class="wide">${withTerms(difference)}</p>`)}
      </section>`)}`;
}

export function speciesView(name) {
  const one = speciesNamed.get(name);
  if (!one) return searchView(name);
  const others = one.names.filter((other) => ![one.species, one.common_name, ...one.kinds].includes(other));
  return html`
    <article id="species">
      <div class="portrait">
        <div>
          <h1>${speciesTitle(one)}</h1>
          <p><i>${one.species}</i>${one.family && ` · ${one.family}`}</p>
          ${when(others.length, () => html`<p class="quiet">Also called ${others.join(", ")}.</p>`)}
          ${hazard(one)}
          <p class="sentence">${withTerms(one.field_marks)}</p>
          ${photoLinks(one)}
        </div>
        ${when(one.picture, ({ caption }) => html`<figure>${speciesDrawing(one)}<figcaption>${caption}</figcaption></figure>`)}
      </div>
      ${details(one)}
      <p class="quiet">${UNCHECKED} A plant with no warning may still harm, and nothing here says that one is safe to eat.</p>
    </article>`;
}
