// Opens the guide if all of it is on the device, and otherwise offers to download it.
import { html, render } from "../vendor/lit-html/lit-html.js";
import { offerDownload } from "./download.js";
import { installedRelease, isOutdated, missingParts } from "./release.js";

// A module whose one function uses a SIMD instruction, which ONNX Runtime needs.
const SIMD_MODULE = Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0, 1, 5, 1, 96, 0, 1, 123, 3, 2, 1, 0, 10, 10, 1, 8, 0, 65, 0, 253, 15, 253, 98, 11);
const INSECURE = "The guide works only from an address that begins with https://. Tell whoever published it.";
const UNSUITABLE = "This browser cannot run the guide. Use a recent Chrome, Edge, Firefox or Safari, and not a private window.";

const isSuitable = () => ["caches", "OffscreenCanvas", "WebAssembly", "HTMLDialogElement"].every((name) => window[name])
  && navigator.serviceWorker && navigator.locks && WebAssembly.validate(SIMD_MODULE);

const starting = document.querySelector("#starting");

function show(content) {
  starting.remove();
  render(html`<main id="install"><img src="icon-192.png" alt=""><h1>leafkey</h1>${content}</main>`, document.body);
}

const refuse = (message) => show(html`<div class="failure" role="alert"><p>${message}</p></div>`);

function welcome() {
  show(html`
    <p class="lead">Name a tree from a photo of its leaves, with no signal. No photo or position leaves this device.</p>
    <p>The guide has to be downloaded once. Use Wi-Fi if you can.</p>
    <div id="offer"></div>
    <p class="quiet">To open it like any other app, choose “Add to Home Screen” in the browser’s menu. On an iPhone do that first, and download it there.</p>`);
  return offerDownload(document.querySelector("#offer"));
}

async function start() {
  if (!navigator.serviceWorker.controller) {
    await navigator.serviceWorker.register("service-worker.js");
    await navigator.serviceWorker.ready;
  }
  const release = await installedRelease();
  if (!release || (await missingParts(release)).length) return welcome();
  // A forced reload passes by the service worker, and an ordinary one does not.
  if (!navigator.serviceWorker.controller) return location.reload();
  try {
    await import("./guide.js");
    starting.remove();
  } catch (error) {
    // A release that cannot start must not keep out the one that mends it.
    if (!(await isOutdated(release))) throw error;
    await welcome();
  }
}

if (!isSecureContext) refuse(INSECURE);
else if (!isSuitable()) refuse(UNSUITABLE);
else start().catch((error) => (console.error(error), refuse(UNSUITABLE)));
