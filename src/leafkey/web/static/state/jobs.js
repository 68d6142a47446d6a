// No request is made by a click. A click changes the state, and a lane then asks for what the state lacks.
import { REFUSED } from "./requests.js";
import { changed, onChange, passing } from "./store.js";

const PAUSE_MS = 150;

/**
 * Works through the jobs that `needed` lists, one at a time. A job's `id` spells out all that it depends on. Once it
 * is no longer listed it is dropped, so a late reply can never be taken for the answer to a newer question.
 * `run` makes the requests, `done` stores the result, and `refused` may take back what led to a refusal.
 */
export function lane(needed) {
  let running;
  const isNeeded = (job) => needed().some(({ id }) => id === job.id);

  async function start(job) {
    const own = (running = { job, control: new AbortController() });
    const [outcome] = await Promise.allSettled([(async () => job.run(own.control.signal))()]);
    if (running !== own) return;
    running = null;
    if (outcome.status === "fulfilled") job.done(outcome.value);
    else if (!(outcome.reason.status === REFUSED && job.refused?.(outcome.reason.message))) passing.failures.set(job.id, outcome.reason);
    changed();
  }

  onChange(() => {
    if (running && isNeeded(running.job)) return;
    running?.control.abort();
    running = null;
    const next = needed().find(({ id }) => !passing.failures.has(id));
    if (next) start(next);
  });
}

/** For a job that is not worth starting if the person is only passing through. */
export const afterPause = (job) => ({
  ...job,
  run: (signal) => new Promise((wake) => setTimeout(wake, PAUSE_MS)).then(() => job.run(signal)),
});

export const failureOf = (job) => job && passing.failures.get(job.id);

export function tryAgain() {
  passing.failures.clear();
  changed();
}
