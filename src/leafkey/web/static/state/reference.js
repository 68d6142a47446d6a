// What there is to look up. It does not change while the page is open.
import { json } from "./requests.js";

export const [{ terms, flags: cautions }, towns, examples] = await Promise.all(
  ["glossary", "towns", "examples"].map((name) => json(`/api/${name}`)),
);

/** Empty until `speciesJob` is done. The list needs the model, which the workbench should not wait for. */
export const [species, speciesNamed] = [[], new Map()];

export const speciesJob = () => !species.length && {
  id: "species",
  run: (signal) => json("/api/species", { signal }),
  done: (entries) => entries.forEach((one) => (species.push(one), speciesNamed.set(one.species, one))),
};

export const termsOf = (group) => terms.filter((term) => term.group === group);
