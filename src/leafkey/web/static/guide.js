// The glossary and the species list, which the other views also draw on.
import { get } from "./api.js";
import { byId, capital, el, regions, show, spoken } from "./dom.js";
import { shape } from "./picture.js";

const [{ terms, flags }, species] = await Promise.all([get("/api/glossary"), get("/api/species")]);

export const speciesByName = new Map(species.map((one) => [one.species, one]));
export const flagMeanings = flags;

const PLAIN_WORDS = {
  teeth: "tooth", lobes: "lobe", leaflets: "leaflet", needles: "needle", tip: "apex", "heart-shaped": "cordate",
  "wedge-shaped": "cuneate", "straight across": "truncate", tapering: "attenuate", "drawn out": "acuminate",
  pointed: "acute", blunt: "obtuse", notched: "emarginate",
};
const byWord = new Map(terms.map((term) => [spoken(term.name), term]));
for (const [word, name] of Object.entries(PLAIN_WORDS)) byWord.set(word, byWord.get(name));
const anyTerm = new RegExp(`\\b(${[...byWord.keys()].sort((a, b) => b.length - a.length).join("|")})\\b`, "i");

const drawing = (term) => el("img", { src: `/api/glossary/${term.name}.svg`, alt: `Drawing: ${spoken(term.name)}`, loading: "lazy" });

function openEntry(term) {
  show("term-entry", drawing(term), el("h2", { id: "term-name" }, capital(spoken(term.name))), el("p", {}, term.definition));
  byId("term").showModal();
}

/** The text, with each botanical term as a button that opens its entry. */
export const withTerms = (text) =>
  text.split(anyTerm).map((part, i) =>
    i % 2 ? el("button", { class: "term", onclick: () => openEntry(byWord.get(part.toLowerCase())) }, part) : part);

export const origin = (one) =>
  [one.family, one.native.length > 0 && `native to ${regions(one.native)}`].filter(Boolean).join(" · ");

const tile = (picture, ...text) => el("li", { class: "card" }, picture, el("div", {}, text));

show("terms", [...new Set(terms.map((term) => term.group))].map((group) => [
  el("h2", {}, group),
  el("ul", { class: "tiles" }, terms.filter((term) => term.group === group).map((term) =>
    tile(drawing(term), el("h3", {}, capital(spoken(term.name))), el("p", { class: "quiet" }, term.definition)))),
]));

const tiles = species.map((one) => tile(
  one.outline.length > 0 ? shape(one.outline) : el("span"),
  el("h3", {}, capital(one.common_name) || one.species),
  one.common_name && el("p", {}, el("i", {}, one.species)),
  el("p", { class: "quiet" }, origin(one)),
  one.harm && el("p", { class: "caution" }, `Do not touch. ${one.harm}`),
  one.field_marks && el("p", { class: "quiet" }, one.field_marks),
));

const plain = (text) => text.toLowerCase().replaceAll("gray", "grey").replace(/[^\p{L}\p{N}]/gu, "");
const spellings = species.map((one) => [...one.names, one.family].map(plain));

function search() {
  const typed = byId("search").value;
  const [whole, words] = [plain(typed), typed.split(/\s+/).map(plain)];
  const isNamed = (names) => [whole, whole.replace(/s$/, "")].some((name) => name && names.includes(name));
  const mentions = (names) => words.every((word) => names.some((name) => name.includes(word)));
  const found = [...new Set([isNamed, mentions].flatMap((fits) => tiles.filter((_, i) => fits(spellings[i]))))];
  show("species-list", found);
  show("species-count", `${found.length} of ${tiles.length} species. A tree that is not listed cannot be named. Field marks are model-labelled.`);
}
byId("search").addEventListener("input", search);
search();
