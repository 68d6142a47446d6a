"""The result of an evaluation, and the figures drawn from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leafkey.arrays import Floats, Indices, Mask
from leafkey.species.table import genus_of
from leafkey.training.dataset import Example

MOST_RANKS = 10
NO_ANSWER = -1


@dataclass(frozen=True)
class Trial:
    """One run: the rows that were tested, and each one's best classes in order."""

    rows: Indices
    ranking: Indices
    lead: Floats
    """How far the first class scored above the second."""

    @classmethod
    def of(cls, rows: Indices, scores: Floats) -> "Trial":
        order = np.argsort(-scores, axis=1, kind="stable")[:, :MOST_RANKS]
        best = np.take_along_axis(scores, order, axis=1)
        finite = np.nan_to_num(best, neginf=0)
        return cls(rows, np.where(np.isfinite(best), order, NO_ANSWER), finite[:, 0] - finite[:, :2][:, -1])


@dataclass(frozen=True)
class Evaluation:
    method: str
    target: str
    design: str
    examples: Sequence[Example]
    classes: Indices
    allowed: Mask
    """For each example and class, whether that answer is right."""
    trials: Sequence[Trial]

    @cached_property
    def _pooled(self) -> tuple[Indices, Indices, Mask]:
        """Over all runs: the rows, the first answers, and whether a right answer had come by each rank."""
        rows = np.concatenate([trial.rows for trial in self.trials])
        ranking = np.concatenate([trial.ranking for trial in self.trials])
        hits = self.allowed[rows[:, None], ranking] & (ranking != NO_ANSWER)
        return rows, ranking[:, 0], np.logical_or.accumulate(hits, axis=1)

    @property
    def top_k(self) -> list[float]:
        """Accuracy within the first 1 to 10 answers."""
        curve = self._pooled[2].mean(axis=0)
        return [float(curve[min(rank, len(curve) - 1)]) for rank in range(MOST_RANKS)]

    @cached_property
    def confusion(self) -> Floats:
        """Truth by answer. A wrong answer is shared among the allowed classes (Cerutti et al., 5.3)."""
        rows, answers, hits = self._pooled
        answered = np.eye(len(self.classes))[answers] * (answers != NO_ANSWER)[:, None]
        shared = self.allowed[rows] / self.allowed[rows].sum(axis=1, keepdims=True)
        return np.asarray(np.where(hits[:, :1], answered, shared).T @ answered / len(self.trials))

    def worst_mistakes(self, count: int) -> list[tuple[Example, str]]:
        """The first run's wrong answers that were given with the widest lead."""
        trial = self.trials[0]
        answers = trial.ranking[:, 0]
        wrong = np.flatnonzero((answers != NO_ANSWER) & ~self.allowed[trial.rows, answers])
        return [
            (self.examples[trial.rows[n]], str(self.classes[answers[n]]))
            for n in wrong[np.argsort(-trial.lead[wrong])][:count]
        ]

    def summary(self) -> dict[str, Any]:
        rows, answers, hits = self._pooled
        first = self.trials[0]
        species = np.array([one.species for one in self.examples])[rows]
        sources = np.array([one.source for one in self.examples])[rows]
        figures: dict[str, Any] = {
            "method": self.method,
            "target": self.target,
            "design": self.design,
            "images": len(first.rows),
            "failed": int((first.ranking[:, 0] == NO_ANSWER).sum()),
            **{f"top{k}": self.top_k[k - 1] for k in (1, 2, 5)},
        }
        if self.target == "species":
            genera = np.array([genus_of(name) for name in self.classes])
            figures["genus"] = float(
                ((genera[answers] == genera[self.allowed[rows].argmax(axis=1)]) & (answers != NO_ANSWER)).mean()
            )
        else:
            shares = self.allowed[rows].mean(axis=0)
            figures |= {
                "commonest_term": str(self.classes[shares.argmax()]),
                "commonest_term_top1": float(shares.max()),
            }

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
