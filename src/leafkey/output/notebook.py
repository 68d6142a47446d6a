"""How readings and identifications show in a notebook: a picture and a short table."""

from collections.abc import Sequence

from leafkey.arrays import Pixels
from leafkey.output.overlay import close_up
from leafkey.output.pictures import data_url
from leafkey.output.report import TEMPLATES
from leafkey.reading.reading import Reading
from leafkey.traits.measurement import Measurement

_PICTURE_PX = 380


def card_html(
    picture: Pixels | None, heading: str, rows: Sequence[tuple[str, object]], warning: str | None = None
) -> str:
    shown = [(name, value) for name, value in rows if value not in (None, "")]
    return TEMPLATES.get_template("notebook.html").render(
        picture=None if picture is None else data_url(picture), heading=heading, rows=shown, warning=warning
    )


def reading_html(reading: Reading) -> str:
    leaf = Measurement.of(reading)
    unit = "cm" if leaf.px_per_cm else "px"
    sizes = (
        ("Area", f"leaf_area_{unit}2", "²"),
        ("Length", f"blade_length_{unit}", ""),
        ("Width", f"blade_width_{unit}", ""),
    )
    rows = [
        *((name, leaf[field] and f"{leaf[field]:,.2f} {unit}{power}") for name, field, power in sizes),
        ("Teeth", leaf.tooth_count),
        ("Flags", ", ".join(leaf.flags)),
        ("Corrected", ", ".join(leaf.corrected)),
    ]
    return card_html(close_up(reading, _PICTURE_PX), leaf.description or "Not one whole leaf.", rows)
