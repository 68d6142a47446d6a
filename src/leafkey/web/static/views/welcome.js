import { examples } from "../state/reference.js";
import { addPhotos, openExample } from "../state/trees.js";
import { capital, chooser, html, notice } from "./parts.js";
import { placePicker } from "./place.js";

export const welcomeView = () => html`
  <div id="welcome">
    <h1>Which tree is this?</h1>
    <p class="lead">Photograph a spray on the tree, or one leaf flat on plain paper. Your photo goes no further than the computer that runs leafkey.</p>
    <div class="drop">
      ${chooser({ id: "photo", label: "Take or choose a photo", primary: true }, (files) => addPhotos(undefined, files))}
      <p>or drop or paste one here</p>
    </div>
    ${placePicker()}
    ${notice("identify")}
    <h2>Or try a drawn leaf</h2>
    <div id="examples">
      ${examples.map((name) => html`<button @click=${() => openExample(name)}><img src="/api/examples/${name}.jpg" alt="">${capital(name)}</button>`)}
    </div>
  </div>`;
