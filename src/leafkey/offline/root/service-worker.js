// Answers each request from the installed release, which static/app/release.js downloads and stores.
// A browser replaces this file whenever it likes, so it must work with the store of every earlier release.
const { scope } = registration;

async function stored(path) {
  const store = await caches.open(`leafkey ${scope}`);
  const release = await (await store.match("installed.json"))?.json();
  if (!release || !Object.hasOwn(release.files, path)) return undefined;
  const { type, parts } = release.files[path];
  const blobs = await Promise.all(parts.map(async ({ sha256 }) => (await store.match(`parts/${sha256}`))?.blob()));
  return blobs.every(Boolean) ? new Response(new Blob(blobs), { headers: { "Content-Type": type } }) : undefined;
}

addEventListener("install", () => skipWaiting());

addEventListener("fetch", (event) => {
  const { origin, pathname, searchParams } = new URL(event.request.url);
  if (!(origin + pathname).startsWith(scope) || searchParams.has("download")) return;
  const path = (origin + pathname).slice(scope.length) || "index.html";
  event.respondWith(stored(path).then((response) => response ?? fetch(event.request)));
});
