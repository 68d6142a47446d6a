// Undo and redo. A step holds what it changed, as it was before: for each kind of change, pairs of an id and a value.
import { serialiser } from "./jobs.js";
import { forgetFile } from "./requests.js";
import { store } from "./scans.js";
import { go, transient, route, say } from "./store.js";

const { all, get, set, setting } = store;
const MOST_STEPS = 100;
const STACKS = ["undo", "redo"];
const kinds = new Map();

/** `read(id)` gives the value that a step keeps, and `restore(pairs)` puts such values back. */
export const undoable = (kind, read, restore) => kinds.set(kind, { read, restore });

/** For changes that wait for the server, so that they and their undoing stay in order. */
export const inOrder = serialiser();

export const tell = (text) => say(route()[0], text);

export function isLocked() {
  const problem = transient.tables?.corrections.problem;
  if (problem) tell("Nothing was changed, because it could not be saved.");
  return problem;
}

const kindsIn = (step) => [...kinds.keys()].filter((kind) => step[kind]?.length);
const idsIn = (step) => kindsIn(step).flatMap((kind) => step[kind].map(([id]) => id));

// An empty id stands for the whole batch.
const stepsOf = (stack) => (setting(stack) ?? []).filter((step) => idsIn(step).some((id) => !id || get("scan", id) || get("removed", id)));

/** The step that would take back a change to these ids, which are given by kind. Call it before the change. */
export function stepBefore(text, ids, at = location.hash) {
  const kept = Object.entries(ids).map(([kind, own]) => [kind, own.map((id) => [id, kinds.get(kind).read(id)])]);
  return { text, at, ...Object.fromEntries(kept) };
}

export function remember(step) {
  set("undo", [...stepsOf("undo").slice(1 - MOST_STEPS), step]);
  set("redo", undefined);
  // A file that was removed is kept for as long as a step can bring it back.
  const needed = new Set(stepsOf("undo").flatMap((one) => one.present?.map(([id]) => id) ?? []));
  all("removed").filter(({ id }) => !needed.has(id)).forEach(({ id }) => forgetFile(id));
}

/** What the next undo or redo would do; nothing if there is none. Steps that release 0.3.0 kept have no text. */
export const nextStep = (stack) => stepsOf(stack).map((step) => step.text ?? "a correction").at(-1);

const move = (from, to, verb) => inOrder(async () => {
  const [step, text] = [stepsOf(from).at(-1), nextStep(from)];
  if (!step || (step.before && isLocked())) return;
  const ids = Object.fromEntries(kindsIn(step).map((kind) => [kind, step[kind].map(([id]) => id)]));
  const inverse = stepBefore(text, ids, step.at);
  try {
    for (const kind of kindsIn(step)) await kinds.get(kind).restore(step[kind]);
  } catch (error) {
    return tell(error.message);
  }
  set(from, stepsOf(from).filter((one) => one !== step));
  set(to, [...stepsOf(to), inverse]);
  if (route()[0] === "check" && step.at.startsWith("#check")) go(step.at);
  tell(`${verb}: ${text}.`);
});

export const [undo, redo] = [move("undo", "redo", "Undone"), move("redo", "undo", "Redone")];

/** For values that were changed elsewhere, which a step would overwrite. */
export function dropSteps(kind, ids) {
  const without = (step) => ({ ...step, [kind]: step[kind]?.filter(([id]) => !ids.has(id)) });
  STACKS.forEach((stack) => set(stack, stepsOf(stack).map(without)));
}

/** For a change that was refused: drops the last step, if `isRefused` says that it is the one. */
export function dropLastStep(isRefused) {
  const steps = stepsOf("undo");
  if (steps.length && isRefused(steps.at(-1))) set("undo", steps.slice(0, -1));
}
