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


def photo_of_size(width, height):
    return Image.fromarray(drawn(shadow=0.3)[0]).resize((width, height))


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.pdf"])
@pytest.mark.parametrize(("size", "is_scan"), [((823, 1169), True), ((1100, 850), True), ((825, 1100), False)])
def test_the_size_of_a_page_is_evidence_of_a_scan_in_every_format(save, name, size, is_scan):
    leaf = only_leaf(save(photo_of_size(*size), name, dpi=(100, 100)))
    assert leaf.px_per_cm == (pytest.approx(100 / 2.54) if is_scan else None)


@pytest.mark.parametrize("suffix", ["jpg", "pdf"])
@pytest.mark.parametrize(
    "program",
    ["CamScanner", "Adobe Scan for iOS", "Genius Scan", "Tiny Scanner", "Microsoft® Word 2019", "Adobe Photoshop"],
)
def test_a_photo_that_a_program_fitted_to_a_page_has_no_scale(save, suffix, program):
    options = {"producer": program} if suffix == "pdf" else {"exif": exif(software=program.replace("®", ""))}
    leaf = only_leaf(save(CLEAN.resize((827, 1169)), f"a.{suffix}", dpi=(100, 100), **options))
    assert leaf.px_per_cm is None
    assert "phone app" in leaf.scale_note or "an editor" in leaf.scale_note


@pytest.mark.parametrize("dpi", [72, 96, 141.4])
def test_a_photo_saved_as_a_pdf_has_no_scale(save, dpi):
    assert only_leaf(save(CLEAN.resize((827, 1169)), "a.pdf", resolution=dpi)).px_per_cm is None


def test_real_scans_keep_their_scale_without_the_scanners_name(data, save):
    for path in sorted((data / "sheets").glob("*.jpeg")):
        image = Image.open(path)
        leaf = leafkey.measure(save(np.asarray(image), "bare.jpg", dpi=image.info["dpi"]))[0]
        assert leaf.px_per_cm == pytest.approx(image.info["dpi"][0] / 2.54), path.name


@pytest.mark.parametrize(("zoom", "has_scale"), [(1, True), (0.5, False), (0.8, False), (1.2, False)])
def test_a_resized_page_that_kept_its_tag_has_no_scale(save, zoom, has_scale):
    page = Image.fromarray(paint([upright_at(620, 1300, 700)], (1754, 1240), background=(255, 255, 255)))
    leaf = only_leaf(save(page.resize((round(1240 * zoom), round(1754 * zoom))), "a.png", dpi=(150, 150)))
    assert (leaf.px_per_cm is not None) == has_scale
    assert has_scale or "resized" in leaf.scale_note
