"""Write docs/traits.md and docs/glossary.md from the catalogue and the glossary.

python -m scripts.write_reference
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from leafkey.species.table import in_words
from leafkey.terms import Flag
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.fields import FIRST_FIELDS, FLAGS, LAST_FIELDS
from leafkey.traits.glossary import GLOSSARY, Term

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/write_reference.py. -->"
GEOMETRY = {
    "outline`, `petiole_outline`, `hole_outlines": "Polygons, clockwise on screen.",
    "restored_outline": "The blade's edge as it was before it was bitten.",
    "discoloured_outlines": "A polygon around each patch that `share_discoloured` counts. If a patch encloses healthy "
    "tissue, its inner and outer boundaries are joined into one polygon.",
    "base`, `apex`, `midvein": "The point where the petiole meets the blade, the tip, and the curve between them.",
    "lobe_tips`, `tooth_tips": "Points. `tooth_tips` is `null` where teeth cannot be counted.",
    "teeth": "For each tooth: `tip`, `sinuses`, `primary`, `height_px`, `area_px2`, `height_cm`, `area_cm2`.",
    "homography": "The 3 by 3 matrix that maps these coordinates to the corrected image, or `null` if none is needed.",
}
# How leafkey decides each term that has a threshold.
RULES = {
    "midvein": "Lengths are measured along its curve.",
    "base": "It may lie inside the outline.",
    "apex": "The end of the midvein.",
    "tooth": "It has a sinus on at least one side. Spines count as teeth. The apex, lobe tips, waves and bites do not.",
    "lobe": "It is cut more than a quarter of the way to the midvein, and is not a spine. "
    "Palmate lobes spread from the base; pinnate lobes line the sides.",
    "linear": "At least 10 times as long as wide.",
    "fan_shaped": "Wider than long, widest above the middle, and narrowing straight to the base.",
    "deltoid": "Widest in its lowest quarter, under 1.5 times as long as wide, and `fullness` under 0.66.",
    "rhombic": "Widest near the middle, under twice as long as wide, and `fullness` under 0.66.",
    "oblong": "Within 4% of its full width for a third of its length, and over 1.2 times as long as wide.",
    "lanceolate": "Ovate, and at least 3 times as long as wide.",
    "oblanceolate": "Obovate, and at least 3 times as long as wide.",
    "ovate": "Widest in its lower two fifths.",
    "obovate": "Widest in its upper two fifths.",
    "elliptic": "Widest in its middle fifth.",
    "orbicular": "Elliptic, and 1 to 1.2 times as long as wide.",
    "oblate": "Elliptic, and wider than long.",
    "cordate": "The blade reaches below the base by more than 2.5% of its length.",
    "oblique": "In the lowest quarter, one side has under 65% of the other's area.",
    "truncate": "`base_curve` is above 165 degrees, and `base_angle` is above 110.",
    "rounded": "For a base, `base_curve` is above 125 degrees and above 1.15 times `base_angle`. "
    "For an apex, `apex_curve` is above 150 degrees.",
    "cuneate": "No other term for the base fits.",
    "attenuate": "`base_curve` is under 0.85 times `base_angle`.",
    "emarginate": "The blade reaches beyond the apex by more than 1% of its length.",
    "bristle_tipped": "The hair is at least 1.2% of the blade's length, and under 0.8% as wide.",
    "acuminate": "`tip_taper` is under 0.9.",
    "acute": "The apex angle is under 90 degrees.",
    "obtuse": "The apex angle is 90 degrees or more.",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def named(header: Sequence[str], definitions: Mapping[str, str] | Mapping[Flag, str]) -> str:
    return table(header, [(f"`{name}`", text) for name, text in definitions.items()])


def traits_page() -> str:
    traits = {
        "`, `".join(trait.columns): trait.definition + f" ({trait.source})" * bool(trait.source) for trait in TRAITS
    }
    return f"""# Traits
{NOTICE}

These are the fields of `--format json` and the columns of `--format csv`. The [glossary](glossary.md) defines the
botanical terms. A value that is unknown or does not apply is `null`, or an empty cell. Sizes are always given in
pixels, and also in cm if there is a [scale](measuring.md#scale). Compound leaves, needles and scale leaves get no
terms for the blade's shape, base or apex. The [sources](#sources) of the definitions are in brackets.

{named(("Field", "Meaning"), FIRST_FIELDS | traits | LAST_FIELDS)}

## Geometry

These fields are only in JSON. Coordinates are `[x, y]` in pixels of the upright, full-size image, and `[0, 0]` is the
centre of the top left pixel.

leafkey corrects the sizes for perspective if it uses paper, markers or dots, and for unequal horizontal and vertical
resolutions in a scan. Sizes in pixels then refer to the corrected image, but coordinates still refer to the original.

{named(("Field", "Meaning"), GEOMETRY)}

## Flags

A trait that is *withheld* is `null`, because its value would be misleading.

{named(("Flag", "Meaning"), FLAGS)}

## Sources

"Manual" and a number refer to that character in the Manual of Leaf Architecture (Ellis et al. 2009), as public
transcriptions give it. "After" means that the Manual describes the state in words, and leafkey supplies the measurement
or threshold. Traits with no source are plain geometry.

The base and apex angles follow the Manual's first edition (Ash et al. 1999), in which an ellipse twice as long as wide
has acute ends of 82°. The second edition uses tangents, which give 180° for every rounded end.
"""


def glossary_page() -> str:
    def row(term: Term) -> tuple[str, ...]:
        drawing = f"![](glossary/{term.name}.svg)"
        return drawing, f"`{term.name}`", term.definition, in_words(term.species), RULES.get(term.name, "")

    sections = [
        f"## {group}\n\n" + table(("", "Term", "Meaning", "Example", "How it is measured"), map(row, terms))
        for group, terms in groupby(GLOSSARY, key=lambda term: term.group)
    ]
    lead = "The last column gives the rule by which leafkey assigns a term, and names the [traits](traits.md) it uses."
    lead += " If two terms for a shape, base or apex fit, leafkey gives the one that is listed first."
    return "\n\n".join([f"# Glossary\n{NOTICE}", lead, *sections]) + "\n"


def pages() -> dict[str, str]:
    return {"traits.md": traits_page(), "glossary.md": glossary_page()}


if __name__ == "__main__":
    (DOCS / "glossary").mkdir(exist_ok=True)
    for name, text in (pages() | {f"glossary/{term.name}.svg": term.svg() for term in GLOSSARY}).items():
        (DOCS / name).write_text(text, encoding="utf-8")
