"""Write docs/traits.md and docs/glossary.md from the catalogue and the glossary.

python -m scripts.write_reference
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path

from leafkey.terms import Flag
from leafkey.traits.catalogue import TRAITS
from leafkey.traits.fields import FIRST_FIELDS, FLAGS, LAST_FIELDS
from leafkey.traits.glossary import GLOSSARY

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/write_reference.py. -->"
GEOMETRY = {
    "outline`, `petiole_outline`, `hole_outlines": "Polygons, clockwise on screen.",
    "restored_outline": "The blade's edge as it was before it was bitten.",
    "base`, `apex`, `midvein": "Where the petiole meets the blade; the tip of the midvein; the curve between them.",
    "lobe_tips`, `tooth_tips": "Points. `tooth_tips` is `null` where teeth cannot be counted.",
    "teeth": "For each tooth: `tip`, `sinuses`, `primary`, `height_px`, `area_px2`, `height_cm`, `area_cm2`.",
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
top left pixel. With `--dots-cm`, or a scan whose resolution differs across and down, sizes in pixels are those of the
sheet as seen from straight above in square pixels, while coordinates stay those of the image.

{named(("Field", "Meaning"), GEOMETRY)}

## Flags

{named(("Flag", "Meaning"), FLAGS)}
"""


def glossary_page() -> str:
    sections = [
        f"## {group}\n\n"
        + table(("", "Term", "Meaning"), [(f"![](glossary/{t.name}.svg)", f"`{t.name}`", t.definition) for t in terms])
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
