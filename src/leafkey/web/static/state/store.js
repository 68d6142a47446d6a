// The page's state. Views are drawn from it, and requests are made for whatever it lacks.
import * as disk from "../vendor/idb-keyval/idb-keyval.js";
import { recordStore } from "./records.js";

/** State that a reload discards: messages, failures, the selected tool and large pictures. */
export const transient = { notices: {}, failures: new Map() };

const CANNOT_KEEP = "This browser cannot keep your work, so a reload will lose it. Download what you need.";
const cannotKeep = () => say("all", CANNOT_KEEP);
const listeners = [];
const otherTabs = new BroadcastChannel("leafkey");
let isDue = false;
const stored = await disk.entries().catch(() => ((transient.notices.all = { text: CANNOT_KEEP }), []));

export const onChange = (listener) => listeners.push(listener);

export function changed() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    listeners.forEach((listener) => listener());
  });
}

export function setTransient(values) {
  Object.assign(transient, values);
  changed();
}

// There are many trees and leaves, and each has its own messages.
const slotOf = (view) => (["tree", "place", "observation", "check"].includes(view) ? view + location.hash : view);

/** A message stays with its view until it is closed or replaced. */
export const say = (view, text, action) => setTransient({ notices: { ...transient.notices, [slotOf(view)]: text && { text, action } } });
export const said = (view) => transient.notices[slotOf(view)];

/** What is kept in IndexedDB, and shared with other tabs. */
export const browserStore = recordStore(stored, (key, value) => {
  (value === undefined ? disk.del(key) : disk.set(key, value)).then(() => otherTabs.postMessage(key), cannotKeep);
  changed();
});
export const { get, all, put, change, remove, setting, set } = browserStore;

export function removeAll() {
  browserStore.removeAll();
  return disk.clear().catch(cannotKeep);
}

/** Asks the browser not to delete the store when it is short of space. A shared page, being plain HTTP, cannot ask. */
export const keepForGood = () => navigator.storage?.persist?.().then((isPersistent) => setTransient({ isPersistent }));
if (all("tree").some((tree) => !tree.example)) keepForGood();

otherTabs.onmessage = async ({ data: key }) => (browserStore.hold(key, await disk.get(key)), changed());

/** `crypto.randomUUID` is missing on a shared page, which is plain HTTP. */
export const newId = () =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16));

let lastAdded = 0;
export const now = () => (lastAdded = Math.max(Date.now(), lastAdded + 1));

export function route() {
  const [view, ...parts] = location.hash.slice(1).split("/");
  return [view || "identify", ...parts.map((part) => new URLSearchParams(`=${part}`).get(""))];
}

export const link = (...parts) => `#${parts.map(encodeURIComponent).join("/")}`;

/** With `replace`, Back passes over the view that is left. */
export function go(hash, replace = false) {
  if (hash !== location.hash) history[replace ? "replaceState" : "pushState"](null, "", hash);
  changed();
}
