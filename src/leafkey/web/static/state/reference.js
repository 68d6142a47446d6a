// What there is to look up. It does not change while the page is open.
import { json } from "./requests.js";

export const [{ terms, flags: cautions }, species, towns, examples] = await Promise.all(
  ["glossary", "species", "towns", "examples"].map((name) => json(`/api/${name}`)),
);

export const speciesNamed = new Map(species.map((one) => [one.species, one]));

export const termsOf = (group) => terms.filter((term) => term.group === group);
