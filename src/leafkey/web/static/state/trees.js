// A tree is its photos, the leaf tapped on each, a place and a date, and any name and note that a person gave it.
import { forgetFile, keepFile } from "./backend.js";
import { all, change, get, go, keepForGood, link, newId, now, put, remove, route, say, setting } from "./store.js";

export const MOST_PHOTOS = 12;

export const openTree = () => (route()[0] === "tree" ? get("tree", route()[1]) : undefined);
export const shownPhoto = (tree) => tree.photos.find((photo) => photo.id === tree.shown) ?? tree.photos.at(-1);
export const factsOf = (photo) => get("facts", photo.id);
export const pictureOf = (photo) => get("picture", photo.id);

/** The latest answer, as it is explained for one photo; or else for any. */
export function answerOf(tree, photo) {
  const byPhoto = get("answers", tree.id)?.byPhoto ?? {};
  return photo ? byPhoto[photo.id] : tree.photos.map(({ id }) => byPhoto[id]).find((answer) => answer && !answer.error);
}

/** A new tree none of whose photos shows a plant. It stays open, to tap a leaf or give a name, but is no entry. */
export const isRefused = (tree) => tree.isNew && !tree.named && !tree.note && tree.photos.every((photo) => answerOf(tree, photo)?.error);

/** The latest first. */
export const notebook = () => all("tree").filter((tree) => !tree.example && !isRefused(tree)).reverse();

function newPhotos(files) {
  return files.map((file) => {
    const photo = { id: newId(), name: file.name, point: null };
    keepFile(photo.id, file);
    return photo;
  });
}

function createTree(photos, facts = {}) {
  const tree = { id: newId(), added: now(), photos, usualPlace: setting("place"), isNew: true, ...facts };
  put("tree", tree.id, tree);
  if (!tree.example) keepForGood();
  return tree;
}

const show = (tree) => go(link("tree", tree.id));

export function addPhotos(tree, files) {
  const room = MOST_PHOTOS - (tree?.photos.length ?? 0);
  const photos = newPhotos(files.slice(0, room));
  if (!tree) show(createTree(photos));
  else if (photos.length) {
    change("tree", tree.id, { photos: [...tree.photos, ...photos], shown: photos.at(-1).id });
    say("tree", "Added to this tree.", { label: "It is another tree", act: () => moveToNewTree(tree.id, photos) });
  }
  if (files.length > room) say("tree", `A tree takes ${MOST_PHOTOS} photos at most, so ${files.length - room} were not added.`);
}

export function addSeparateTrees(files) {
  newPhotos(files).forEach((photo) => createTree([photo]));
  go("#notebook");
}

/** The new tree keeps the day and the place, but not the name or the note. */
function detach(id, photos) {
  const isMoved = (photo) => photos.some((one) => one.id === photo.id);
  const { photos: own = [], added, usualPlace, place, where, date } = get("tree", id) ?? {};
  if (own.every(isMoved) || !own.some(isMoved)) return undefined;
  change("tree", id, { photos: own.filter((photo) => !isMoved(photo)) });
  return createTree(own.filter(isMoved), { added, usualPlace, place, where, date });
}

export function moveToNewTree(id, photos) {
  const tree = detach(id, photos);
  if (tree) show(tree);
}

export function splitTree(tree) {
  tree.photos.slice(1).forEach((photo) => detach(tree.id, [photo]));
  go("#notebook");
}

export function openExample(name) {
  const photo = { id: newId(), name: `A drawn ${name} leaf`, point: null };
  show(all("tree").find((tree) => tree.example === name) ?? createTree([photo], { example: name, usualPlace: undefined }));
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
}

export function pointAt(treeId, photoId, point) {
  const photos = get("tree", treeId)?.photos.map((photo) => (photo.id === photoId ? { ...photo, point } : photo));
  change("tree", treeId, { photos });
}

/** As YYYY-MM-DD, by the local clock. */
export const dayOf = (time) => new Date(time).toLocaleDateString("sv");

/** `taxon` is from `taxonOf`. With none, the person's name is taken back. */
export const giveName = (tree, taxon) => change("tree", tree.id, { named: taxon && { ...taxon, on: dayOf(Date.now()) } });

export const photoDate = (tree) => tree.photos.map((photo) => factsOf(photo)?.when).find(Boolean);

/** The date that a person gave, or else that of whichever photo has one, with its time. */
export const dateOf = (tree) => (tree.date && !photoDate(tree)?.startsWith(tree.date) ? tree.date : photoDate(tree));

export const photoPosition = (tree) => tree.photos.map((photo) => factsOf(photo)?.position).find(Boolean);

/** A place chosen for this tree comes first, then the photo's own, and then the usual place. */
export const placeOf = (tree) => tree.place ?? (photoPosition(tree) ? undefined : tree.usualPlace);

/** Where the tree is recorded as standing. `where` is a choice of position that earlier releases stored. */
export function recordedPlace(tree) {
  const ofPhoto = photoPosition(tree) && { kind: "photo", position: photoPosition(tree) };
  const earlier = { here: tree.where, photo: ofPhoto, picked: tree.place ?? tree.where }[tree.where?.kind];
  return earlier ?? tree.place ?? ofPhoto ?? (tree.usualPlace && { ...tree.usualPlace, isUsual: true });
}

export const setPlace = (tree, place) => change("tree", tree.id, { place, usualPlace: undefined, where: undefined });
