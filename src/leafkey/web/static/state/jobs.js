// Event handlers only change the state. A job queue then requests whatever the state lacks.
import { changed, onChange, transient } from "./store.js";

const PAUSE_MS = 150;

/**
 * Works through the jobs that `needed` lists, one at a time. A job's `id` includes all that it depends on. Once it
 * is no longer listed it is dropped, so a late reply can never be taken for the answer to a newer question.
 * `run` makes the requests, and `done` stores the result.
 */
export function jobQueue(needed) {
  let running;
  const isNeeded = (job) => needed().some(({ id }) => id === job.id);

  async function start(job) {
    const own = (running = { job, control: new AbortController() });
    const [outcome] = await Promise.allSettled([(async () => job.run(own.control.signal))()]);
    if (running !== own) return;
    running = null;
    if (outcome.status === "fulfilled") job.done(outcome.value);
    else transient.failures.set(job.id, outcome.reason);
    changed();
  }

  onChange(() => {
    if (running && isNeeded(running.job)) return;
    running?.control.abort();
    running = null;
    const next = needed().find(({ id }) => !transient.failures.has(id));
    if (next) start(next);
  });
}

/** Delays a job, so that stepping quickly through leaves starts no work. */
export const afterPause = (job) => ({
  ...job,
  run: (signal) => new Promise((wake) => setTimeout(wake, PAUSE_MS)).then(() => job.run(signal)),
});

/** Returns a wrapper for async functions. Each call of a wrapped function waits until all earlier ones have ended. */
export function serialiser() {
  let queue = Promise.resolve();
  return (step) => (...given) => (queue = queue.catch(() => {}).then(() => step(...given)));
}

export const failureOf = (job) => job && transient.failures.get(job.id);

export function tryAgain() {
  transient.failures.clear();
  changed();
}
