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
    "discoloured_outlines": "A polygon around each patch that `share_discoloured` counts. Sound tissue within a patch "
    "is joined to its edge by a cut of no width.",
    "base`, `apex`, `midvein": "Where the petiole meets the blade; the tip of the midvein; the curve between them.",
    "lobe_tips`, `tooth_tips": "Points. `tooth_tips` is `null` where teeth cannot be counted.",
    "teeth": "For each tooth: `tip`, `sinuses`, `primary`, `height_px`, `area_px2`, `height_cm`, `area_cm2`.",
    "homography": "The 3 by 3 matrix from these coordinates to the view from straight above; `null` if they are alike.",
}
# How leafkey decides each term that has a threshold.
RULES = {
    "midvein": "Lengths and sides follow its curve.",
    "base": "It may lie within the outline.",
    "apex": "The end of the midvein.",
    "tooth": "It has a sinus on at least one side. Spines count; the apex, lobe tips, waves and bites do not.",
    "lobe": "It is cut more than a quarter of the way to the midvein, and is not a spine. "
    "Palmate lobes spread from the base; pinnate lobes line the sides.",
    "linear": "At least 10 times as long as wide.",
    "fan_shaped": "Wider than long, widest above the middle, and narrowing straight to the base.",
    "deltoid": "Widest in its lowest quarter, under 1.5 times as long as wide, and `fullness` under 0.66.",
    "rhombic": "Widest near the middle, under twice as long as wide, and `fullness` under 0.66.",
    "oblong": "Within 4% of its full width for a third of its length.",
    "lanceolate": "Ovate, and at least 3 times as long as wide.",
    "oblanceolate": "Obovate, and at least 3 times as long as wide.",
    "ovate": "Widest in its lower two fifths.",
    "obovate": "Widest in its upper two fifths.",
    "elliptic": "Widest in its middle fifth.",
    "orbicular": "Elliptic, and 1 to 1.2 times as long as wide.",
    "oblate": "Elliptic, and wider than long.",
    "cordate": "The blade reaches below the base by more than 2.5% of its length.",
    "oblique": "In the lowest quarter, one side has under 65% of the other's area.",
    "truncate": "Above 165 degrees close to the base, with a base angle above 110.",
    "rounded": "Above 125 degrees close to the base, or 150 close to the apex.",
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

These are the fields of `--format json` and the columns of `--format csv`. A value that is unknown, or does not
apply, is `null` or an empty cell. Sizes are always given in pixels, and in cm where there is a
[scale](measuring.md#scale). Compound leaves, needles and scales get no blade terms. The
[glossary](glossary.md) defines the terms.

"Manual" with a number is that character of the Manual of Leaf Architecture (Ellis et al. 2009), as public
transcriptions give it; "after" marks a number or threshold of leafkey's own for a state that the Manual describes in
words. Its first edition (Ash et al. 1999) builds the angles as here, so that a 2:1 ellipse is acute at 82°; the second
lays tangents, which make every round end 180°. Traits with no source are plain geometry.

{named(("Field", "Meaning"), FIRST_FIELDS | traits | LAST_FIELDS)}

## Geometry

JSON only. Coordinates are `[x, y]` in pixels of the upright, full-size image, and `[0, 0]` is the centre of the
top left pixel. With paper, markers or dots, or a scan whose resolution differs across and down, sizes in pixels are
those of the sheet as seen from straight above in square pixels, while coordinates stay those of the image.

{named(("Field", "Meaning"), GEOMETRY)}

## Flags

{named(("Flag", "Meaning"), FLAGS)}
"""


def glossary_page() -> str:
    def row(term: Term) -> tuple[str, ...]:
        drawing = f"![](glossary/{term.name}.svg)"
        return drawing, f"`{term.name}`", term.definition, in_words(term.species), RULES.get(term.name, "")

    sections = [
        f"## {group}\n\n" + table(("", "Term", "Meaning", "Example", "How it is measured"), map(row, terms))
        for group, terms in groupby(GLOSSARY, key=lambda term: term.group)
    ]
    lead = "The numbers behind the shape terms are [traits](traits.md) too."
    lead += " Where two shape terms fit, the one that stands first is given."
    return "\n\n".join([f"# Glossary\n{NOTICE}", lead, *sections]) + "\n"


def pages() -> dict[str, str]:
    return {"traits.md": traits_page(), "glossary.md": glossary_page()}


if __name__ == "__main__":
    (DOCS / "glossary").mkdir(exist_ok=True)
    for name, text in (pages() | {f"glossary/{term.name}.svg": term.svg() for term in GLOSSARY}).items():
        (DOCS / name).write_text(text, encoding="utf-8")
