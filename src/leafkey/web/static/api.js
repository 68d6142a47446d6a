import { byId, el, show } from "./dom.js";

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("leafkey is not answering. Is it still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The request was refused (${response.status}).`);
}

export const get = async (path) => (await ask(path)).json();

export function post(path, files, fields = {}) {
  const body = new FormData();
  for (const file of files) body.append("files", file);
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  return ask(path, { method: "POST", body });
}

export const postJson = (path, value) =>
  ask(path, { method: "POST", body: JSON.stringify(value), headers: { "Content-Type": "application/json" } });

let queue = Promise.resolve();

/** Run tasks one after another, showing that work is under way and any error it ends in. */
export function working(message, task) {
  queue = queue.then(async () => {
    const status = byId("status");
    byId("error").hidden = true;
    status.textContent = message;
    status.hidden = false;
    const watch = setInterval(async () => {
      const { downloading_mb: size } = await get("/api/status").catch(() => ({}));
      status.textContent = size ? `Downloading a network (${size} MB). This happens only once…` : message;
    }, 1000);
    try {
      await task();
    } catch (error) {
      show("error", el("span", {}, error.message), el("button", { onclick: () => (byId("error").hidden = true) }, "Close"));
      byId("error").hidden = false;
    } finally {
      clearInterval(watch);
      status.hidden = true;
    }
  });
}
