"""The picture of each of a model's species."""

import numpy as np

from leafkey.naming.descriptors.profile_traits import TERMS
from leafkey.naming.model import Model
from leafkey.species.pictures import Picture, picture_of
from leafkey.species.table import lookup
from leafkey.terms import BLADE_TYPES

# The share of a species' measured leaves that must be single blades. Half a compound leaf does not mirror well.
_MIN_SHARE_OF_BLADES = 0.7


def species_picture(model: Model, species: str) -> Picture | None:
    """The built-in picture; or, for a user's own species, the outline of its most typical training leaf."""
    is_users_own = species in model.added or not (model.is_general or lookup(species).family)
    if (picture := picture_of(species)) or not is_users_own or species not in model.species:
        return picture
    label = model.species.index(species)
    side = model.profiles.half_outline[label].reshape(-1, 2).astype(float)
    share = model.profiles.leaf_type[label, np.isin(TERMS["leaf_type"], BLADE_TYPES)].sum()
    if not (share >= _MIN_SHARE_OF_BLADES and np.isfinite(side).all()):
        return None
    outline = np.vstack([side, side[::-1] * [1, -1]])
    return Picture.of([outline], [], "Half of one of the leaves that the model learnt from, mirrored.")
