"""The closed sets of words in results. Each member equals its text, as in `leaf.margin == "serrate"`."""

import re
from enum import StrEnum, auto
from typing import Self

from leafkey.errors import SettingError


class Term(StrEnum):
    @classmethod
    def of(cls, text: str) -> Self:
        """The member that a person means, whatever the letter case, spaces or hyphens."""

        def key(word: str) -> str:
            return re.sub(r"[\s_-]+", "_", word.strip().lower())

        for member in cls:
            if key(member) == key(str(text)):
                return member
        raise SettingError(f"'{text}' is not one of {', '.join(cls)}")

    @property
    def spoken(self) -> str:
        return self.replace("_", " ")


class LeafType(Term):
    SIMPLE = auto()
    PALMATELY_LOBED = auto()
    TRIFOLIATE = auto()
    PALMATELY_COMPOUND = auto()
    PINNATELY_COMPOUND = auto()
    NEEDLE = auto()
    SCALE = auto()


BLADE_TYPES = (LeafType.SIMPLE, LeafType.PALMATELY_LOBED)
COMPOUND_TYPES = (LeafType.TRIFOLIATE, LeafType.PALMATELY_COMPOUND, LeafType.PINNATELY_COMPOUND)


class Margin(Term):
    ENTIRE = auto()
    DENTICULATE = auto()
    UNDULATE = auto()
    CRENATE = auto()
    SERRATE = auto()
    DENTATE = auto()
    DOUBLY_SERRATE = auto()
    SINUATE = auto()
    SPINY = auto()
    ANGULAR = auto()
    LOBATE = auto()
    PINNATIFID = auto()


class ShapeTerm(Term):
    LINEAR = auto()
    LANCEOLATE = auto()
    OBLANCEOLATE = auto()
    OVATE = auto()
    OBOVATE = auto()
    ELLIPTIC = auto()
    OBLONG = auto()
    ORBICULAR = auto()
    OBLATE = auto()
    DELTOID = auto()
    RHOMBIC = auto()
    FAN_SHAPED = auto()


class BaseTerm(Term):
    CORDATE = auto()
    TRUNCATE = auto()
    ROUNDED = auto()
    CUNEATE = auto()
    ATTENUATE = auto()
    OBLIQUE = auto()


class ApexTerm(Term):
    ACUMINATE = auto()
    ACUTE = auto()
    OBTUSE = auto()
    ROUNDED = auto()
    EMARGINATE = auto()
    BRISTLE_TIPPED = auto()


class Flag(Term):
    TOUCHES_BORDER = auto()
    CUT_OFF = auto()
    OVERLAPPED = auto()
    TOUCHING_LEAVES = auto()
    SPLIT_FROM_NEIGHBOUR = auto()
    TOO_SMALL_FOR_TEETH = auto()
    UNCERTAIN_AXIS = auto()
    UNCERTAIN_TYPE = auto()
    UNCERTAIN_MARGIN = auto()
    UNCERTAIN_TEETH = auto()
    DAMAGED_MARGIN = auto()
    NATURAL_BACKGROUND = auto()
    NOT_LEAF_LIKE = auto()
    NO_OUTLINE = auto()
    SHOOT = auto()


SPOILING_FLAGS = frozenset({Flag.CUT_OFF, Flag.OVERLAPPED, Flag.TOUCHING_LEAVES, Flag.SHOOT})
"""A leaf with one of these is not whole, or not one leaf."""


class ScaleSource(Term):
    DPI = auto()
    PX_PER_CM = auto()
    DOTS = auto()
    SCANNER_TAG = auto()
    CORRECTIONS = auto()
    RULER = auto()
    REFERENCE = auto()
    PAPER = auto()
    MARKERS = auto()


class Verdict(Term):
    SPECIES = auto()
    GENUS = auto()
    UNKNOWN = auto()


class Continent(Term):
    AFRICA = auto()
    ASIA = auto()
    EUROPE = auto()
    NORTH_AMERICA = auto()
    OCEANIA = auto()
    SOUTH_AMERICA = auto()


class Target(Term):
    SPECIES = auto()
    MARGIN = auto()


class MethodName(Term):
    FUSED = auto()
    SHAPE = auto()
    BOTANICAL = auto()
    BOTANICAL_NO_MARGIN = "botanical-no-margin"
    QUARTILE = auto()
    HU = auto()
    QUARTILE_HU = "quartile+hu"
