// The page that `leafkey serve` shows: the field guide and the workbench.
import { GUIDE_TABS, startPage } from "./page.js";
import { folder } from "./state/requests.js";
import { go, route, say } from "./state/store.js";
import { addScans } from "./state/uploads.js";
import { batchView } from "./views/batch.js";
import { checkView } from "./views/check.js";
import { load as loadMetadata, metadataView } from "./views/metadata.js";
import { reporting } from "./views/parts.js";
import { leavesView, resultsView } from "./views/results.js";

const { Identify, Notebook, ...reference } = GUIDE_TABS;

function receiveScans(files) {
  if (route()[0] === "metadata") loadMetadata(files);
  else if (folder) say(route()[0], `To add images, copy them into the folder ${folder}.`);
  else reporting("measure", addScans)(files);
}

if (folder && !location.hash) go("#measure", true);
startPage({
  tabs: { Identify, Notebook, Measure: { measure: batchView, check: checkView, metadata: metadataView, leaves: leavesView, results: resultsView }, ...reference },
  footer: folder ? "Corrections and metadata are kept in the folder, and your notebook in this browser." : "Your work is kept in this browser, and nowhere else.",
  clearing: ["Delete the notebook, the batch and its corrections from this browser?", ...(folder ? ["The folder and its tables stay as they are."] : [])],
  receiveScans,
});
