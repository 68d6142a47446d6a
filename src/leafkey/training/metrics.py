"""The result of an evaluation, and the figures drawn from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy

from leafkey.arrays import Floats, Indices, Mask
from leafkey.naming.answer import Answer
from leafkey.naming.calibration import calibration_error
from leafkey.species.table import genus_of
from leafkey.terms import Target, Verdict
from leafkey.training.dataset import Example

MAX_RANKS = 10
NO_ANSWER = -1


@dataclass(frozen=True)
class Trial:
    """One run: the rows that were tested, and each one's top classes in order."""

    rows: Indices
    ranking: Indices
    lead: Floats
    """How far the first class scored above the second."""

    @classmethod
    def of(cls, rows: Indices, scores: Floats) -> "Trial":
        order = np.argsort(-scores, axis=1, kind="stable")[:, :MAX_RANKS]
        best = np.take_along_axis(scores, order, axis=1)
        finite = np.nan_to_num(best, neginf=0)
        return cls(rows, np.where(np.isfinite(best), order, NO_ANSWER), finite[:, 0] - finite[:, :2][:, -1])


@dataclass(frozen=True, repr=False)
class Evaluation:
    method: str
    target: str
    design: str
    examples: Sequence[Example]
    classes: Indices
    allowed: Mask
    """For each example and class, whether that answer is right."""
    trials: Sequence[Trial]
    answers: Mapping[int, Answer] = field(default_factory=dict)
    """The full answer for each row, if an existing model was scored."""
    training_images: int = 0
    """How many of the given images were among the model's training images."""

    @cached_property
    def _pooled(self) -> tuple[Indices, Indices, Mask]:
        """Over all runs: the rows, the top-ranked classes, and whether a right answer is within each rank."""
        rows = np.concatenate([trial.rows for trial in self.trials])
        ranking = np.concatenate([trial.ranking for trial in self.trials])
        hits = self.allowed[rows[:, None], ranking] & (ranking != NO_ANSWER)
        return rows, ranking[:, 0], np.logical_or.accumulate(hits, axis=1)

    @property
    def top_k(self) -> list[float]:
        """Accuracy within the first 1 to 10 answers."""
        curve = self._pooled[2].mean(axis=0)
        return [float(curve[min(rank, len(curve) - 1)]) for rank in range(MAX_RANKS)]

    @cached_property
    def confusion(self) -> Floats:
        """Truth by answer. A wrong answer is shared among the allowed classes (Cerutti et al., 5.3)."""
        rows, answers, hits = self._pooled
        answered = (answers[:, None] == np.arange(len(self.classes))).astype(np.float32)
        shared = self.allowed[rows] / self.allowed[rows].sum(axis=1, keepdims=True)
        return np.asarray(np.where(hits[:, :1], answered, shared).T @ answered / len(self.trials))

    def worst_mistakes(self, count: int) -> list[tuple[Example, str]]:
        """The first run's wrong answers with the widest margin over the runner-up."""
        trial = self.trials[0]
        answers = trial.ranking[:, 0]
        wrong = np.flatnonzero((answers != NO_ANSWER) & ~self.allowed[trial.rows, answers])
        return [
            (self.examples[trial.rows[n]], str(self.classes[answers[n]]))
            for n in wrong[np.argsort(-trial.lead[wrong])][:count]
        ]

    def _verdict_metrics(self) -> dict[str, Any]:
        """The coverage and precision of verdicts, and the calibration error of the top probability."""
        pairs = [(answer, self.examples[row].species) for row, answer in self.answers.items()]

        def tally(*kinds: Verdict) -> dict[str, float | None]:
            right = [
                one.name == (name if one.verdict is Verdict.SPECIES else genus_of(name))
                for one, name in pairs
                if one.verdict in kinds
            ]
            return {"given": len(right) / len(self.examples), "right": float(np.mean(right)) if right else None}

        confidence, right = np.array(
            [(one.candidates[0].probability, one.candidates[0].species == name) for one, name in pairs]
        ).T
        return {
            "verdicts": tally(Verdict.SPECIES, Verdict.GENUS),
            "species_verdicts": tally(Verdict.SPECIES),
            "genus_verdicts": tally(Verdict.GENUS),
            "calibration_error": calibration_error(confidence, right),
            "training_images": self.training_images,
        }

    def __repr__(self) -> str:
        return f"<Evaluation of {self.method}, {self.design}: top 1 {self.top_k[0]:.1%}, top 5 {self.top_k[4]:.1%}>"

    def summary(self) -> dict[str, Any]:
        """The figures that ``leafkey evaluate --format json`` prints.

        Returns
        -------
        dict
            Accuracies are shares from 0 to 1, over all runs. The keys are:

            - ``method``, ``target``, ``design``: what was evaluated, and how the data was split.
            - ``images``, ``failed``: the number of test images in a run, and of those that got no answer.
            - ``top1``, ``top2``, ``top5``: how often a right answer is among the first 1, 2 and 5.
            - ``top_k``: the same for 1 to 10, as a list.
            - ``genus``: for the species target, how often the first answer is in the right genus.
            - ``commonest_term``, ``commonest_term_top1``: for the margin target, the best constant answer and its
              accuracy.
            - ``intervals``: Wilson's 95% interval for each of ``top1``, ``top2``, ``top5`` and ``genus``. They treat
              images as independent, so they are too narrow if many come from one tree.
            - ``per_source``, ``per_species``: ``images`` and ``top1`` for each.
            - ``confusions``: up to ten of the commonest mistakes, each with ``truth``, ``answer`` and ``count``.

            If an existing model was scored, there are also:

            - ``verdicts``, ``species_verdicts``, ``genus_verdicts``: the share of images that were ``given`` such a
              verdict, and the share of those that were ``right`` (None if there were none).
            - ``calibration_error``: the expected calibration error of the first candidate's probability.
            - ``training_images``: how many of the given images the model had been trained on.
        """
        rows, answers, hits = self._pooled
        first = self.trials[0]
        species = np.array([one.species for one in self.examples])[rows]
        sources = np.array([one.source for one in self.examples])[rows]
        figures: dict[str, Any] = {
            "method": str(self.method),
            "target": str(self.target),
            "design": self.design,
            "images": len(first.rows),
            "failed": int((first.ranking[:, 0] == NO_ANSWER).sum()),
            **{f"top{k}": self.top_k[k - 1] for k in (1, 2, 5)},
        }
        if self.target == Target.SPECIES:
            genera = np.array([genus_of(name) for name in self.classes])
            figures["genus"] = float(
                ((genera[answers] == genera[self.allowed[rows].argmax(axis=1)]) & (answers != NO_ANSWER)).mean()
            )
        else:
            terms = self.allowed[rows].mean(axis=0)
            figures |= {
                "commonest_term": str(self.classes[terms.argmax()]),
                "commonest_term_top1": float(terms.max()),
            }

        shares = {key: figures[key] for key in ("top1", "top2", "top5", "genus") if key in figures}
        figures["intervals"] = {key: _interval(share, len(first.rows)) for key, share in shares.items()}
        figures |= self._verdict_metrics() if self.answers else {}

        def by(labels: Indices) -> dict[str, dict[str, float]]:
            return {
                name: {
                    "images": int((labels == name).sum() / len(self.trials)),
                    "top1": float(hits[labels == name, 0].mean()),
                }
                for name in np.unique(labels[labels != ""]).tolist()
            }

        mistaken = self.confusion * (1 - np.eye(len(self.classes)))
        commonest = zip(
            *np.unravel_index(np.argsort(-mistaken, axis=None, kind="stable")[:10], mistaken.shape), strict=True
        )
        confusions = [
            {
                "truth": str(self.classes[truth]),
                "answer": str(self.classes[answer]),
                "count": round(float(mistaken[truth, answer]), 2),
            }
            for truth, answer in commonest
            if mistaken[truth, answer] > 0
        ]
        return figures | {
            "top_k": self.top_k,
            "per_source": by(sources),
            "per_species": by(species),
            "confusions": confusions,
        }


def _interval(share: float, count: int) -> list[float]:
    """Wilson's 95% interval. It takes the images as independent, which those of one tree are not."""
    found = scipy.stats.binomtest(round(share * count), count).proportion_ci(method="wilson")
    return [float(found.low), float(found.high)]
