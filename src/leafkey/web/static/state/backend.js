// All that the field guide asks of the server. No other module of the guide makes a request or knows an address.
// Photos are given by their ids, under which their files are kept in the browser's store.
// The offline app puts its own module, with the same exports, in this one's place.
import { ask, json, picture, REFUSED, sending, upload, withFiles } from "./requests.js";
import { get, put } from "./store.js";

export { forgetFile, keepFile, REFUSED, version } from "./requests.js";

/** Whether trees are named in the browser. No leaf can then be tapped or outlined, and there is no `aboutLeaf`. */
export const isOnDevice = false;

/** `name` is "species", "pictures", "glossary", "towns" or "examples". These never change while the page is open. */
export const referenceData = (name, signal) => json(`/api/${name}`, { signal });
export const termDrawingAddress = (name) => `/api/glossary/${name}.svg`;
export const exampleAddress = (name) => `/api/examples/${name}.jpg`;
export const examplePhoto = async (name, signal) => (await ask(exampleAddress(name), { signal })).blob();

/** `{ downloading_mb, downloaded_mb }`, which are 0 unless a network is being fetched. */
export const downloadStatus = () => json("/api/status");

/** A restored photo has never been sent from this browser. */
async function sent(ids, signal) {
  for (const id of ids.filter((one) => !get("upload", one))) {
    const uploaded = await upload(id, signal);
    if (uploaded.pages > 1) throw Object.assign(new Error("This file has several pages. Choose a single photo."), { status: REFUSED });
    signal.throwIfAborted();
    put("upload", id, uploaded);
  }
}

async function withPhotos(ids, signal, work) {
  await sent(ids, signal);
  return withFiles(ids, signal, work);
}

/** `{ size, when, position }`. A file that is no photo is an error whose `status` is `REFUSED`. */
export const photoFacts = (id, signal) => withPhotos([id], signal, ([digest]) => json(`/page/files/${digest}/1/facts`, { signal }));

/** The upright photo as a JPEG, `px` along its longer side. */
export const photoPicture = async (id, px, signal) => (await sent([id], signal), picture(id, 1, px, signal));

/** `{ answers, version, model }`, with an answer or an `error` for each photo. */
export const nameTree = (photos, near, signal) => withPhotos(photos.map(({ id }) => id), signal, (digests) =>
  json("/page/name", sending({ near, photos: photos.map(({ point }, i) => ({ point, digest: digests[i] })) }, signal)));

/** `kind` is "outline", for the leaf's record; or "steps" or "papers", for a list of illustrated steps. */
export const aboutLeaf = (kind, { id, point }, signal) =>
  withPhotos([id], signal, ([digest]) => json(`/page/${kind}`, sending({ digest, point }, signal)));
