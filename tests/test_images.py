import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import leafkey
from leafkey.errors import ImageError, NoLeafError
from leafkey.imaging.photo import read_photo
from tests.leaves import drawn, only_leaf

PICTURE, _ = drawn(background=(255, 255, 255))
CLEAN = Image.fromarray(PICTURE)
GREY = np.asarray(CLEAN.convert("L"))


def exif(**tags):
    numbers = {"orientation": 274, "make": 271, "model": 272}
    block = Image.Exif()
    for name, value in tags.items():
        if name == "exposure":
            block.get_ifd(0x8769)[33434] = value
        else:
            block[numbers[name]] = value
    return block


def cut_out():
    """Transparent, with red under the transparency."""
    opaque = GREY < 200
    return Image.fromarray(
        np.dstack([np.where(opaque[..., None], PICTURE, [255, 0, 0]), opaque * 255]).astype(np.uint8)
    )


FORMS = {
    "a.JPG": (CLEAN, {"quality": 95}),
    "a.webp": (CLEAN, {"quality": 95}),
    "a.bmp": (CLEAN, {}),
    "really-png.jpg": (CLEAN, {"format": "PNG"}),
    "turned.jpg": (CLEAN.rotate(90, expand=True), {"exif": exif(orientation=6), "quality": 95}),
    "turned.tif": (CLEAN.rotate(90, expand=True), {"exif": exif(orientation=6)}),
    "cmyk.jpg": (CLEAN.convert("CMYK"), {"quality": 95}),
    "palette.png": (CLEAN.quantize(), {}),
    "grey.png": (CLEAN.convert("L"), {}),
    "16-bit.tif": (Image.fromarray(GREY.astype(np.uint16) * 257), {}),
    "12-bit.png": (Image.fromarray(GREY.astype(np.uint16) * 16), {}),
    "float.tif": (Image.fromarray(GREY.astype(np.float32) / 255), {}),
    "cut-out.png": (cut_out(), {}),
    "kız ağacı #1 'é'.png": (CLEAN, {}),  # noqa: RUF001
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_file_gives_the_same_leaf(save, name):
    image, options = FORMS[name]
    clean, leaf = only_leaf(PICTURE), only_leaf(save(image, name, **options))
    assert leaf["blade_area_px2"] == pytest.approx(clean["blade_area_px2"], rel=0.006)
    assert leaf["apex"] == pytest.approx(clean["apex"], abs=3)
    assert leaf["tooth_count"] == 32


def test_leaves_are_numbered_through_the_pages_of_a_tiff(save):
    path = save(CLEAN, "pages.tif", save_all=True, append_images=[Image.new("RGB", (99, 99), "white"), CLEAN])
    assert [(leaf["page"], leaf["leaf"]) for leaf in leafkey.measure(path)] == [(1, 1), (3, 2)]


def test_a_pillow_image_is_turned_upright_without_being_changed(save):
    image = Image.open(save(CLEAN.rotate(90, expand=True), "a.png", exif=exif(orientation=6)))
    assert np.array_equal(read_photo(image).pixels, PICTURE)
    assert image.size == CLEAN.size[::-1]


@pytest.mark.parametrize(
    ("name", "options", "dpi"),
    [
        ("a.png", {"dpi": (300, 300)}, 300),
        ("a.tif", {"dpi": (600, 600)}, 600),
        ("a.jpg", {"dpi": (100, 100), "exif": exif(make="CanoScan", model="LiDE 200")}, 100),
        ("a.jpg", {"dpi": (300, 300), "exif": exif(make="NIKON", model="D750")}, None),
        ("a.jpg", {"dpi": (300, 300), "exif": exif(exposure=0.01)}, None),
        ("a.jpg", {"exif": exif(make="EPSON")}, None),
        ("a.png", {"dpi": (96, 96)}, None),
        ("a.png", {"dpi": (144, 144)}, None),
        ("a.png", {"dpi": (300, 600)}, None),
        ("a.tif", {}, None),
    ],
)
def test_only_a_scanners_tag_gives_a_scale(save, name, options, dpi):
    leaf = only_leaf(save(CLEAN, name, **options))
    assert leaf["px_per_cm"] == (dpi and pytest.approx(dpi / 2.54))
    assert leaf["blade_area_cm2"] == (dpi and pytest.approx(leaf["blade_area_px2"] * (2.54 / dpi) ** 2, rel=1e-4))


def encoded(kind):
    stream = io.BytesIO()
    CLEAN.save(stream, kind)
    return stream.getvalue()


def png_claiming(side):
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    return encoded("PNG")[:12] + header + struct.pack(">I", zlib.crc32(header)) + encoded("PNG")[33:]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"species,path\n", "not an image"),
        (encoded("JPEG")[:5000], "truncated"),
        (encoded("PNG")[:5000], "truncated"),
        (png_claiming(15_000), "200 megapixels"),
        (png_claiming(90_000), "200 megapixels"),
    ],
    ids=range(6),
)
def test_a_bad_file_names_its_cause(tmp_path, contents, cause):
    (tmp_path / "a.jpg").write_bytes(contents)
    with pytest.raises(ImageError, match=cause):
        leafkey.measure(tmp_path / "a.jpg")


@pytest.mark.parametrize("tone", [0, 128, 250])
def test_a_blank_page_has_no_leaf(tone):
    with pytest.raises(NoLeafError):
        leafkey.measure(np.random.default_rng(0).normal(tone, 2, (400, 300, 3)).clip(0, 255).astype(np.uint8))
