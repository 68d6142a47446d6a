import { species } from "./reference.js";

const wordsOf = (text) =>
  text.normalize("NFD").toLowerCase().replace(/[\p{M}'’‘`´]/gu, "").replaceAll("gray", "grey").split(/[^\p{L}\p{N}]+/u).filter((word) => word && word !== "x");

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
  entries ??= species.map(entryOf);
  const words = wordsOf(typed);
  const whole = words.join("");
  const wholes = [whole, whole.replace(/s$/, ""), whole.replace(/es$/, ""), whole.replace(/ies$/, "y")];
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
