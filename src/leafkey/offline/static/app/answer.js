// From the evidence of a tree's photos to its answer, in the steps of leafkey/naming/answer.py.
// `naming` holds every threshold and sentence, from leafkey/offline/naming_data.py. Its pairs of texts are indexed by
// whether the plant may be touched.
import { isCovered, priorAt } from "./place_prior.js";
import { pooled, verdictOf, withoutDuplicates } from "./pooling.js";
import { argmax, max, meanOf, normalised, sum } from "./vectors.js";

const filled = (template, values) => template.replace(/{(\w+)}/g, (_, name) => values[name]);
const rounded = (probability) => Number(probability.toFixed(4));

function priorOf(photos, near, { is_general: isGeneral, default_prior: usual, places, sentences, species }) {
  const position = near ?? (isGeneral && photos.find((photo) => photo.position)?.position);
  if (!position) return { prior: usual, placeNotes: [] };
  const where = near ? sentences.given_place : sentences.photo_place;
  if (!isCovered(position, places)) return { prior: usual, placeNotes: [filled(sentences.place_not_covered, { where })] };
  const prior = priorAt(position, places).map((weight, label) => (species[label].is_added ? 1 : weight));
  return { prior, placeNotes: [filled(sentences.place_covered, { where })] };
}

function verdictSentence({ verdict, taxon, probability }, { sentences, likelihoods, limits }) {
  const [, likely] = likelihoods.find(([least]) => probability >= least);
  return filled(sentences[verdict], { likely, called: taxon.called, percent: Math.min(Math.round(100 * probability), limits.most_percent) });
}

function warningOf(rivals, distributions, { species, limits }) {
  const ofHarmful = distributions.map((probabilities) => probabilities.map((one, label) => (species[label].warning ? one : 0)));
  if (!rivals.some((label) => species[label].warning) && max(ofHarmful.map(sum)) < limits.warning_probability) return null;
  return species[argmax(species.map((_, label) => max(ofHarmful.map((own) => own[label]))))].warning;
}

function distinguishingTrait(ours, theirs, template, names) {
  const pairs = Object.keys(ours).filter((name) => theirs[name]).map((name) => [ours[name], theirs[name]]);
  const gaps = pairs.map(([one, other]) => {
    if (one.terms.length) return one.terms.some((term) => other.terms.includes(term)) ? 0 : Infinity;
    return Math.max(one.low - other.high, other.low - one.high) / one.tolerance;
  });
  if (max(gaps) <= 1) return undefined;
  const [one, other] = pairs[argmax(gaps)];
  return filled(template, { part: one.part, first: one.phrase, second: other.phrase, ...names });
}

function tellApart(labels, mayTouch, { species, sentences }) {
  const [first, second] = labels.map((label) => species[label]);
  if (first.contrasts[labels[1]]) return first.contrasts[labels[1]][mayTouch];
  const names = { first_name: first.in_words, second_name: second.in_words };
  const parts = [distinguishingTrait(first.traits, second.traits, sentences.look_at, names), first.titled_marks[mayTouch], second.titled_marks[mayTouch]];
  return parts.filter(Boolean).join(" ") || filled(sentences.no_difference, names);
}

/** The verdict as `verdictOf` gives it, in `named`, and its `sentence`. `each` has each photo's own probabilities. */
function judged(photos, unrestricted, probabilities, each, naming) {
  const { species, sentences, limits, calibrations } = naming;
  const alone = each.map((own, i) => verdictOf(own, photos[i], max(photos[i].scores), naming, () => false)?.genus.kind);
  const kinds = [...new Set(alone.filter(Boolean))];
  if (kinds.length > 1) return { sentence: filled(sentences.disagreeing, { kinds: kinds.join(" and ") }) };
  if (photos.every((photo) => photo.unlisted > limits.unlisted_probability)) return { sentence: sentences.unlisted };

  const ofListed = (values) => values.filter((_, label) => species[label].is_listed);
  if (sum(ofListed(unrestricted)) < limits.min_listed_share) return { sentence: sentences.unfamiliar };
  const bestScore = (photo) => max(ofListed(photo.scores));
  // Each photo has its own thresholds, and the strongest verdict counts.
  const verdicts = photos.map((photo) => verdictOf(probabilities, photo, bestScore(photo), naming, (one) => one.is_unseen));
  const named = verdicts.find((one) => one?.verdict === "species") ?? verdicts.find(Boolean);
  if (named) return { named, sentence: verdictSentence(named, naming) };
  const isFamiliar = photos.some((photo) => bestScore(photo) >= calibrations[photo.graph].familiar_score);
  return { sentence: isFamiliar ? sentences.unsure : sentences.unfamiliar };
}

/** Each photo has `scores` and `logits` from a `graph`, `unlisted`, a `thumbnail` and any `position`, which `near` overrides. */
export function conclude(photos, naming, near) {
  const { species, sentences, limits } = naming;
  const [distinct, { prior, placeNotes }] = [withoutDuplicates(photos, naming), priorOf(photos, near, naming)];
  const unrestricted = pooled(distinct, prior, naming);
  const probabilities = normalised(unrestricted.map((one, label) => (species[label].is_listed ? one : 0)));
  const each = distinct.length > 1 ? distinct.map((photo) => pooled([photo], prior, naming)) : [];
  const scores = meanOf(distinct.map((photo) => photo.scores));
  const ranked = [...species.keys()].filter((label) => species[label].is_listed)
    .sort((a, b) => probabilities[b] - probabilities[a] || scores[b] - scores[a]);
  const { named, sentence } = judged(distinct, unrestricted, probabilities, each, naming);
  // Neither the place nor the checklist can suppress a warning.
  const anywhere = pooled(distinct, species.map(() => 1), naming);
  const warning = warningOf(ranked.slice(0, limits.top_rivals), [anywhere, probabilities, ...each], naming);
  const [mayTouch, first] = [Number(!warning), species[ranked[0]]];

  return {
    verdict: named?.verdict ?? "unknown",
    name: named?.taxon.name ?? null,
    summary: warning ? `${warning} ${sentence}` : sentence,
    candidates: ranked.slice(0, limits.top).map((label) => ({
      species: species[label].name,
      probability: rounded(probabilities[label]),
      common_name: species[label].common_name,
      agrees: [],
      differs: [],
      field_marks: species[label].field_marks[mayTouch],
      from_name_alone: species[label].is_unseen,
    })),
    tell_apart: ranked.length > 1 ? tellApart(ranked.slice(0, 2), mayTouch, naming) : null,
    advice: named?.verdict === "species" ? [] : naming.advice[mayTouch],
    method: naming.method,
    notes: [
      ...placeNotes,
      ...(distinct.length < photos.length ? [sentences.copies] : []),
      ...(first.is_unseen ? [filled(sentences.unseen, { species: first.name })] : []),
    ],
    common_name: named?.taxon.common_name ?? null,
    warning,
    probability: named ? rounded(named.probability) : null,
  };
}
