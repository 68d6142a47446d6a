"""When and where a photo was taken. The position sets the species prior, and is output only in an observation."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from PIL import ExifTags, Image

_GPS = ExifTags.GPS


@dataclass(frozen=True)
class CaptureInfo:
    when: datetime | None = None
    position: tuple[float, float] | None = field(default=None, repr=False)
    """Latitude and longitude in degrees."""


def capture_info(image: Image.Image) -> CaptureInfo:
    exif = image.getexif()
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
    # Phones with no fix write zeros.
    position = None if position == (0, 0) else position
    return CaptureInfo(when, position)
