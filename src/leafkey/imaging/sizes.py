"""The size of a sheet or of a rectangle of markers, as people write it."""

import re
from typing import TypeAlias

from leafkey.errors import ScaleError

Size: TypeAlias = str | tuple[float, float]
"""A name such as `A4`, text such as `21x29.7`, or the width and height in cm."""

PAPER_SIZES_CM = {
    "A3": (29.7, 42.0),
    "A4": (21.0, 29.7),
    "A5": (14.8, 21.0),
    "letter": (21.59, 27.94),
    "legal": (21.59, 35.56),
}
# The upper limit catches a sheet's size in millimetres, such as 210x297.
_SHORTEST_CM, _LONGEST_CM = 1, 200
_LENGTH = r"(\d+(?:[.,]\d+)?)(?:cm)?"
_SIZE = re.compile(rf"{_LENGTH}(?:[x\N{{MULTIPLICATION SIGN}}*]{_LENGTH})?")


def written_size(size: Size, is_paper: bool) -> str:
    """The one spelling of a size, such as `A4` or `21x29.7`. One number is the side of a square.

    Raises `ScaleError` if it is no size. Only paper has named sizes.
    """
    given = "x".join(map(str, size)) if isinstance(size, tuple | list) else str(size)
    text = "".join(given.lower().split())
    names = list(PAPER_SIZES_CM) if is_paper else []
    for name in names:
        if text.removeprefix("us") == name.lower():
            return name
    if match := _SIZE.fullmatch(text):
        sides = [float((side or match[1]).replace(",", ".")) for side in match.groups()]
        if min(sides) >= _SHORTEST_CM and max(sides) <= _LONGEST_CM:
            return "x".join(f"{side:g}" for side in sides)
    raise ScaleError(
        f"'{given[:30]}' is not {'a size of paper' if is_paper else 'a spacing of markers'}; give "
        f"{', '.join(names) + ', or ' if names else ''}the width and height in cm, each from {_SHORTEST_CM} to "
        f"{_LONGEST_CM}, such as 18x25.5"
    )


def sides_cm(written: str) -> tuple[float, float]:
    """The width and height of what `written_size` gave."""
    width, height = PAPER_SIZES_CM.get(written) or map(float, written.split("x"))
    return width, height
