import { saveCsv } from "./saving.js";
import { get, put, remove } from "./store.js";

const [GONE, BUSY] = [410, 503];
export const REFUSED = 422;

export async function ask(path, options = {}) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("leafkey is not answering. Check that it is still running.");
  });
  if (response.ok) return response;
  if (response.status === BUSY) return new Promise((wake) => setTimeout(wake, 1000)).then(() => ask(path, options));
  const { detail } = await response.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : "Something went wrong in leafkey.";
  throw Object.assign(new Error(message), { status: response.status });
}

export const json = async (path, options) => (await ask(path, options)).json();

export const sending = (value, signal) => ({
  method: "POST",
  signal,
  body: value instanceof Blob ? value : JSON.stringify(value),
  headers: { "Content-Type": value instanceof Blob ? "application/octet-stream" : "application/json" },
});

/** `folder` is the name of the folder that is served, if there is one. */
export const [{ version, max_upload_mb: mostMb }, { folder, scale_fields: scaleFields }] =
  await Promise.all([json("/api/status"), json("/page/setup")]);

/** Keeps a file in the browser. One that could never be sent is not kept. */
export const keepFile = (id, file) => file.size <= mostMb * 1e6 && put("file", id, file);

export function forgetFile(id) {
  const upload = get("upload", id);
  remove(id);
  if (upload) ask(`/page/files/${upload.digest}`, { method: "DELETE" }).catch(() => {});
}

export async function upload(id, signal) {
  if (!get("file", id)) {
    const message = `The file is larger than ${mostMb} MB. Save it smaller, or use the leafkey command.`;
    throw Object.assign(new Error(message), { status: REFUSED });
  }
  return json("/page/files", sending(get("file", id), signal));
}

/** Gives `work` the files' digests. Files that the server's cache has dropped are uploaded again. */
export async function withFiles(ids, signal, work) {
  const digests = ids.map((id) => get("upload", id).digest);
  try {
    return await work(digests);
  } catch (error) {
    if (error.status !== GONE) throw error;
    for (const id of ids) await upload(id, signal);
    return work(digests);
  }
}

export const pictureAt = async (ref, page, px, signal) => (await ask(`/page/files/${ref}/${page}/picture?px=${px}`, { signal })).blob();

export const picture = (id, page, px, signal) => withFiles([id], signal, ([digest]) => pictureAt(digest, page, px, signal));

export const download = async (path, value, name) => saveCsv(await (await ask(path, sending(value))).blob(), name);
