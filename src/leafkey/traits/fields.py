"""The fields of a row that are not traits, the meaning of each flag, and the order of the columns."""

from leafkey.reading.corrections import CORRECTABLE
from leafkey.terms import Flag
from leafkey.traits.catalogue import TRAITS

FLAGS = {
    Flag.TOUCHES_BORDER: "The leaf reaches the edge of the image.",
    Flag.CUT_OFF: "Part of the leaf is outside the image. Traits that need a whole leaf are withheld.",
    Flag.OVERLAPPED: "Something seems to hide part of the leaf. Traits that need a whole leaf are withheld.",
    Flag.TOUCHING_LEAVES: "This seems to be two or more leaves. Traits that need a whole leaf are withheld.",
    Flag.SPLIT_FROM_NEIGHBOUR: "The leaf touched another, and its edge is less exact where they met.",
    Flag.TOO_SMALL_FOR_TEETH: "The image is too coarse to count teeth or to rule them out.",
    Flag.UNCERTAIN_AXIS: "The base or the apex may be elsewhere. Check them.",
    Flag.UNCERTAIN_TYPE: "The leaf may be of another type. Check it.",
    Flag.UNCERTAIN_MARGIN: "The margin term may be wrong. Check it and the teeth.",
    Flag.UNCERTAIN_TEETH: "The image is too coarse for these teeth, so the count may be low.",
    Flag.DAMAGED_MARGIN: "Bites or tears in the margin were restored, and are not counted as teeth.",
    Flag.NATURAL_BACKGROUND: "The background is not plain, so the outline is too rough to give the margin, base or "
    "tip. Sizes are those of the outline, which may be one leaflet.",
    Flag.NOT_LEAF_LIKE: "The object does not look like a leaf, and gets no botanical terms.",
    Flag.SHOOT: "This is a stem with leaves, or a whole plant. A leaf's traits are withheld.",
    Flag.NO_OUTLINE: "No single leaf was outlined, so there are no traits. The name is from the whole photo.",
}

FIRST_FIELDS = {
    "file": "The path as given or found.",
    "leaf": "The leaf's number in its file, from 1, in reading order. A correction never changes another's number.",
    "page": "The page of a TIFF or PDF, from 1.",
    "error": "Why a file or page gave no leaf, and what to do about it.",
    "flags": "Warnings about the leaf, which are [listed below](#flags).",
    "px_per_cm": "The scale, in pixels per cm.",
    "scale_source": "`dpi`, `px_per_cm`, `paper`, `markers`, `dots`, `ruler`, `reference`, `scanner_tag` "
    "or `corrections`.",
    "mean_colour": "The mean sRGB colour of the blade, as `#rrggbb`.",
}

LAST_FIELDS = {
    "corrected": f"Which corrections were applied: {', '.join(f'`{name}`' for name in CORRECTABLE)}.",
    "left_out": "The number of objects in the image that were found but not measured.",
    "scale_note": "Why there is no scale, and what might give one.",
    "leaflet": "With `--leaflets`, the leaflet's number from 1, clockwise from the base. `null` for a whole leaf.",
}

COLUMNS = (*FIRST_FIELDS, *(column for trait in TRAITS for column in trait.columns), *LAST_FIELDS)
