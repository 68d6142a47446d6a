// The jobs that read each tree's photos, name it, and outline its leaf.
import * as backend from "./backend.js";
import { jobQueue } from "./jobs.js";
import { all, change, get, onChange, put, route, said, say, setTransient, transient } from "./store.js";
import { answerOf, factsOf, isRefused, openTree, pictureOf, placeOf, pointAt, removePhoto, removeTree, shownPhoto } from "./trees.js";

const PICTURE_PX = 1400;

/** Tells of it in whichever view is open, after any others that were refused with it. */
function dropRefused(treeId, photo, reason) {
  const tree = get("tree", treeId);
  if (tree) removePhoto(tree, photo);
  const view = ["tree", "notebook", "identify"].includes(route()[0]) ? route()[0] : "all";
  const earlier = said(view)?.action ? "" : said(view)?.text ?? "";
  say(view, `${earlier} ${photo.name} was not added. ${reason}`.trim());
}

export const factsJob = (tree, photo) => !factsOf(photo) && {
  id: `facts ${photo.id}`,
  async run(signal) {
    if (tree.example) backend.keepFile(photo.id, await backend.examplePhoto(tree.example, signal));
    return backend.photoFacts(photo.id, signal).catch((error) => (error.status === backend.REFUSED ? error : Promise.reject(error)));
  },
  done: (facts) => (facts instanceof Error ? dropRefused(tree.id, photo, facts.message) : put("facts", photo.id, facts)),
};

export const pictureJob = (photo) => factsOf(photo) && !pictureOf(photo) && {
  id: `picture ${photo.id}`,
  run: (signal) => backend.photoPicture(photo.id, PICTURE_PX, signal),
  done: (blob) => put("picture", photo.id, blob),
};

export function nameJob(tree) {
  const photos = tree.photos.filter(factsOf);
  const near = placeOf(tree)?.position;
  const id = JSON.stringify([photos.map(({ id, point }) => [id, point]), near]);
  const earlier = get("answers", tree.id);
  // Release 0.3.0, which stored no version, gave advice to handle the plant even with a warning.
  const isUnsafe = !earlier?.version && Object.values(earlier?.byPhoto ?? {}).some((answer) => answer.warning);
  return photos.length > 0 && (earlier?.asked !== id || isUnsafe) && {
    id,
    run: (signal) => backend.nameTree(photos, near, signal),
    done({ answers, version, model }) {
      const missed = photos.findIndex((photo, i) => photo.point && answers[i].error);
      if (missed < 0) {
        const byPhoto = Object.fromEntries(photos.map(({ id, point }, i) => [id, { ...answers[i], point }]));
        put("answers", tree.id, { asked: id, byPhoto, version, model, given: Date.now() });
        if (answers.some((answer) => !answer.error)) change("tree", tree.id, { isNew: false });
        return setTransient({ justNamed: tree.id });
      }
      const before = earlier?.byPhoto[photos[missed].id]?.point;
      pointAt(tree.id, photos[missed].id, String(before) === String(photos[missed].point) ? null : before ?? null);
      if (openTree()?.id === tree.id) say("tree", answers[missed].error);
    },
  };
}

/** Which leafkey gave the tree's answer, and when. Release 0.3.0 stored neither. */
export function sourceOf(tree) {
  const { version = "0.3.0", model, given = tree.added } = get("answers", tree.id) ?? {};
  return { by: `leafkey ${version}${model ? `, ${model}` : ""}`, given };
}

const leafKey = (photo) => `${photo.id} ${photo.point}`;

export const outlineOf = (photo) => get("outline", photo.id)?.asked === leafKey(photo) ? get("outline", photo.id).record : undefined;

const isNamed = (tree, photo) => !nameJob(tree) && answerOf(tree, photo)?.verdict;

export const outlineJob = (tree, photo) => !backend.isOnDevice && isNamed(tree, photo) && !outlineOf(photo) && {
  id: `outline ${leafKey(photo)}`,
  run: (signal) => backend.aboutLeaf("outline", photo, signal),
  done: (record) => put("outline", photo.id, { asked: leafKey(photo), record }),
};

/** `kind` is "steps" or "papers". They are fetched only while they are on show. */
export const stepsOf = (kind, photo) => transient[kind]?.asked === leafKey(photo) ? transient[kind].steps : undefined;

export const stepsJob = (kind, tree, photo) => transient[`${kind}Open`] && isNamed(tree, photo) && !stepsOf(kind, photo) && {
  id: `${kind} ${leafKey(photo)}`,
  run: (signal) => backend.aboutLeaf(kind, photo, signal),
  done: (steps) => setTransient({ [kind]: { asked: leafKey(photo), steps } }),
};

export const namingJobs = (tree) => [...tree.photos.map((photo) => factsJob(tree, photo)), nameJob(tree)].filter(Boolean);

jobQueue(() => [openTree() ?? []].flat().flatMap(namingJobs));
jobQueue(() => all("tree").filter((tree) => tree !== openTree()).flatMap(namingJobs));
jobQueue(() => all("tree").flatMap((tree) => tree.photos.map(pictureJob)).filter(Boolean));
jobQueue(() => [openTree() ?? []].flat().map((tree) => outlineJob(tree, shownPhoto(tree))).filter(Boolean));
jobQueue(() => [openTree() ?? []].flat().flatMap((tree) => ["steps", "papers"].map((kind) => stepsJob(kind, tree, shownPhoto(tree)))).filter(Boolean));

// A refused tree goes once it is not on show. A hidden tab leaves it, since it may be open in another.
let lastOpen;
onChange(() => {
  for (const tree of all("tree").filter((one) => !document.hidden && one !== openTree() && isRefused(one))) {
    const [photo] = tree.photos;
    if (tree.id === lastOpen || tree.photos.length > 1) removeTree(tree);
    else dropRefused(tree.id, photo, answerOf(tree, photo).error);
  }
  lastOpen = openTree()?.id;
});
