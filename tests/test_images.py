import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

import leafkey
from leafkey.errors import ImageError, NoLeafError
from leafkey.imaging.photo import read_photo
from tests.leaves import drawn, exif, only_leaf

PICTURE, _ = drawn(background=(255, 255, 255))
CLEAN = Image.fromarray(PICTURE)
GREY = np.asarray(CLEAN.convert("L"))


def cut_out():
    """Transparent, with red under the transparency."""
    opaque = GREY < 200
    return Image.fromarray(
        np.dstack([np.where(opaque[..., None], PICTURE, [255, 0, 0]), opaque * 255]).astype(np.uint8)
    )


FORMS = {
    "a.JPG": (CLEAN, {"quality": 95}),
    "a.webp": (CLEAN, {"quality": 95}),
    "a.avif": (CLEAN, {"quality": 90}),
    "a.pdf": (CLEAN, {"quality": 95}),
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


@pytest.mark.parametrize("name", ["deep.png", "deep.tif"])
@pytest.mark.parametrize("factor", [16, 257])
def test_deep_colour_is_scaled_by_the_bits_in_use(tmp_path, name, factor):
    cv2.imwrite(tmp_path / name, PICTURE[..., ::-1].astype(np.uint16) * factor)
    assert np.abs(read_photo(tmp_path / name).pixels.astype(int) - PICTURE).max() <= 1


def test_a_colour_profile_is_applied(save):
    swapped = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = swapped.replace(b"rXYZ", b"####").replace(b"gXYZ", b"rXYZ").replace(b"####", b"gXYZ")
    colours = [
        only_leaf(source).mean_colour for source in (PICTURE, save(PICTURE[..., [1, 0, 2]], icc_profile=swapped))
    ]
    assert list(bytes.fromhex(colours[1][1:])) == pytest.approx(list(bytes.fromhex(colours[0][1:])), abs=2)


@pytest.mark.parametrize(("name", "tags"), [("a.tif", {254: 1}), ("a.tif", {50706: b"\1\4\0\0"}), ("a.NEF", {})])
def test_a_raw_files_thumbnail_is_never_measured(save, name, tags):
    with pytest.raises(ImageError, match="raw file"):
        leafkey.measure(save(CLEAN, name, format="TIFF", tiffinfo=tags))


def test_every_picture_in_a_folder_gets_a_row(save, tmp_path):
    for name in ("a.ppm", "b.tga", "c.avif", "d.pdf"):
        save(CLEAN, name)
    (tmp_path / "e.psd").write_bytes(b"8BPS")
    (tmp_path / "notes.txt").write_text("x")
    assert [isinstance(one, leafkey.Failure) for one in leafkey.measure(tmp_path)] == [True, True, False, False, True]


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
        (encoded("PDF")[:5000], "PDF is damaged"),
        (png_claiming(15_000), "200 megapixels"),
        (png_claiming(90_000), "200 megapixels"),
    ],
    ids=range(7),
)
def test_a_bad_file_names_its_cause(tmp_path, contents, cause):
    (tmp_path / "a.jpg").write_bytes(contents)
    with pytest.raises(ImageError, match=cause):
        leafkey.measure(tmp_path / "a.jpg")


@pytest.mark.parametrize("tone", [0, 128, 250])
def test_a_blank_page_has_no_leaf(tone):
    with pytest.raises(NoLeafError):
        leafkey.measure(np.random.default_rng(0).normal(tone, 2, (400, 300, 3)).clip(0, 255).astype(np.uint8))
