import { exampleAddress, isOnDevice } from "../state/backend.js";
import { examples } from "../state/reference.js";
import { addPhotos, addSeparateTrees, MOST_PHOTOS, openExample } from "../state/trees.js";
import { camera, capital, chooser, html, notice, showDialog, when } from "./parts.js";
import { placePicker } from "./place.js";

/** Several photos that are chosen at once may be of one tree or of several, so it asks. */
export async function startTrees(files) {
  const choice = files.length === 1 ? "one" : await showDialog(
    html`<p>${files.length > MOST_PHOTOS ? `Name each of these ${files.length} photos as a tree of its own? One tree takes ${MOST_PHOTOS} at most.` : `Are these ${files.length} photos all of one tree?`}</p>`,
    html`${when(files.length <= MOST_PHOTOS, () => html`<button value="one">One tree</button>`)}<button value="each">Different trees</button><button>Cancel</button>`,
  );
  if (choice === "one") addPhotos(undefined, files);
  if (choice === "each") addSeparateTrees(files);
}

export const welcomeView = () => html`
  <div id="welcome">
    <h1>Which tree is this?</h1>
    <p class="lead">Photograph a leafy twig on the tree, or one leaf flat on plain paper. Your photo goes no further than ${isOnDevice ? "this device" : "the computer that runs leafkey"}.</p>
    <div class="drop">
      <div class="row">${chooser({ id: "photo", label: "Take or choose a photo", primary: true }, startTrees)}${camera("Open the camera", startTrees)}</div>
      <p>or drop or paste one here</p>
    </div>
    ${notice("identify")}
    ${placePicker()}
    <h2>Or try a drawn leaf</h2>
    <div id="examples">
      ${examples.map((name) => html`<button @click=${() => openExample(name)}><img src=${exampleAddress(name)} alt="">${capital(name)}</button>`)}
    </div>
  </div>`;
