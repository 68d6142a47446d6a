"""Random synthetic leaves, for training the small networks and for property tests."""

import numpy as np

from leafkey.drawn.shapes import LeafForm, ToothForm

_TOOTH_FORMS: tuple[ToothForm, ...] = ("serrate", "serrate", "dentate", "crenate", "doubly_serrate", "spiny")


def random_form(rng: np.random.Generator) -> LeafForm:
    """A simple, pinnately lobed, palmately lobed or compound leaf, with or without teeth."""
    kind = rng.choice(["simple", "pinnate", "palmate", "compound"], p=[0.62, 0.1, 0.18, 0.1])
    tooth_form = _TOOTH_FORMS[rng.integers(len(_TOOTH_FORMS))]
    most_teeth = 8 if kind == "palmate" else {"doubly_serrate": 18, "spiny": 10}.get(tooth_form, 42)
    teeth = int(rng.integers(3 if kind == "palmate" else 6, most_teeth)) * (kind != "pinnate" and rng.random() < 0.7)
    pitch = (0.3 if kind == "palmate" else 1.0) / max(teeth, 1)
    width = rng.uniform(*{"simple": (0.2, 0.95), "compound": (0.25, 0.45)}.get(kind, (0.5, 0.75)))
    leaflets = int(rng.choice([3, 5, 7, 9, 11])) if kind == "compound" else 1
    return LeafForm(
        width=width,
        widest_at=rng.uniform(0.3, 0.52) if kind == "simple" else rng.uniform(0.45, 0.65),
        base_angle=rng.uniform(50, 130) if kind == "pinnate" else min(260, width * rng.uniform(170, 310)),
        apex_angle=rng.uniform(80, 170) if kind == "pinnate" else min(150, width * rng.uniform(30, 160)),
        teeth=teeth,
        tooth_form=tooth_form,
        tooth_height=min(pitch * rng.uniform(0.22, 0.45), 0.035, 0.06 * width),
        palmate_lobes=int(rng.choice([3, 5, 7])) if kind == "palmate" else 1,
        pinnate_lobes=int(rng.integers(3, 7)) if kind == "pinnate" else 0,
        lobe_depth=rng.uniform(0.33, 0.6),
        petiole=rng.uniform(0.15, 0.5),
        petiole_width=rng.uniform(0.01, 0.025),
        bend=rng.normal(0, 0.012),
        leaflets=leaflets,
        leaflets_radiate=1 < leaflets < 9 and rng.random() < 0.6,
    )
