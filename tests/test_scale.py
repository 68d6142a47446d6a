import numpy as np
import pytest
from PIL import Image, PngImagePlugin

import leafkey
from leafkey.drawn.painting import paint
from leafkey.geometry.outline import area
from tests.leaves import LeafForm, drawn, exif, only_leaf, upright_at

PICTURE, TRUTH = drawn(background=(255, 255, 255))
CLEAN = Image.fromarray(PICTURE)
SCANNER = {"make": "EPSON", "model": "Perfection V600"}
XMP = b'<x:xmpmeta><rdf:Description xmp:CreatorTool="GIMP 2.10"/></x:xmpmeta>'


def png_text(software):
    text = PngImagePlugin.PngInfo()
    text.add_text("Software", software)
    return text


@pytest.mark.parametrize(
    ("name", "dpi", "options"),
    [
        ("a.png", 300, {}),
        ("a.tif", 600, {}),
        ("a.jpg", 100, {"exif": exif(make="CanoScan", model="LiDE 200", software="Apple Image Capture")}),
        ("a.jpg", 250, {"exif": exif(software="VueScan")}),
    ],
)
def test_a_scanners_tag_gives_the_scale(save, name, dpi, options):
    leaf = only_leaf(save(CLEAN, name, dpi=(dpi, dpi), **options))
    assert (leaf.px_per_cm, leaf.scale_source, leaf.scale_note) == (pytest.approx(dpi / 2.54), "scanner_tag", None)
    assert leaf.blade_area_cm2 == pytest.approx(leaf.blade_area_px2 * (2.54 / dpi) ** 2, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "dpi", "options", "why"),
    [
        ("a.jpg", 300, {"exif": exif(make="NIKON", model="D750")}, "not known as a scanner"),
        ("a.jpg", 300, {"exif": exif(exposure=0.01)}, "a camera"),
        ("a.jpg", 300, {"exif": exif(software="Adobe Photoshop Lightroom")}, "an editor"),
        ("a.jpg", 300, {"exif": exif(software="Adobe Photoshop", **SCANNER)}, "an editor"),
        ("a.jpg", 300, {"xmp": XMP}, "an editor"),
        ("a.png", 300, {"pnginfo": png_text("paint.net")}, "an editor"),
        ("a.jpg", 300, {"exif": exif(width=2550, height=3300, **SCANNER)}, "resized"),
        ("a.jpg", 2400, {"exif": exif(**SCANNER)}, "the longest leaf 0.6"),
        ("a.png", 96, {}, "default"),
        ("a.png", 144, {}, "do not offer"),
    ],
)
def test_any_other_tag_is_refused_with_the_reason(save, name, dpi, options, why):
    leaf = only_leaf(save(CLEAN, name, dpi=(dpi, dpi), **options))
    assert leaf.px_per_cm is leaf.blade_area_cm2 is None
    assert why in leaf.scale_note


def test_a_photo_stripped_of_its_camera_data_shows_by_its_light(save):
    assert "uneven" in only_leaf(save(drawn(shadow=0.3)[0], dpi=(300, 300))).scale_note


def test_a_file_with_no_resolution_has_no_scale(save):
    assert only_leaf(save(CLEAN, "a.tif")).px_per_cm is None
    assert only_leaf(save(CLEAN, "a.jpg", exif=exif(make="EPSON"))).px_per_cm is None


def test_small_leaves_on_a_whole_page_keep_their_scale(save):
    page = paint([upright_at(x, 600, 40, LeafForm(petiole=0)) for x in (300, 600)], (1400, 1000))
    lengths = [leaf.blade_length_cm for leaf in leafkey.measure(save(page, dpi=(300, 300)))]
    assert lengths == pytest.approx([40 / 300 * 2.54] * 2, rel=0.06)


@pytest.mark.parametrize("turned", [False, True])
def test_unequal_resolutions_give_true_sizes_in_the_images_own_coordinates(save, turned):
    tall = CLEAN.resize((CLEAN.width, 2 * CLEAN.height), Image.BICUBIC)
    options = {"dpi": (600, 300), "exif": exif(orientation=6)} if turned else {"dpi": (300, 600)}
    leaf = only_leaf(save(tall.rotate(90, expand=True) if turned else tall, **options))
    assert leaf.blade_area_cm2 == pytest.approx(area(TRUTH.blades[0]) * (2.54 / 300) ** 2, rel=0.01)
    assert leaf.blade_length_cm == pytest.approx(500 * 2.54 / 300, rel=0.015)
    assert (leaf.tooth_count, leaf.apex) == (32, pytest.approx(TRUTH.apex * np.array([1, 2]), abs=8))


def test_a_pdf_page_gives_its_scale(save):
    path = save(CLEAN, "scan.pdf", resolution=200, save_all=True, append_images=[CLEAN.rotate(90, expand=True)])
    leaves = leafkey.measure(path)
    assert [(leaf.page, leaf.tooth_count) for leaf in leaves] == [(1, 32), (2, 32)]
    assert [leaf.blade_area_cm2 for leaf in leaves] == pytest.approx(
        [area(TRUTH.blades[0]) * (2.54 / 200) ** 2] * 2, rel=0.01
    )
    assert "phone app" in only_leaf(save(CLEAN, "app.pdf", resolution=200, producer="CamScanner")).scale_note
