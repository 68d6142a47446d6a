// The app's own files in the browser's cache. A release lists each file's parts, and a part is stored under its checksum.
// So a download resumes, a new release fetches only what has changed, and one write puts it in the old one's place.
const SCOPE = new URL(".", location).href;
const NAME = `leafkey ${SCOPE}`;
const INSTALLED = "installed.json";
const INTERRUPTED = "The download stopped. What has arrived is kept, so try again when you have a connection.";
const DAMAGED = "Part of the download was damaged, or the site is being changed. Try again in a while.";

export const megabytes = (bytes) => `${Math.ceil(bytes / 1e6)} MB`;
export const sizeOf = (parts) => parts.reduce((total, { size }) => total + size, 0);
const partsOf = (release) => Object.values(release.files).flatMap(({ parts }) => parts);
const keyOf = ({ sha256 }) => `${SCOPE}parts/${sha256}`;
const storedKeys = async () => (await (await caches.open(NAME)).keys()).map(({ url }) => url);

export const installedRelease = async () => (await (await caches.open(NAME)).match(INSTALLED))?.json();

/** What the host has now; nothing if it cannot be reached. */
export const publishedRelease = () => fetch(`release.json?download=${Date.now()}`, { cache: "no-store" })
  .then((response) => response.json()).then((release) => release.files && release).catch(() => undefined);

export const isOutdated = async (release) => ((await publishedRelease()) ?? release).digest !== release.digest;

export async function missingParts(release) {
  const stored = new Set(await storedKeys());
  return partsOf(release).filter((part) => !stored.has(keyOf(part)));
}

async function fetched({ path, sha256 }, onBytes) {
  const chunks = [];
  try {
    const response = await fetch(`${path}?download=${sha256}`, { cache: "no-store" });
    await response.body.pipeTo(new WritableStream({ write: (chunk) => void (chunks.push(chunk), onBytes(chunk.length)) }));
  } catch {
    throw new Error(INTERRUPTED);
  }
  const contents = await new Blob(chunks).arrayBuffer();
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", contents));
  if (Array.from(digest, (byte) => byte.toString(16).padStart(2, "0")).join("") !== sha256) throw new Error(DAMAGED);
  return new Response(contents);
}

/** Deletes every part that the installed release does not need. */
async function prune() {
  const [store, release] = [await caches.open(NAME), await installedRelease()];
  const needed = new Set([SCOPE + INSTALLED, ...(release ? partsOf(release).map(keyOf) : [])]);
  await Promise.all((await storedKeys()).filter((key) => !needed.has(key)).map((key) => store.delete(key)));
}

/** Downloads what is missing, and only then makes `release` the installed one. `onProgress` gets the bytes to go. */
export const install = (release, onProgress) => navigator.locks.request(NAME, async () => {
  const [store, missing] = [await caches.open(NAME), await missingParts(release)];
  let toGo = sizeOf(missing);
  try {
    for (const part of missing) await store.put(keyOf(part), await fetched(part, (bytes) => onProgress((toGo -= bytes))));
    await store.put(INSTALLED, new Response(JSON.stringify(release)));
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
    // Half a release would leave the notebook no room.
    await prune();
    throw new Error(`There is not enough room on this device. Free ${megabytes(sizeOf(await missingParts(release)))}, and try again. A private window may have too little.`);
  }
  await prune();
  otherTabs.postMessage("installed");
});

// A tab must not go on with one release's code and another's files.
const otherTabs = new BroadcastChannel(NAME);
otherTabs.onmessage = () => location.reload();
