"""The botanical terms that leafkey uses, each with its definition and a drawn example."""

from dataclasses import dataclass

import numpy as np

from leafkey.arrays import Points
from leafkey.drawn.shapes import LeafForm, LeafGeometry, construct
from leafkey.drawn.svg import leaf_svg


@dataclass(frozen=True)
class Term:
    name: str
    group: str
    definition: str
    example: LeafForm

    def svg(self) -> str:
        leaf = construct(self.example)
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


def _group(group: str, *terms: tuple[str, str, LeafForm]) -> tuple[Term, ...]:
    return tuple(Term(name, group, definition, example) for name, definition, example in terms)


_F = LeafForm
_TOOTHED = _F(teeth=9, tooth_height=0.035)
GLOSSARY = (
    *_group(
        "Parts",
        ("blade", "The flat part of the leaf.", _F()),
        ("petiole", "The stalk that joins the blade to the twig.", _F(petiole=0.7, petiole_width=0.035)),
        ("midvein", "The main vein, from base to apex. Lengths and sides follow its curve.", _F(width=0.4)),
        ("base", "Where the petiole meets the blade, which may be within its outline.", _F(base_angle=170, width=0.7)),
        ("apex", "The tip of the midvein.", _F(apex_angle=25)),
        ("margin", "The edge of the blade.", _F(teeth=16)),
        (
            "tooth",
            "A small projection of the margin with a sinus on at least one side. "
            "Spines count; the apex, lobe tips, waves and bites do not.",
            _TOOTHED,
        ),
        ("sinus", "The notch between two teeth or two lobes.", _F(pinnate_lobes=3, width=0.7)),
        (
            "lobe",
            "A projection cut more than a quarter of the way to the midvein. "
            "Palmate lobes spread from the base; pinnate lobes line the sides.",
            _F(palmate_lobes=3),
        ),
        ("leaflet", "One of the separate blades of a compound leaf.", _F(leaflets=5, width=0.45)),
    ),
    *_group(
        "Leaf type",
        ("simple", "One blade, which may have lobes along its sides.", _F()),
        ("palmately_lobed", "One blade, with lobes that spread from the base like fingers.", _F(palmate_lobes=5)),
        ("trifoliate", "Three leaflets.", _F(leaflets=3, leaflets_radiate=True, width=0.5)),
        (
            "palmately_compound",
            "Leaflets that spread from one point.",
            _F(leaflets=7, leaflets_radiate=True, width=0.32, widest_at=0.62, base_angle=30),
        ),
        ("pinnately_compound", "Leaflets along both sides of a stalk.", _F(leaflets=9, width=0.4)),
        ("needle", "Long, narrow and stiff, as on a pine or a fir.", _F(width=0.04, petiole=0)),
        (
            "scale",
            "Tiny leaves that overlap along a shoot, as on a cypress.",
            _F(width=0.13, pinnate_lobes=12, lobe_depth=0.55, petiole=0.05),
        ),
    ),
    *_group(
        "Margin",
        ("entire", "Smooth, without teeth.", _F()),
        ("denticulate", "With very small teeth.", _F(teeth=30, tooth_form="dentate", tooth_height=0.009)),
        ("undulate", "Gently wavy.", _F(pinnate_lobes=7, lobe_depth=0.06)),
        ("crenate", "With rounded teeth.", _F(teeth=10, tooth_form="crenate", tooth_height=0.03)),
        ("serrate", "With sharp teeth that point toward the apex, like a saw.", _F(teeth=14, tooth_height=0.028)),
        ("dentate", "With sharp teeth that point outward.", _F(teeth=9, tooth_form="dentate", tooth_height=0.04)),
        (
            "doubly_serrate",
            "With saw teeth that carry smaller teeth.",
            _F(teeth=8, tooth_form="doubly_serrate", tooth_height=0.04),
        ),
        ("sinuate", "With broad, shallow bays.", _F(pinnate_lobes=4, lobe_depth=0.18)),
        ("spiny", "With teeth that end in spines.", _F(teeth=5, tooth_form="spiny", tooth_height=0.09)),
        ("angular", "With a few broad corners.", _F(teeth=2, tooth_form="dentate", tooth_height=0.09, width=0.7)),
        (
            "lobate",
            "Cut into rounded lobes, up to about halfway to the midvein.",
            _F(pinnate_lobes=4, lobe_depth=0.38, width=0.62),
        ),
        (
            "pinnatifid",
            "Cut into lobes more than halfway to the midvein.",
            _F(pinnate_lobes=4, lobe_depth=0.75, width=0.7),
        ),
    ),
    *_group(
        "Blade shape",
        ("linear", "At least 10 times as long as wide.", _F(width=0.08, widest_at=0.5)),
        (
            "fan_shaped",
            "Wider than long, widest above the middle, and narrowing straight to the base, as on a ginkgo.",
            _F(width=1.5, widest_at=0.75, base_angle=90, apex_angle=175),
        ),
        (
            "deltoid",
            "Triangular: widest in its lowest quarter, under 1.5 times as long as wide, and `fullness` under 0.66.",
            _F(width=0.9, widest_at=0.1, base_angle=178, apex_angle=25),
        ),
        (
            "rhombic",
            "A diamond: widest near the middle, under twice as long as wide, and `fullness` under 0.66.",
            _F(width=0.7, widest_at=0.46, base_angle=45, apex_angle=35),
        ),
        (
            "oblong",
            "With parallel sides: within 4% of its full width for a third of its length.",
            _F(width=0.25, widest_at=0.5, base_angle=180, apex_angle=180),
        ),
        (
            "lanceolate",
            "Ovate, and at least 3 times as long as wide.",
            _F(width=0.24, widest_at=0.3, base_angle=70, apex_angle=20),
        ),
        (
            "oblanceolate",
            "Obovate, and at least 3 times as long as wide.",
            _F(width=0.26, widest_at=0.7, base_angle=20, apex_angle=80),
        ),
        ("ovate", "Egg-shaped: widest in its lower two fifths.", _F(width=0.62, widest_at=0.33, base_angle=160)),
        (
            "obovate",
            "An egg on its point: widest in its upper two fifths.",
            _F(width=0.6, widest_at=0.68, base_angle=55, apex_angle=150),
        ),
        ("elliptic", "Widest in its middle fifth.", _F(width=0.5, widest_at=0.5, base_angle=85, apex_angle=85)),
        (
            "orbicular",
            "Elliptic and nearly round: 1 to 1.2 times as long as wide.",
            _F(width=0.92, widest_at=0.5, base_angle=175, apex_angle=165),
        ),
        ("oblate", "Elliptic, and wider than long.", _F(width=1.2, widest_at=0.5, base_angle=178, apex_angle=178)),
    ),
    *_group(
        "Base",
        (
            "cordate",
            "Heart-shaped: the blade reaches below the base by more than 2.5% of its length.",
            _F(width=0.9, widest_at=0.3, base_angle=270),
        ),
        (
            "oblique",
            "Lopsided, as on an elm: in the lowest quarter, one side has under 65% of the other's area.",
            _F(base_angle=150, lopsided=0.6),
        ),
        (
            "truncate",
            "Cut straight across: above 165 degrees close to the base, with a base angle above 110.",
            _F(width=0.9, widest_at=0.16, base_angle=180),
        ),
        (
            "rounded",
            "A smooth curve: above 125 degrees close to the base, or 150 close to the apex.",
            _F(width=0.6, widest_at=0.48, base_angle=170, apex_angle=175),
        ),
        ("cuneate", "Wedge-shaped, with nearly straight sides.", _F(widest_at=0.55, base_angle=70)),
        (
            "attenuate",
            "Tapering along the petiole, with hollow sides.",
            _F(widest_at=0.62, base_angle=10, apex_angle=120),
        ),
    ),
    *_group(
        "Apex",
        (
            "emarginate",
            "Notched: the blade reaches beyond the apex by more than 1% of its length.",
            _F(width=0.75, widest_at=0.62, base_angle=90, apex_angle=240),
        ),
        (
            "bristle_tipped",
            "Ending abruptly in a hair, at least 1.2% of the blade's length and under 0.8% as wide.",
            _F(width=0.4, apex_angle=80, bristle=0.05),
        ),
        (
            "acuminate",
            "Drawn out: `tip_taper` is under 0.9.",
            _F(width=0.65, widest_at=0.38, apex_angle=10),
        ),
        ("acute", "Pointed: the apex angle is under 90 degrees.", _F(width=0.45, apex_angle=70)),
        ("obtuse", "Blunt: the apex angle is 90 degrees or more.", _F(width=0.7, widest_at=0.52, apex_angle=125)),
    ),
)
