// A round of practice: questions on a leaf's margin, its shape or its tree, each with exactly one right option.
import { outlineOf } from "./naming.js";
import { species, speciesNamed, termsOf } from "./reference.js";
import { setTransient, transient } from "./store.js";
import { answerOf, notebook, pictureOf } from "./trees.js";

const [QUESTIONS, OPTIONS, MOST_OWN, COMMON_TREES] = [6, 4, 2, 150];
const GROUPS = { margin: "Margin", shape: "Blade shape" };
// Terms that shade into one another are never offered together, since either might fairly be chosen.
const NEIGHBOURS = [
  ["serrate", "denticulate", "doubly_serrate"], ["dentate", "denticulate"], ["dentate", "angular"], ["entire", "undulate"],
  ["undulate", "sinuate", "crenate"], ["sinuate", "lobate", "pinnatifid"], ["ovate", "deltoid"], ["ovate", "lanceolate"],
  ["obovate", "oblanceolate"], ["elliptic", "oblong", "rhombic"], ["elliptic", "ovate"], ["elliptic", "obovate"],
  ["elliptic", "orbicular"], ["orbicular", "oblate"], ["oblate", "fan_shaped"], ["linear", "lanceolate", "oblong"],
];

const areClose = (one, other) => one === other || NEIGHBOURS.some((group) => group.includes(one) && group.includes(other));
const shuffled = (items) => items.map((item) => [Math.random(), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
const withOptions = (right, wrong) => ({ right, options: shuffled([right, ...shuffled(wrong).slice(0, OPTIONS - 1)]) });
const commonTrees = () => species.filter((one) => one.picture).sort((a, b) => b.commonness - a.commonness).slice(0, COMMON_TREES);

function termQuestion(kind, name, photo) {
  const terms = termsOf(GROUPS[kind]);
  return { kind, photo, ...withOptions(terms.find((term) => term.name === name), terms.filter((term) => !areClose(term.name, name))) };
}

/** The wrong options have another kind of leaf or margin, so that the outline alone can decide. */
function treeQuestion(right, photo) {
  const differs = (other) => other !== right && !right.look_alikes.some(({ species }) => species === other.species)
    && (!other.leaf_types.some((type) => right.leaf_types.includes(type))
      || (right.margins.length > 0 && !other.margins.some((margin) => right.margins.some((own) => areClose(own, margin)))));
  return { kind: "tree", photo, ...withOptions(right, commonTrees().filter(differs)) };
}

/** A margin is asked only if it was read clearly and fits the species that the person confirmed. */
function ownQuestions(tree) {
  const known = speciesNamed.get(tree.named?.name);
  return (known ? tree.photos : []).filter((photo) => pictureOf(photo) && !answerOf(tree, photo)?.error).flatMap((photo) => {
    const leaf = outlineOf(photo)?.flags.length === 0 ? outlineOf(photo) : {};
    return [
      treeQuestion(known, photo),
      known.margins.includes(leaf.margin) && termQuestion("margin", leaf.margin, photo),
      leaf.leaf_type === "simple" && leaf.blade_shape && termQuestion("shape", leaf.blade_shape, photo),
    ].filter(Boolean);
  });
}

/** `kinds` is some of "margin", "shape" and "tree". */
export function startRound(kinds) {
  const isAsked = (question) => kinds.includes(question.kind) && question.options.length > 1;
  const drawn = (kind) => (kind === "tree" ? shuffled(commonTrees()).slice(0, QUESTIONS).map((one) => treeQuestion(one))
    : shuffled(termsOf(GROUPS[kind])).map(({ name }) => termQuestion(kind, name)));
  const own = shuffled(notebook().flatMap(ownQuestions).filter(isAsked)).slice(0, MOST_OWN);
  const others = shuffled(kinds.flatMap((kind) => drawn(kind).filter(isAsked).slice(0, QUESTIONS / kinds.length)));
  setTransient({ round: { questions: shuffled([...own, ...others].slice(0, QUESTIONS)), chosen: [], at: 0 } });
}

const update = (values) => setTransient({ round: { ...transient.round, ...values } });
export const choose = (option) => update({ chosen: [...transient.round.chosen, option] });
export const nextQuestion = () => update({ at: transient.round.at + 1 });
