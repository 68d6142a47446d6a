"""The steps by which one photo came to its name, and no others."""

import numpy as np

from leafkey.geometry.raster import shrink
from leafkey.naming.descriptors.appearance import cut_out
from leafkey.naming.evidence import Evidence
from leafkey.naming.methods import METHODS
from leafkey.naming.model import Model
from leafkey.naming.model_input import ModelInput
from leafkey.output.overlay import close_up
from leafkey.output.stages import Step, paper_views
from leafkey.species.table import in_words

_SIDE_PX = 480
# The view of the papers behind each of their descriptors.
_PAPERS = {"quartile": "quartiles", "hu": "alignment", "polygon": "parts", "margin": "scale_space"}


def steps_to_name(model_input: ModelInput, evidence: Evidence, model: Model) -> list[Step]:
    descriptors, reading, steps = METHODS[model.method].descriptors, model_input.reading, []
    if model_input.view is not None:
        text = "A network that has learnt from millions of photos sums up this view: its foliage, colour and texture."
        text += (
            " A second network, which has learnt the names of many plants, gives its opinion." * evidence.has_imagenet
        )
        steps.append(Step("The view as a whole", text, shrink(model_input.view, _SIDE_PX)))
    if reading and "leaf_view" in descriptors:
        text = "The leaf is cut out and stood upright, and a network sums up its veins, colour and texture."
        steps.append(Step("The leaf alone", text, cut_out(reading)[0].astype(np.uint8)))
    if reading and "signature" in descriptors:
        text = "The blade's shape, its teeth and the length of its petiole are measured."
        steps.append(Step("Its outline", text, close_up(reading, _SIDE_PX)))
    if reading and (used := [view for name, view in _PAPERS.items() if name in descriptors]):
        steps += [step for view, step in paper_views(reading).items() if view in used]
    closest = ", ".join(in_words(model.species[label]) for label in np.argsort(-evidence.scores)[:3].tolist())
    text = f"That is compared with each of {len(model.species)} species. By looks alone, the closest are: {closest}."
    odds = ", and trees that are common are favoured" * model.is_general
    weighing = f"All the tree's photos are pooled{odds}. A name is given only if it stands out enough to be trusted."
    return [*steps, Step("The comparison", text), Step("The verdict", weighing)]
