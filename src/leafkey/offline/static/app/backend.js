// Takes the place of state/backend.js, which describes each export. Everything here happens on the device.
import { serialiser } from "../state/jobs.js";
import { get, put, remove } from "../state/store.js";
import { conclude } from "./answer.js";
import { startNetworks } from "./networks.js";
import * as photos from "./photos.js";
import { installedRelease } from "./release.js";

export { REFUSED } from "./photos.js";

export const isOnDevice = true;

export const referenceData = async (name, signal) => (await fetch(`data/${name}.json`, { signal })).json();
export const termDrawingAddress = (name) => `data/glossary/${name}.svg`;
export const exampleAddress = (name) => `data/examples/${name}.jpg`;
export const examplePhoto = async (name, signal) => (await fetch(exampleAddress(name), { signal })).blob();
export const downloadStatus = async () => ({});

export const [release, naming] = await Promise.all([installedRelease(), referenceData("naming")]);
export const version = release.leafkey;

export const keepFile = (id, file) => put("file", id, file);
export const forgetFile = remove;

export const photoFacts = (id) => photos.factsOf(get("file", id));
export const photoPicture = (id, px) => photos.pictureOf(get("file", id), px);

const examine = startNetworks(naming.uses_imagenet);

/** It is stored, so that a new place or a further photo needs no network run again. */
const evidenceOf = serialiser()(async (id, signal) => {
  signal.throwIfAborted();
  if (get("evidence", id)?.release === release.digest) return get("evidence", id);
  const { view, thumbnail } = await photos.pixelsOf(get("file", id), naming.view_px, naming.thumbnail_px);
  const evidence = { ...(await examine(view)), thumbnail, release: release.digest };
  if (get("file", id)) put("evidence", id, evidence);
  return evidence;
});

async function evidenceOrError({ id }, signal) {
  try {
    const evidence = await evidenceOf(id, signal);
    return evidence.showsPlant ? { ...evidence, position: get("facts", id)?.position } : { error: naming.sentences.not_a_leaf };
  } catch (error) {
    // A restored photo may be of a format that only the computer reads.
    if (error.status === photos.REFUSED) return { error: error.message };
    throw error;
  }
}

export async function nameTree(treePhotos, near, signal) {
  const each = await Promise.all(treePhotos.map((photo) => evidenceOrError(photo, signal)));
  const usable = each.filter((one) => !one.error);
  const answer = usable.length && conclude(usable, naming, near);
  return { answers: each.map((one) => (one.error ? one : answer)), version, model: naming.model };
}
