// The notebook as ZIP files: a backup that restores in any browser, and confirmed photos in folders to train on.
// A backup holds notebook.json, and each photo's original file under photos/.
import { version } from "./backend.js";
import { saveFile } from "./saving.js";
import { get, keepForGood, put, set, setting } from "./store.js";
import { answerOf, dayOf, notebook, removeTree } from "./trees.js";

const [INDEX, FORMAT] = ["notebook.json", 1];
const NOT_A_BACKUP = "This file is not a whole backup of a leafkey notebook, so nothing was restored.";
// The records that are kept under a photo's id. Its picture is made again from its file.
const PHOTO_RECORDS = ["facts", "outline"];

async function zipLibrary() {
  const zip = await import("../vendor/zip.js/zip-core-external.min.js");
  zip.configure({ useWebWorkers: false });
  return zip;
}

/** `files` lists paths and blobs. Photos do not shrink, so nothing is compressed. */
async function saveZip(files, name) {
  const { BlobReader, BlobWriter, ZipWriter } = await zipLibrary();
  const writer = new ZipWriter(new BlobWriter("application/zip"), { level: 0 });
  for (const [path, blob] of files) await writer.add(path, new BlobReader(blob));
  saveFile(await writer.close(), name);
}

const fileOf = (photo) => get("file", photo.id);
const fileName = (photo) => `${photo.id}${photo.name.match(/\.[a-z\d]{2,5}$/i)?.[0] ?? ".jpg"}`;
const backupPath = (photo) => `photos/${fileName(photo)}`;

function entryOf(tree) {
  const recordsOf = ({ id }) => Object.fromEntries(PHOTO_RECORDS.map((kind) => [kind, get(kind, id)]));
  return { tree, answers: get("answers", tree.id), photos: tree.photos.map(recordsOf) };
}

export async function saveBackup() {
  const trees = notebook().filter((tree) => tree.photos.some(fileOf)).map((tree) => ({ ...tree, photos: tree.photos.filter(fileOf) }));
  const index = { format: FORMAT, version, observer: setting("observer"), entries: trees.map(entryOf) };
  const photos = trees.flatMap((tree) => tree.photos.map((photo) => [backupPath(photo), fileOf(photo)]));
  await saveZip([[INDEX, new Blob([JSON.stringify(index)])], ...photos], `leafkey-notebook-${dayOf(Date.now())}.zip`);
  set("backedUp", Date.now());
}

const isId = (id) => typeof id === "string" && /^[\da-f-]{36}$/.test(id);
const isText = (value) => typeof value === "string";
const isAnswer = (one) => isText(one.error) || (isText(one.summary) && [one.candidates, one.notes, one.advice].every(Array.isArray));
const isPlace = (place) => !place || place.kind === "photo" || (place.position.length === 2 && place.position.every(Number.isFinite));

/** A record of the wrong form would break the page each time that it is drawn. */
function isWellFormed({ tree, answers, photos }) {
  return isId(tree.id) && Number.isFinite(tree.added) && tree.photos.length > 0 && tree.photos.length === photos.length
    && tree.photos.every((photo) => isId(photo.id) && isText(photo.name))
    && [tree.note ?? "", tree.date ?? "", tree.named ? tree.named.name : ""].every(isText)
    && [tree.place, tree.usualPlace, tree.where].every(isPlace)
    && Object.values(answers?.byPhoto ?? {}).every(isAnswer);
}

/** Reads and checks the whole backup, so that a damaged one changes nothing. */
async function readBackup(file) {
  const { BlobReader, BlobWriter, TextWriter, ZipReader } = await zipLibrary();
  try {
    const members = await new ZipReader(new BlobReader(file), { checkSignature: true }).getEntries();
    const read = (path, writer) => members.find(({ filename }) => filename === path).getData(writer);
    const index = JSON.parse(await read(INDEX, new TextWriter()));
    if (index.format > FORMAT) return index;
    if (!index.entries.every(isWellFormed)) throw new Error();
    for (const { tree, photos } of index.entries) {
      for (const [i, photo] of tree.photos.entries()) photos[i].file = await read(backupPath(photo), new BlobWriter());
    }
    return index;
  } catch {
    throw new Error(NOT_A_BACKUP);
  }
}

function store({ tree, answers, photos }) {
  tree.photos.forEach(({ id }, i) => ["file", ...PHOTO_RECORDS].forEach((kind) => photos[i][kind] && put(kind, id, photos[i][kind])));
  if (answers) put("answers", tree.id, answers);
  put("tree", tree.id, tree);
}

const whatWasSet = ({ photos, named, note, date, place }) => JSON.stringify([photos, named, note, date, place]);

/**
 * Adds a backup's trees to the notebook, and gives how many. `mayReplace(count)` is asked if some are here in another
 * form. A photo belongs to one tree only, so a tree that shares one with a restored tree is replaced too.
 */
export async function restoreBackup(file, mayReplace) {
  const { format, entries, observer } = await readBackup(file);
  if (format > FORMAT) throw new Error("This backup is from a later leafkey. Update leafkey, and restore it then.");
  const sharePhoto = (one, other) => one.photos.some(({ id }) => other.photos.some((photo) => photo.id === id));
  const rivalsOf = ({ tree }) => notebook().filter((own) => own.id === tree.id || sharePhoto(own, tree));
  const fresh = entries.filter((entry) => !rivalsOf(entry).length);
  const differing = entries.filter((entry) => rivalsOf(entry).some((own) => whatWasSet(own) !== whatWasSet(entry.tree)));
  const replacing = differing.length && (await mayReplace(differing.length)) ? differing : [];
  new Set(replacing.flatMap(rivalsOf)).forEach(removeTree);
  [...fresh, ...replacing].forEach(store);
  if (isText(observer) && !setting("observer")) set("observer", observer);
  keepForGood();
  return { restored: fresh.length + replacing.length, kept: entries.length - fresh.length - replacing.length };
}

/** Trees that a person named to the species. A genus would be learnt as if it were one more species. */
export const confirmedTrees = () => notebook().filter(({ named }) => named && named.rank !== "genus");

/** One folder for each species, as `leafkey train` reads them. Photos that show no leaf are left out. */
export function saveTrainingFolders(trees) {
  const folderOf = ({ named }) => named.name.replace(/[^\p{L}\p{N}' -]/gu, " ").trim().slice(0, 100) || "unnamed";
  const files = trees.flatMap((tree) => tree.photos
    .filter((photo) => fileOf(photo) && !answerOf(tree, photo)?.error)
    .map((photo) => [`${folderOf(tree)}/${fileName(photo)}`, fileOf(photo)]));
  return saveZip(files, "leafkey-photos.zip");
}
