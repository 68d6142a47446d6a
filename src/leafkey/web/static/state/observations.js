// The notebook's trees as Darwin Core occurrences.
import { outlineOf, sourceOf } from "./naming.js";
import { districtOf, uncertaintyOf } from "./places.js";
import { taxonOf } from "./reference.js";
import { saveCsv } from "./saving.js";
import { setting } from "./store.js";
import { answerOf, dateOf, dayOf, recordedPlace } from "./trees.js";

const COLUMNS = [
  "occurrenceID", "basisOfRecord", "eventDate", "scientificName", "taxonRank", "kingdom", "family", "genus",
  "vernacularName", "identifiedBy", "dateIdentified", "identificationVerificationStatus", "identificationRemarks",
  "occurrenceRemarks", "decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters",
  "locality", "recordedBy", "previousIdentifications", "georeferenceRemarks", "dataGeneralizations",
];

function taxonColumns({ name, rank, common_name: commonName, family }) {
  return { scientificName: name, taxonRank: rank, family, genus: family && name.split(" ")[0], vernacularName: commonName };
}

/** A person's name for the tree comes first, and leafkey's own stands beside it. */
function identification(tree) {
  const [answer, { by, given }] = [answerOf(tree), sourceOf(tree)];
  if (tree.named) {
    return {
      ...taxonColumns(tree.named),
      basisOfRecord: "HumanObservation",
      identifiedBy: setting("observer") || "the observer",
      dateIdentified: tree.named.on,
      identificationRemarks: `Named by the observer.${answer ? ` Answer of ${by}: ${answer.summary}` : ""}`,
      previousIdentifications: answer?.name && `${answer.name} (${by}, ${dayOf(given)})`,
    };
  }
  return {
    ...taxonColumns(answer.name ? { ...taxonOf(answer.name), rank: answer.verdict } : { name: "Plantae", rank: "kingdom" }),
    basisOfRecord: "MachineObservation",
    identifiedBy: by,
    dateIdentified: dayOf(given),
    identificationRemarks: `Machine identification from a leaf image. ${answer.summary}`,
  };
}

function location(tree, positions) {
  const recorded = positions !== "none" && recordedPlace(tree);
  if (!recorded) return {};
  const place = positions === "rounded" ? districtOf(recorded) : recorded;
  return {
    decimalLatitude: place.position[0],
    decimalLongitude: place.position[1],
    geodeticDatum: "WGS84",
    coordinateUncertaintyInMeters: uncertaintyOf(place),
    locality: place.kind === "town" ? `near ${place.name}` : place.locality,
    georeferenceRemarks: place.isUsual && "The observer's usual place, not one given for this tree.",
    dataGeneralizations: positions === "rounded" ? "Coordinates rounded to 0.1 degrees." : undefined,
  };
}

const occurrence = (tree, positions) => ({
  occurrenceID: `urn:uuid:${tree.id}`,
  eventDate: dateOf(tree),
  kingdom: "Plantae",
  identificationVerificationStatus: "unverified",
  occurrenceRemarks: [tree.note?.trim(), tree.photos.map((photo) => outlineOf(photo)?.description).find(Boolean)].filter(Boolean).join(" | "),
  recordedBy: setting("observer"),
  ...identification(tree),
  ...location(tree, positions),
});

/** Text that a spreadsheet would take for a formula gets an apostrophe. */
function cell(value = "") {
  if (typeof value !== "string") return value ?? "";
  const text = /^(\s*[=+\-@]|[\t\r\n])/.test(value) ? `'${value}` : value;
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `positions` is "none", "rounded" or "exact". */
export function exportObservations(trees, positions) {
  const rows = trees.map((tree) => occurrence(tree, positions)).map((row) => COLUMNS.map((column) => cell(row[column])));
  saveCsv([COLUMNS, ...rows].map((row) => `${row.join(",")}\n`).join(""), "observations.csv");
}
