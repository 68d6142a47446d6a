"""When and where a photo was taken. Nothing but the observation download reads this."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import BinaryIO

from PIL import ExifTags, Image

from leafkey.imaging.photo import FORMATS

_GPS = ExifTags.GPS


@dataclass(frozen=True)
class Circumstances:
    when: datetime | None
    position: tuple[float, float] | None
    """Latitude and longitude in degrees."""


def circumstances(file: BinaryIO) -> Circumstances:
    exif = Image.open(file, formats=FORMATS).getexif()
    gps = exif.get_ifd(ExifTags.IFD.GPSInfo)

    def degrees(value: int, side: int, negative: str) -> float:
        magnitude = sum(float(part) / 60**place for place, part in enumerate(gps[value]))
        return round(-magnitude if gps[side] == negative else magnitude, 6)

    when = position = None
    with suppress(KeyError, ValueError, TypeError):
        when = datetime.strptime(exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal], "%Y:%m:%d %H:%M:%S")
    with suppress(KeyError, ValueError, TypeError, ZeroDivisionError):
        latitude, longitude = (
            degrees(_GPS.GPSLatitude, _GPS.GPSLatitudeRef, "S"),
            degrees(_GPS.GPSLongitude, _GPS.GPSLongitudeRef, "W"),
        )
        position = (latitude, longitude) if abs(latitude) <= 90 and abs(longitude) <= 180 else None
    return Circumstances(when, position)
