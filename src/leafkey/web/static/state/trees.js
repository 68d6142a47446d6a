// A tree is its photos, the leaf tapped on each, and a place. Every tree but an example is in the notebook.
import { jobQueue } from "./jobs.js";
import { ask, forgetFile, json, keepFile, picture, sending, upload, version, withFiles } from "./requests.js";
import { all, change, get, go, link, newId, now, setTransient, transient, put, remove, route, say, setting } from "./store.js";

const MOST_PHOTOS = 12;
const PICTURE_PX = 1400;

export const openTree = () => (route()[0] === "tree" ? get("tree", route()[1]) : undefined);
export const shownPhoto = (tree) => tree.photos.find((photo) => photo.id === tree.shown) ?? tree.photos.at(-1);
export const factsOf = (photo) => get("facts", photo.id);
export const notebook = () => all("tree").filter((tree) => !tree.example).reverse();

function newPhotos(files) {
  return files.map((file) => {
    const photo = { id: newId(), name: file.name, point: null };
    keepFile(photo.id, file);
    return photo;
  });
}

function createTree(photos, facts = {}) {
  const tree = { id: newId(), added: now(), photos, usualPlace: setting("place"), ...facts };
  put("tree", tree.id, tree);
  go(link("tree", tree.id));
  return tree;
}

export function addPhotos(tree, files) {
  const room = MOST_PHOTOS - (tree?.photos.length ?? 0);
  const photos = newPhotos(files.slice(0, room));
  if (!tree) createTree(photos);
  else if (photos.length) {
    change("tree", tree.id, { photos: [...tree.photos, ...photos], shown: photos.at(-1).id });
    say("tree", "Added to this tree.", { label: "It is another tree", act: () => moveToNewTree(tree.id, photos) });
  }
  if (files.length > room) say("tree", `A tree takes ${MOST_PHOTOS} photos at most, so ${files.length - room} were not added.`);
}

function moveToNewTree(id, photos) {
  const isMoved = (photo) => photos.some((one) => one.id === photo.id);
  const own = get("tree", id)?.photos ?? [];
  if (own.every(isMoved) || !own.some(isMoved)) return;
  change("tree", id, { photos: own.filter((photo) => !isMoved(photo)) });
  createTree(own.filter(isMoved));
}

export function openExample(name) {
  const earlier = all("tree").find((tree) => tree.example === name);
  if (earlier) return go(link("tree", earlier.id));
  createTree([{ id: newId(), name: `A drawn ${name} leaf`, point: null }], { example: name, usualPlace: undefined });
}

export function removeTree(tree) {
  tree.photos.forEach((photo) => forgetFile(photo.id));
  remove(tree.id);
  if (route()[1] === tree.id) go("#identify", true);
}

export function removePhoto(tree, photo) {
  if (tree.photos.length === 1) return removeTree(tree);
  change("tree", tree.id, { photos: tree.photos.filter((one) => one.id !== photo.id) });
  forgetFile(photo.id);
  say("tree", null);
}

export function pointAt(treeId, photoId, point) {
  const photos = get("tree", treeId)?.photos.map((photo) => (photo.id === photoId ? { ...photo, point } : photo));
  change("tree", treeId, { photos });
}

/** A place chosen for this tree comes first, then the photo's own, and then the place chosen for earlier trees. */
export const placeOf = (tree) =>
  tree.place ?? (tree.photos.some((photo) => factsOf(photo)?.position) ? undefined : tree.usualPlace);

export const factsJob = (tree, photo) => !factsOf(photo) && {
  id: `facts ${photo.id}`,
  async run(signal) {
    if (tree.example) keepFile(photo.id, await (await ask(`/api/examples/${tree.example}.jpg`, { signal })).blob());
    const sent = await upload(photo.id, signal);
    if (sent.pages > 1) throw new Error("This file has several pages. Choose a single photo.");
    signal.throwIfAborted();
    put("upload", photo.id, sent);
    return withFiles([photo.id], signal, ([digest]) => json(`/page/files/${digest}/1/facts`, { signal }));
  },
  done: (facts) => put("facts", photo.id, facts),
};

export const pictureOf = (photo) => get("picture", photo.id);

export const pictureJob = (photo) => factsOf(photo) && !pictureOf(photo) && {
  id: `picture ${photo.id}`,
  run: (signal) => picture(photo.id, 1, PICTURE_PX, signal),
  done: (blob) => put("picture", photo.id, blob),
};

export function nameJob(tree) {
  const photos = tree.photos.filter(factsOf);
  const near = placeOf(tree)?.position;
  const id = JSON.stringify([photos.map(({ id, point }) => [id, point]), near]);
  const earlier = get("answers", tree.id);
  // A warning that another release gave may have come with advice to handle the plant.
  const isOutdated = earlier?.version !== version && Object.values(earlier?.byPhoto ?? {}).some((answer) => answer.warning);
  return photos.length > 0 && (earlier?.asked !== id || isOutdated) && {
    id,
    run: (signal) => withFiles(photos.map((photo) => photo.id), signal, (digests) =>
      json("/page/name", sending({ near, photos: photos.map(({ point }, i) => ({ point, digest: digests[i] })) }, signal))),
    done(answers) {
      const missed = photos.findIndex((photo, i) => photo.point && answers[i].error);
      if (missed < 0) {
        const byPhoto = Object.fromEntries(photos.map(({ id, point }, i) => [id, { ...answers[i], point }]));
        return put("answers", tree.id, { asked: id, byPhoto, version });
      }
      const before = earlier?.byPhoto[photos[missed].id]?.point;
      pointAt(tree.id, photos[missed].id, String(before) === String(photos[missed].point) ? null : before ?? null);
      if (openTree()?.id === tree.id) say("tree", answers[missed].error);
    },
  };
}

/** The latest answer, as it is explained for one photo; or else for any. */
export function answerOf(tree, photo) {
  const byPhoto = get("answers", tree.id)?.byPhoto ?? {};
  return photo ? byPhoto[photo.id] : tree.photos.map(({ id }) => byPhoto[id]).find((answer) => answer && !answer.error);
}

const leafKey = (photo) => `${photo.id} ${photo.point}`;
const aboutLeaf = (path, photo, signal) =>
  withFiles([photo.id], signal, ([digest]) => json(`/page/${path}`, sending({ digest, point: photo.point }, signal)));

export const outlineOf = (photo) => get("outline", photo.id)?.asked === leafKey(photo) ? get("outline", photo.id).record : undefined;

const isNamed = (tree, photo) => !nameJob(tree) && answerOf(tree, photo)?.verdict;

export const outlineJob = (tree, photo) => isNamed(tree, photo) && !outlineOf(photo) && {
  id: `outline ${leafKey(photo)}`,
  run: (signal) => aboutLeaf("outline", photo, signal),
  done: (record) => put("outline", photo.id, { asked: leafKey(photo), record }),
};

/** `kind` is "steps" or "papers". They are fetched only while they are on show. */
export const stepsOf = (kind, photo) => transient[kind]?.asked === leafKey(photo) ? transient[kind].steps : undefined;

export const stepsJob = (kind, tree, photo) => transient[`${kind}Open`] && isNamed(tree, photo) && !stepsOf(kind, photo) && {
  id: `${kind} ${leafKey(photo)}`,
  run: (signal) => aboutLeaf(kind, photo, signal),
  done: (steps) => setTransient({ [kind]: { asked: leafKey(photo), steps } }),
};

const namingJobs = (tree) => [...tree.photos.map((photo) => factsJob(tree, photo)), nameJob(tree)].filter(Boolean);

jobQueue(() => [openTree() ?? []].flat().flatMap(namingJobs));
jobQueue(() => all("tree").filter((tree) => tree !== openTree()).flatMap(namingJobs));
jobQueue(() => all("tree").flatMap((tree) => tree.photos.map(pictureJob)).filter(Boolean));
jobQueue(() => [openTree() ?? []].flat().map((tree) => outlineJob(tree, shownPhoto(tree))).filter(Boolean));
jobQueue(() => [openTree() ?? []].flat().flatMap((tree) => ["steps", "papers"].map((kind) => stepsJob(kind, tree, shownPhoto(tree)))).filter(Boolean));

const dayOf = (time) => new Date(time).toLocaleDateString("sv");

/** The date that a person gave, or else that of whichever photo has one. */
export const dateOf = (tree) => tree.date || tree.photos.map((photo) => factsOf(photo)?.when).find(Boolean);

export const photoPosition = (tree) => tree.photos.map((photo) => factsOf(photo)?.position).find(Boolean);

/** A position is included only where it was asked for, for this very tree. */
export function observationOf(tree) {
  const { verdict, name, summary } = answerOf(tree);
  const where = tree.where?.kind === "photo" ? { position: photoPosition(tree) } : tree.where;
  return {
    id: tree.id,
    verdict,
    name,
    summary,
    description: tree.photos.map((photo) => outlineOf(photo)?.description).find(Boolean),
    when: dateOf(tree),
    identified: dayOf(tree.added),
    position: where?.position,
    uncertainty_m: where?.uncertainty,
    locality: where?.locality,
  };
}
