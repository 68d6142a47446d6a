// The field guide, with the page's own views.
import { GUIDE_TABS, startPage } from "../page.js";
import { say } from "../state/store.js";
import { html, showDialog } from "../views/parts.js";
import { release } from "./backend.js";
import { offerDownload } from "./download.js";
import { isOutdated } from "./release.js";

function offerUpdate() {
  const offer = document.createElement("div");
  offerDownload(offer);
  showDialog(html`<h2>A new version</h2><p>This one works until the new one is complete. Your notebook is kept.</p>${offer}`, html`<button>Close</button>`);
}

startPage({
  tabs: GUIDE_TABS,
  footer: html`<a href="licences/NOTICE.txt" target="_blank">Licences</a>. Your notebook is kept on this device, and nowhere else.`,
  clearing: ["Delete the notebook from this device?"],
});

isOutdated(release).then((is) => is && say("all", "There is a new version of the guide.", { label: "See its size", act: offerUpdate }));
