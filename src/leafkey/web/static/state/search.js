import { species } from "./reference.js";

const wordsOf = (text) =>
  text.normalize("NFD").toLowerCase().replace(/[\p{M}'’‘`´]/gu, "").replaceAll("gray", "grey").split(/[^\p{L}\p{N}]+/u).filter((word) => word && word !== "x");

// "Oak tree" means an oak, but a tulip tree is not a tulip, so a search is tried with these words and then without.
const GENERAL_WORDS = /^(a|an|the|(tree|shrub|plant|leave)s?|bush(es)?|leaf)$/;
const MOST_NAMES = 5;

let entries;
const entryOf = (one) => ({
  one,
  names: one.names.filter((name) => !one.kinds.includes(name)).map(wordsOf),
  kinds: one.kinds.map(wordsOf),
  rest: [one.family, ...one.native].map(wordsOf),
});

/** Whether two words are the same but for one letter added, lost or wrong, or two swapped. */
function isSlip(a, b) {
  const at = [...a].findIndex((letter, i) => letter !== b[i]);
  if (at < 0) return b.length - a.length <= 1;
  const [x, y] = [a.slice(at), b.slice(at)];
  return x.slice(1) === y.slice(1) || x.slice(1) === y || x === y.slice(1) || x[1] + x[0] + x.slice(2) === y;
}

/** The best fits first, and among equals the commonest trees. */
export function search(typed) {
  const words = wordsOf(typed);
  const particular = words.filter((word) => !GENERAL_WORDS.test(word));
  if (!particular.length || particular.length === words.length) return matches(words);
  const wholes = wholesOf(words);
  const named = matches(words).filter((one) => one.names.some((name) => wholes.some((whole) => wordsOf(name).join("").endsWith(whole))));
  return [...new Set([...named, ...matches(particular)])];
}

/** A few Latin names to choose among. Where the words mean a whole genus, that comes first. */
export function searchNames(typed) {
  const words = wordsOf(typed);
  const found = words.length ? search(typed).slice(0, MOST_NAMES) : [];
  const wholes = [words, words.filter((word) => !GENERAL_WORDS.test(word))].flatMap(wholesOf);
  const ofGenus = found.find(({ kinds }) => kinds.some((kind) => wholes.includes(wordsOf(kind).join(""))));
  return [...new Set([...(ofGenus ? [ofGenus.kinds[0]] : []), ...found.map((one) => one.species)])];
}

/** The words run together, and what that may be the plural of. */
function wholesOf(words) {
  const whole = words.join("");
  return [whole, whole.replace(/s$/, ""), whole.replace(/es$/, ""), whole.replace(/ies$/, "y")];
}

function matches(words) {
  entries ??= species.map(entryOf);
  const [whole, wholes] = [words.join(""), wholesOf(words)];
  const isWhole = (name) => wholes.includes(name.join(""));
  const begins = (name) => words.every((word) => name.some((own) => own.startsWith(word)));
  const tests = [
    ({ kinds, names }) => kinds.some(isWhole) && names.some(isWhole),
    ({ kinds }) => kinds.some(isWhole),
    ({ names }) => names.some(isWhole),
    ({ names, kinds }) => [...names, ...kinds].some((name) => wholes.includes(name.at(-1))),
    ({ names, kinds }) => [...names, ...kinds].some(begins),
    ({ names, kinds, rest }) => begins([...names, ...kinds, ...rest].flat()),
    ({ names }) => names.some((name) => name.join("").includes(whole)),
  ];
  const isNear = ({ names, kinds }) =>
    [...names, ...kinds].some((name) => words.every((word) => name.some((own) => own === word || (word.length > 3 && isSlip(word, own)))));
  const byCommonness = entries.toSorted((a, b) => b.one.commonness - a.one.commonness);
  const found = new Set(tests.flatMap((test) => byCommonness.filter(test)));
  return [...(found.size ? found : byCommonness.filter(isNear))].map(({ one }) => one);
}
