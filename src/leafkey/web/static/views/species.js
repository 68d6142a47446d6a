import { jobQueue } from "../state/jobs.js";
import { species, speciesNamed } from "../state/reference.js";
import { json } from "../state/requests.js";
import { search } from "../state/search.js";
import { go, link, setTransient, transient, route } from "../state/store.js";
import { capital, continents, html, origin, progressOf, speciesDrawing, speciesLink, speciesTitle, spoken, when, withTerms } from "./parts.js";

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

const aboutJob = (name) => speciesNamed.has(name) && transient.about?.name !== name && {
  id: `about ${name}`,
  run: (signal) => json(`/api/species/about?name=${encodeURIComponent(name)}`, { signal }),
  done: (about) => setTransient({ about: { ...about, name } }),
};

jobQueue(() => [route()[0] === "species" && aboutJob(route()[1])].filter(Boolean));

const side = (one) => html`
  <div>
    <div class="frame">${one.has_drawing ? speciesDrawing(one) : html`<span class="quiet">No drawing</span>`}</div>
    <h3>${speciesLink(one)}</h3>
    ${hazard(one)}
    <p>${withTerms(one.field_marks)}</p>
  </div>`;

function details(one, { terms: [types, margins], measured, regions, look_alikes: lookAlikes }) {
  const either = (terms) => terms.map(spoken).join(" or ");
  const facts = [types.length && `${capital(either(types))} leaf`, margins.length && `Margin ${either(margins)}`, ...measured.map(capital)];
  const levels = Object.entries(LEVELS).reverse().map(([level, words]) => [words, Object.keys(regions).filter((name) => regions[name] === Number(level))]);
  return html`
    <div class="columns">
      <section class="card">
        <h2>The leaf</h2>
        <ul>${facts.filter(Boolean).map((fact) => html`<li>${withTerms(fact)}</li>`)}</ul>
        <p class="quiet">${one.leaves ? `The model learnt from ${one.leaves} images of it, and any numbers were measured on those.` : "The model has seen no image of it, and goes by its name and its relatives."}</p>
      </section>
      <section class="card">
        <h2>Range</h2>
        <p>${one.native.length ? `Native to ${continents(one.native)}.` : "No native range is listed."}</p>
        ${levels.map(([words, names]) => when(names.length, () => html`<p><b>${words}</b> ${names.join("; ")}.</p>`))}
        <p class="quiet">Wild or planted. Only Europe and North America are covered.</p>
      </section>
    </div>
    ${when(lookAlikes.length, () => html`<h2>Look-alikes</h2>`)}
    ${lookAlikes.map(({ species: other, difference }) => html`
      <section class="card look-alike">
        ${side(one)}${side(speciesNamed.get(other))}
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
        </div>
        ${when(one.has_drawing, () => html`<figure>${speciesDrawing(one)}<figcaption>Drawn from its measured leaves. The stalk, and the shape of teeth and leaflets, are schematic.</figcaption></figure>`)}
      </div>
      ${progressOf(aboutJob(name), "Looking it up…")}
      ${when(transient.about?.name === name, () => details(one, transient.about))}
      <p class="quiet">Names, field marks, terms, ranges and hazards are model-labelled, not taken from a flora. A plant with no warning may still harm, and nothing here says that one is safe to eat.</p>
    </article>`;
}
