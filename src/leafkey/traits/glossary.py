"""The botanical terms that leafkey uses, each with a plain definition, a tree that shows it, and a drawing."""

from dataclasses import dataclass, replace

import numpy as np

from leafkey.arrays import Points
from leafkey.drawn.shapes import LeafForm, LeafGeometry, construct
from leafkey.drawn.svg import leaf_svg

_WITHOUT_SIDE_VEINS = ("fan_shaped", "needle", "scale")


@dataclass(frozen=True)
class Term:
    name: str
    group: str
    definition: str
    species: str
    """One that shows it well."""
    example: LeafForm

    def svg(self) -> str:
        leaf = construct(self.example)
        if self.name in _WITHOUT_SIDE_VEINS:
            leaf = replace(leaf, veins=())
        return leaf_svg(leaf, self.pointer(leaf))

    def pointer(self, leaf: LeafGeometry) -> tuple[Points, ...]:
        """The point that the arrow indicates, and the direction it comes from. Empty for a whole-leaf term."""
        blade, right = leaf.blades[0], np.array([0.0, 1.0])
        side = blade[(blade[:, 1] > 0) & (np.abs(blade[:, 0] - 0.55) < 0.15)]
        if self.name in ("tooth", "leaflet"):
            points = leaf.tooth_tips if self.name == "tooth" else np.array([one.mean(axis=0) for one in leaf.blades])
            return points[points[:, 1].argmax()], right
        if self.name in ("sinus", "lobe"):
            return side[side[:, 1].argmin()] if self.name == "sinus" else blade[blade[:, 1].argmax()], right
        if "margin" in (self.name, self.group.lower()):
            return side[side[:, 1].argmax()], right
        if "base" in (self.name, self.group.lower()):
            return leaf.base, np.array([-1, 0.5])
        if "apex" in (self.name, self.group.lower()):
            return leaf.apex, np.array([1, 0.5])
        inner = {"blade": (0.5, 0.14), "midvein": (0.55, 0), "petiole": (-0.35, 0.02)}
        return (np.array(inner[self.name]), right) if self.name in inner else ()


def _group(group: str, *terms: tuple[str, str, str, LeafForm]) -> tuple[Term, ...]:
    return tuple(Term(name, group, definition, species, example) for name, definition, species, example in terms)


_F = LeafForm
_TOOTHED = _F(teeth=9, tooth_height=0.035)
GLOSSARY = (
    *_group(
        "Parts",
        ("blade", "The flat part of the leaf.", "Fagus sylvatica", _F()),
        (
            "petiole",
            "The leaf stalk, which joins the blade to the twig.",
            "Populus tremula",
            _F(petiole=0.7, petiole_width=0.035),
        ),
        ("midvein", "The main vein, which runs from the stalk to the tip.", "Prunus laurocerasus", _F(width=0.4)),
        ("base", "The end of the blade where the stalk joins it.", "Tilia cordata", _F(base_angle=170, width=0.7)),
        ("apex", "The tip of the leaf.", "Betula pendula", _F(apex_angle=25)),
        ("margin", "The edge of the blade.", "Ilex aquifolium", _F(teeth=16)),
        ("tooth", "A small point or bump on the edge of the blade.", "Castanea sativa", _TOOTHED),
        ("sinus", "The notch between two teeth or two lobes.", "Quercus palustris", _F(pinnate_lobes=3, width=0.7)),
        (
            "lobe",
            "A large part of the blade that sticks out, with a deep notch beside it.",
            "Quercus robur",
            _F(palmate_lobes=3),
        ),
        (
            "leaflet",
            "One of the separate blades of a divided leaf. Unlike a whole leaf, it has no bud at its foot.",
            "Fraxinus excelsior",
            _F(leaflets=5, width=0.45),
        ),
    ),
    *_group(
        "Leaf type",
        ("simple", "One blade, which may have lobes along its sides.", "Fagus sylvatica", _F()),
        (
            "palmately_lobed",
            "One blade, with lobes that spread from the base like fingers.",
            "Acer platanoides",
            _F(palmate_lobes=5),
        ),
        ("trifoliate", "Three leaflets.", "Laburnum anagyroides", _F(leaflets=3, leaflets_radiate=True, width=0.5)),
        (
            "palmately_compound",
            "Leaflets that spread from one point.",
            "Aesculus hippocastanum",
            _F(leaflets=7, leaflets_radiate=True, width=0.32, widest_at=0.62, base_angle=30),
        ),
        ("pinnately_compound", "Leaflets along both sides of a stalk.", "Sorbus aucuparia", _F(leaflets=9, width=0.4)),
        ("needle", "Long, narrow and stiff, as on a pine or a fir.", "Pinus sylvestris", _F(width=0.04, petiole=0)),
        (
            "scale",
            "Tiny leaves that overlap along a shoot, as on a cypress.",
            "Thuja occidentalis",
            _F(width=0.13, pinnate_lobes=12, lobe_depth=0.55, petiole=0.05),
        ),
    ),
    *_group(
        "Margin",
        ("entire", "Smooth, without teeth.", "Syringa vulgaris", _F()),
        ("denticulate", "With very small teeth.", "Salix alba", _F(teeth=30, tooth_form="dentate", tooth_height=0.009)),
        ("undulate", "Gently wavy.", "Fagus sylvatica", _F(pinnate_lobes=7, lobe_depth=0.06)),
        (
            "crenate",
            "With rounded teeth.",
            "Cercidiphyllum japonicum",
            _F(teeth=10, tooth_form="crenate", tooth_height=0.03),
        ),
        (
            "serrate",
            "With sharp teeth that point toward the apex, like a saw.",
            "Prunus avium",
            _F(teeth=14, tooth_height=0.028),
        ),
        (
            "dentate",
            "With sharp teeth that point outward.",
            "Viburnum dentatum",
            _F(teeth=9, tooth_form="dentate", tooth_height=0.04),
        ),
        (
            "doubly_serrate",
            "With saw teeth that carry smaller teeth.",
            "Betula pendula",
            _F(teeth=8, tooth_form="doubly_serrate", tooth_height=0.04),
        ),
        ("sinuate", "With broad, shallow bays.", "Populus tremula", _F(pinnate_lobes=4, lobe_depth=0.18)),
        (
            "spiny",
            "With teeth that end in spines.",
            "Ilex aquifolium",
            _F(teeth=5, tooth_form="spiny", tooth_height=0.09),
        ),
        (
            "angular",
            "With a few broad corners.",
            "Acer platanoides",
            _F(teeth=2, tooth_form="dentate", tooth_height=0.09, width=0.7),
        ),
        (
            "lobate",
            "Cut into rounded lobes, up to about halfway to the midvein.",
            "Quercus robur",
            _F(pinnate_lobes=4, lobe_depth=0.38, width=0.62),
        ),
        (
            "pinnatifid",
            "Cut into lobes more than halfway to the midvein.",
            "Quercus palustris",
            _F(pinnate_lobes=4, lobe_depth=0.75, width=0.7),
        ),
    ),
    *_group(
        "Blade shape",
        ("linear", "Long and very narrow, like a strap.", "Hippophae rhamnoides", _F(width=0.08, widest_at=0.5)),
        (
            "fan_shaped",
            "Spreading from the stalk like an open fan.",
            "Ginkgo biloba",
            _F(width=1.5, widest_at=0.75, base_angle=90, apex_angle=175),
        ),
        (
            "deltoid",
            "Triangular, and widest close to the stalk.",
            "Populus deltoides",
            _F(width=0.9, widest_at=0.1, base_angle=178, apex_angle=25),
        ),
        (
            "rhombic",
            "Diamond-shaped, with a corner halfway up each side.",
            "Betula nigra",
            _F(width=0.7, widest_at=0.46, base_angle=45, apex_angle=35),
        ),
        (
            "oblong",
            "Longer than wide, with sides that run parallel.",
            "Prunus laurocerasus",
            _F(width=0.25, widest_at=0.5, base_angle=180, apex_angle=180),
        ),
        (
            "lanceolate",
            "Shaped like a spearhead: long, narrow, and widest below the middle.",
            "Salix fragilis",
            _F(width=0.24, widest_at=0.3, base_angle=70, apex_angle=20),
        ),
        (
            "oblanceolate",
            "Long and narrow, and widest above the middle.",
            "Myrica gale",
            _F(width=0.26, widest_at=0.7, base_angle=20, apex_angle=80),
        ),
        (
            "ovate",
            "Egg-shaped, and widest toward the stalk.",
            "Syringa vulgaris",
            _F(width=0.62, widest_at=0.33, base_angle=160),
        ),
        (
            "obovate",
            "Like an egg on its point: widest toward the tip.",
            "Magnolia x soulangeana",
            _F(width=0.6, widest_at=0.68, base_angle=55, apex_angle=150),
        ),
        (
            "elliptic",
            "Oval, widest at the middle, and narrowing evenly to both ends.",
            "Ligustrum ovalifolium",
            _F(width=0.5, widest_at=0.5, base_angle=85, apex_angle=85),
        ),
        (
            "orbicular",
            "Round, or nearly so.",
            "Populus tremula",
            _F(width=0.92, widest_at=0.5, base_angle=175, apex_angle=165),
        ),
        (
            "oblate",
            "Rounded, and wider than it is long.",
            "Cercis siliquastrum",
            _F(width=1.2, widest_at=0.5, base_angle=178, apex_angle=178),
        ),
    ),
    *_group(
        "Base",
        (
            "cordate",
            "Heart-shaped, with the stalk in a notch between two rounded lobes.",
            "Tilia cordata",
            _F(width=0.9, widest_at=0.3, base_angle=270),
        ),
        (
            "oblique",
            "Lopsided: one side of the blade is fuller, or starts lower on the stalk.",
            "Ulmus americana",
            _F(base_angle=150, lopsided=0.6),
        ),
        (
            "truncate",
            "Straight across, as if cut off.",
            "Populus deltoides",
            _F(width=0.9, widest_at=0.16, base_angle=180),
        ),
        (
            "rounded",
            "A smooth curve, with no point or notch.",
            "Cotinus coggygria",
            _F(width=0.6, widest_at=0.48, base_angle=170, apex_angle=175),
        ),
        ("cuneate", "Wedge-shaped, with nearly straight sides.", "Quercus petraea", _F(widest_at=0.55, base_angle=70)),
        (
            "attenuate",
            "Narrowing gradually into the stalk, with sides that curve inward.",
            "Berberis thunbergii",
            _F(widest_at=0.62, base_angle=10, apex_angle=120),
        ),
    ),
    *_group(
        "Apex",
        (
            "emarginate",
            "With a shallow notch in place of a point.",
            "Alnus glutinosa",
            _F(width=0.75, widest_at=0.62, base_angle=90, apex_angle=240),
        ),
        (
            "bristle_tipped",
            "Ending in a short, stiff hair.",
            "Quercus rubra",
            _F(width=0.4, apex_angle=80, bristle=0.05),
        ),
        (
            "acuminate",
            "Drawn out into a long, slender point, with sides that curve inward.",
            "Betula pendula",
            _F(width=0.65, widest_at=0.38, apex_angle=10),
        ),
        (
            "acute",
            "Pointed, with straight sides that meet at less than a right angle.",
            "Ligustrum vulgare",
            _F(width=0.45, apex_angle=70),
        ),
        (
            "obtuse",
            "Blunt, with sides that meet at more than a right angle.",
            "Quercus stellata",
            _F(width=0.7, widest_at=0.52, apex_angle=125),
        ),
    ),
)
