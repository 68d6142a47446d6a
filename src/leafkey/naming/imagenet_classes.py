"""What the ImageNet-21k classifier says of a picture, in terms of the species table.

It has classes for over half of the species, for most of their genera, and for thousands of other plants and things.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from leafkey.arrays import Floats, Indices, Mask, Pixels
from leafkey.naming.kriging import Variances, species_covariance
from leafkey.networks.imagenet21k import IMAGENET21K
from leafkey.species.table import DATA_FOLDER, all_species, genera_of, genus_of
from leafkey.user_tables import read_table

CLASSES_FILE = DATA_FOLDER / "imagenet21k.csv"
CROPS = 2
CENTRAL_SHARE = 0.55
_VARIANCES = Variances(genus=0.5, name=1, botany=0.3, species=0.5, cell=0, image=0)


def crop_embeddings(view: Pixels) -> Iterator[Floats]:
    """The whole picture, and then its mirrored centre. Each is computed only when it is asked for."""
    yield IMAGENET21K.embedding(view)
    top, left = (round(side * (1 - CENTRAL_SHARE) / 2) for side in view.shape[:2])
    yield IMAGENET21K.embedding(np.ascontiguousarray(view[top : -top or None, left : -left or None][:, ::-1]))


@dataclass(frozen=True)
class ClassTable:
    species: list[str]
    """All of the table's, sorted."""
    plants: Indices
    """The network's classes that are plants or their parts."""
    of_species: Floats
    """Of shape (plants, species): 1 where the class is that species."""
    of_genus: Floats
    """The same where it is of that species' genus."""

    @cached_property
    def listed(self) -> Indices:
        """The network's classes that are of the table's genera."""
        return np.asarray(self.plants[self.of_genus.any(axis=1)])

    def shares(self, logits: Floats) -> tuple[Floats, Floats]:
        """The log odds that each picture shows a plant, and that this plant is of one of the table's genera."""
        weights = np.exp(logits - logits.max(axis=1, keepdims=True), dtype=float) + 1e-30
        plants = weights[:, self.plants].sum(axis=1)
        listed = weights[:, self.listed].sum(axis=1)
        return _log_odds(plants, weights.sum(axis=1)), _log_odds(listed, plants)

    def plant_logits(self, logits: Floats) -> Floats:
        own = logits[:, self.plants]
        return np.asarray(own - own.mean(axis=1, keepdims=True))

    @cached_property
    def members(self) -> Floats:
        """Of shape (plants, 2 * species): each class's weight in each species, and then in each species' genus."""
        # Dividing by the root of its size keeps a large genus from winning by numbers alone.
        return np.hstack([self.of_species, self.of_genus / self.of_genus.sum(axis=0).clip(1) ** 0.5])

    def taxon_logits(self, plant_logits: Floats) -> Floats:
        """For each column of `members`, the log-sum-exp of its classes; 0 if it has none."""
        return np.asarray(np.log(np.exp(plant_logits) @ self.members + self._is_empty))

    @cached_property
    def _is_empty(self) -> Mask:
        return np.asarray(~self.members.any(axis=0))

    def features(self, taxon_logits: Floats) -> Floats:
        """Of shape (pictures, species, 7), and affine in `taxon_logits`.

        They are a species' own logit; its relatives' and its genus's, each apart for species with and without a class;
        and whether it and its genus have a class.
        """
        has_class, genus_has_class = np.split(~self._is_empty, 2)
        own, genus = np.split(taxon_logits, 2, axis=1)
        mean = own[:, has_class].mean(axis=1, keepdims=True)
        own, genus = (own - mean) * has_class, (genus - mean) * genus_has_class
        relatives, ones = own[:, has_class] @ self._kriging_weights, np.ones_like(own)
        columns = (own, relatives * has_class, relatives * ~has_class, genus * has_class, genus * ~has_class)
        return np.stack([*columns, ones * has_class, ones * genus_has_class], axis=2, dtype=np.float32)

    @cached_property
    def _kriging_weights(self) -> Floats:
        """The weights by which each species' logit is predicted from those of all the others that have a class."""
        has_class, covariance = self.of_species.any(axis=0), species_covariance(self.species, _VARIANCES)
        precision = np.linalg.inv(covariance[np.ix_(has_class, has_class)])
        weights = precision @ covariance[has_class]
        weights[:, has_class] = np.eye(len(precision)) - precision / np.diag(precision)
        return np.asarray(weights, np.float32)


def _log_odds(part: Floats, whole: Floats) -> Floats:
    return np.asarray(np.log(part) - np.log((whole - part).clip(1e-12 * whole)))


@cache
def class_table() -> ClassTable:
    rows, species = read_table(CLASSES_FILE, ("class", "taxon")), np.unique([one.name for one in all_species()])
    taxa = np.array([row["taxon"] for row in rows])
    genera, genus = genera_of(species)
    of_genus = (np.array(list(map(genus_of, taxa.tolist())))[:, None] == genera)[:, genus]
    plants = np.array([int(row["class"]) for row in rows])
    return ClassTable(
        species.tolist(), plants, (taxa[:, None] == species).astype(np.float32), of_genus.astype(np.float32)
    )
