// Asks before a download, and shows how it goes. It runs before the guide is there, so it uses none of the guide's modules.
import { html, nothing, render } from "../vendor/lit-html/lit-html.js";
import { install, megabytes, missingParts, publishedRelease, sizeOf } from "./release.js";

const NO_CONNECTION = "The guide cannot be reached. Try again when you have a connection.";

/** Draws into `container`, and reloads the page once the published release is installed. */
export async function offerDownload(container) {
  const draw = (content) => render(html`<div id="download">${content}</div>`, container);
  const failure = (message) => (message ? html`<div class="failure" role="alert"><p>${message}</p></div>` : nothing);
  const button = (label, act) => html`<div class="row"><button class="primary" @click=${act}>${label}</button></div>`;

  async function ask(message) {
    const release = await publishedRelease();
    if (!release) return draw([failure(message ?? NO_CONNECTION), button("Try again", () => ask())]);
    const size = sizeOf(await missingParts(release));
    draw([failure(message), button(`Download ${megabytes(size)}`, () => download(release, size))]);
  }

  async function download(release, size) {
    const show = (toGo) => draw(html`
      <progress max=${size} value=${size - toGo} aria-label="Downloaded"></progress>
      <p>${megabytes(size - toGo)} of ${megabytes(size)}. Keep this page open.</p>`);
    show(size);
    navigator.storage.persist?.();
    await install(release, show).then(() => location.reload(), (error) => ask(error.message));
  }
  await ask();
}
