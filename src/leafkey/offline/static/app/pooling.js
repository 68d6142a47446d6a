// Joins the photos of a tree into probabilities and a verdict, as leafkey/naming/pooling.py and calibration.py do.
import { argmax, max, meanOf, normalised, softmax, sum } from "./vectors.js";

export function withoutDuplicates(photos, { limits }) {
  const difference = (one, other) => sum(Array.from(one.thumbnail, (level, i) => Math.abs(level - other.thumbnail[i]))) / one.thumbnail.length;
  return photos.filter((one, i) => !photos.slice(0, i).some((other) => difference(one, other) < limits.duplicate_difference));
}

function averaged(photos, prior, { calibrations, limits }) {
  const factor = Math.min(photos.length, limits.most_pooled) ** calibrations[photos[0].graph].pooling;
  const logits = meanOf(photos.map((photo) => photo.logits));
  return softmax(logits.map((logit, label) => logit * factor + Math.log(prior[label]))).map((probability) => probability + 1e-300);
}

/** A photo that agrees with the others, but less surely, does not lower the probability. */
export function pooled(photos, prior, naming) {
  const alone = photos.map((photo) => ({ photo, probabilities: averaged([photo], prior, naming) }));
  if (new Set(alone.map(({ probabilities }) => argmax(probabilities))).size > 1) return averaged(photos, prior, naming);
  const surest = alone.sort((a, b) => max(b.probabilities) - max(a.probabilities)).slice(0, naming.limits.most_pooled);
  const subsets = surest.reduce((sets, { photo }) => [...sets, ...sets.map((set) => [...set, photo])], [[]]).slice(1);
  const options = subsets.map((subset) => averaged(subset, prior, naming));
  return options[argmax(options.map(max))];
}

/** `{ verdict, taxon, genus, probability }`, or nothing if no name is sure enough. `isUnseen(species)` raises its bar. */
export function verdictOf(probabilities, { graph }, bestScore, { calibrations, limits, species, genera }, isUnseen) {
  const calibration = calibrations[graph];
  const needed = (usual, own) => (own.every(isUnseen) ? 1 - limits.unseen_error_factor * (1 - usual) : usual);
  const best = species[argmax(probabilities)];
  if (max(probabilities) >= needed(calibration.species_above, [best]) && bestScore >= calibration.species_score) {
    return { verdict: "species", taxon: best, genus: genera[best.genus], probability: max(probabilities) };
  }
  const [sharpness, members] = [calibration.genus_sharpness, genera.map(() => [])];
  species.forEach(({ genus }, label) => probabilities[label] > 0 && members[genus].push(probabilities[label] ** (1 + sharpness)));
  const byGenus = normalised(members.map((own) => sum(own) / Math.max(own.length, 1) ** sharpness));
  const index = argmax(byGenus);
  const own = species.filter(({ genus }) => genus === index);
  const enough = own.length > 1 ? calibration.familiar_score : calibration.species_score;
  if (byGenus[index] < needed(calibration.genus_above, own) || bestScore < enough) return undefined;
  return { verdict: "genus", taxon: genera[index], genus: genera[index], probability: byGenus[index] };
}
