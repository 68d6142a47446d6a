// What there is to look up. It does not change while the page is open.
import { referenceData } from "./backend.js";

export const [{ terms, flags: cautions }, examples] = await Promise.all(["glossary", "examples"].map((name) => referenceData(name)));

/** Empty until `speciesJob` is done. The list needs the model, which the workbench should not wait for. */
export const [species, speciesNamed] = [[], new Map()];

export const speciesJob = () => !species.length && {
  id: "species",
  run: (signal) => Promise.all(["species", "pictures"].map((name) => referenceData(name, signal))),
  done([entries, pictures]) {
    species.push(...entries.map((one) => ({ ...one, picture: pictures[one.species] })));
    species.forEach((one) => speciesNamed.set(one.species, one));
  },
};

export const termsOf = (group) => terms.filter((term) => term.group === group);

/** `{ name, rank, common_name, family }` for a Latin name. One that is not listed is kept as it is. */
export function taxonOf(name) {
  const listed = speciesNamed.get(name);
  if (listed) return { name, rank: "species", common_name: listed.common_name, family: listed.family };
  const relative = species.find(({ kinds }) => kinds[0] === name.split(" ")[0]);
  const isGenus = relative?.kinds[0] === name;
  return { name, rank: isGenus ? "genus" : relative && "species", common_name: isGenus ? relative.kinds[1] : undefined, family: relative?.family };
}
