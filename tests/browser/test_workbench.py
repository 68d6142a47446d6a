import codecs
import re

import cv2
import pytest
from PIL import Image
from playwright.sync_api import expect

from benchmarks.sheet_views import sheet_view
from leafkey.drawn.painting import paint
from tests.browser.driving import Held, downloaded, drag, press, rows_of, shown, tap
from tests.leaves import ENTIRE, OAK, SERRATE, LeafForm, drawn, exif, upright_at

TOOTHED = upright_at(200, 500, 420, LeafForm(teeth=9, tooth_height=0.03))
SCAN = cv2.circle(paint([TOOTHED, upright_at(560, 500, 380, OAK)], (660, 1000)), (860, 300), 60, (200, 30, 30), -1)


@pytest.fixture
def bench(page):
    page.get_by_role("link", name="Measure").click()
    return page


def test_corrections_follow_at_once_and_the_command_line_gives_the_same_table(bench, save, cli, tmp_path, monkeypatch):
    page, uploads = bench, []
    page.on("request", lambda sent: sent.url.endswith("/files") and uploads.append(sent))
    page.set_input_files("#scans", save(SCAN, "Érable.png"))
    page.get_by_role("link", name="Leaf 1").click()
    length, area = shown(page, "Length"), shown(page, "Area")

    drag(page, (200, 500), (200, 540), (200, 560))
    assert shown(page, "Length") == pytest.approx(length + 60, abs=6)
    page.keyboard.press("Control+z")
    assert shown(page, "Length") == length

    page.keyboard.press("t")
    slow = Held(page, "**/leaves")
    tap(page, *TOOTHED.tooth_tips[3])
    slow.arrived()
    tap(page, *TOOTHED.tooth_tips[5])
    assert shown(page, "Teeth") == 16
    slow.let_go()
    tap(page, *TOOTHED.tooth_tips[3])
    assert shown(page, "Teeth") == 17
    page.select_option("[name=margin]", "dentate")

    press(page, "Eaten edge")
    drag(page, (110, 230), (40, 300), (40, 360), (100, 420))
    assert shown(page, "Eaten") > 5
    press(page, "Scale")
    page.select_option("[name=kind]", "reference_cm2")
    page.get_by_label("Its area").fill("4")
    press(page, "Apply to this image")
    assert shown(page, "Area") == pytest.approx(area * 4 / (3.1416 * 60**2), rel=0.03)

    page.keyboard.press("l")
    for corner in ((800, 450), (950, 450), (950, 600), (800, 620)):
        tap(page, *corner)
    press(page, "Finish")
    expect(page.locator(".panel")).to_contain_text("Set by you: included, outline")
    page.keyboard.press("x")
    expect(page.locator(".panel h1")).not_to_contain_text("Leaf")
    page.get_by_role("link", name="Batch").click()
    page.get_by_role("link", name="Leaf 2").click()
    area = shown(page, "Area")
    page.keyboard.press("e")
    drag(page, (500, 400), (400, 350), (400, 230), (480, 190))
    assert shown(page, "Area") > 1.1 * area
    assert len(uploads) == 1

    page.reload()
    page.get_by_role("link", name="Batch").click()
    (tmp_path / "fixes.csv").write_bytes(downloaded(page, "Save corrections"))
    table = downloaded(page, "Download CSV")
    monkeypatch.chdir(tmp_path)
    from_command = cli("measure", "Érable.png", "--corrections", "fixes.csv", "--format", "csv").out
    assert table == codecs.BOM_UTF8 + from_command.encode()

    press(page, "Remove all")
    press(page, "Remove all")
    expect(page.locator(".scan")).to_have_count(0)
    page.set_input_files("#scans", tmp_path / "Érable.png")
    page.set_input_files("#corrections", tmp_path / "fixes.csv")
    expect(page.locator(".scan")).to_contain_text("from the disc or square")
    assert downloaded(page, "Download CSV") == table


def test_objects_are_left_out_and_brought_in_and_a_refused_change_is_taken_back(bench, save):
    page = bench
    page.set_input_files("#scans", save(SCAN))
    page.get_by_role("link", name="Leaf 2").click()
    shown(page, "Length")
    press(page, "Leave it out")
    press(page, "Bring it in as a leaf")
    length = shown(page, "Length")
    page.keyboard.press("a")
    tap(page, 560, 498)
    page.keyboard.press("b")
    tap(page, 790, 200)
    expect(page.locator(".notice")).to_contain_text("leaf.png is as it was. The base is not on this leaf.")
    assert shown(page, "Length") == pytest.approx(length, rel=0.1)
    page.goto(re.sub(r"[\d.]+/[\d.]+$", "860/300", page.url))
    press(page, "Bring it in as a leaf")
    expect(page.locator("#review-position")).to_contain_text("of 3")


def test_doubtful_leaves_come_first_and_the_keys_step_through_them(bench, save):
    page, cut_off = bench, drawn(SERRATE, degrees=0)[0][200:]
    page.set_input_files("#scans", [save(drawn(SERRATE)[0], "a.png"), save(cut_off, "b.png")])
    expect(page.locator(".scan table")).to_have_count(2)
    page.get_by_role("link", name="Check the leaves").click()
    expect(page.locator("#workbench")).to_contain_text(re.compile(r"1 of 2\s+worth a look.*b\.png", re.DOTALL))
    page.keyboard.press("ArrowRight")
    expect(page.locator(".panel h1")).to_contain_text("a.png")
    page.go_back()
    expect(page.locator(".panel h1")).to_contain_text("b.png")


def test_a_scale_reaches_only_the_images_that_it_is_given_to(bench, save):
    page, picture = bench, paint([upright_at(300, 700, 600, ENTIRE)], (900, 600))
    tagged = save(picture, "tagged.tif", dpi=(300, 300), exif=exif(make="EPSON", software="EPSON Scan"))
    page.set_input_files("#scans", [tagged, save(picture, "tapped.png"), save(picture[:, ::-1], "typed.png")])
    expect(page.locator("#unscaled h2")).to_have_text("2 images have no scale")
    press(page, "Apply to these 2")
    page.get_by_role("link", name="Check tapped.png").click()
    press(page, "Scale")
    page.select_option("[name=kind]", "px_per_cm")
    tap(page, 50, 100)
    tap(page, 50, 700)
    page.get_by_label("Between the marks").fill("12")
    press(page, "Apply to this image")
    assert shown(page, "Length") == pytest.approx(12, rel=0.01)
    page.get_by_role("link", name="Batch").click()
    page.get_by_label("Dots per inch").fill("100")
    press(page, "Apply to it")
    expect(page.locator("#unscaled, #progress")).to_have_count(0)
    page.set_input_files("#scans", save(picture[::-1], "later.png"))
    expect(page.locator("#unscaled h2")).to_have_text("1 image has no scale")
    rows = rows_of(downloaded(page, "Download CSV", "Download anyway"))
    assert [round(float(row["px_per_cm"] or 0)) for row in rows] == [118, 50, 39, 0]


def test_paper_and_markers_give_the_scale_and_a_wrong_size_is_refused(bench, save):
    page, view = bench, sheet_view(1, 30)
    page.set_input_files("#scans", save(view.pixels, "tilted.png"))
    page.get_by_role("link", name="Leaf 1").click()
    press(page, "Scale")
    page.select_option("[name=kind]", "paper")
    for size, reply in (("B9", "not a size of paper"), ("20x20", "no sheet has the shape"), ("a4", "sheet.s edges")):
        page.get_by_label("A4, A3, letter").fill(size)
        press(page, "Apply to this image")
        expect(page.get_by_text(re.compile(reply)).first).to_be_visible()
    assert shown(page, "Length") == pytest.approx(view.leaf_length_cm, rel=0.02)
    page.select_option("[name=kind]", "markers_cm")
    page.get_by_label("Between their centres").fill("17 x 25.5")
    press(page, "Apply to this image")
    expect(page.get_by_text("from the four markers")).to_be_visible()
    assert shown(page, "Length") == pytest.approx(view.leaf_length_cm, rel=0.02)


def test_every_file_gets_a_card_and_a_row(bench, save, tmp_path):
    page, leaf = bench, drawn(SERRATE, 260)[0]
    with (tmp_path / "huge.tif").open("wb") as file:
        file.truncate(101 * 10**6)
    pages = save(leaf, "pages.tif", save_all=True, append_images=[Image.fromarray(leaf[::-1])])
    twins = save(leaf, "one/=<b>a.png"), save(leaf[:, ::-1], "two/=<b>a.png"), save(leaf, "copy.png")
    page.route("**/page/files", lambda route: route.abort(), times=1)
    page.set_input_files("#scans", [save(leaf[1:], "lost.png"), tmp_path / "huge.tif", *twins, pages])
    expect(page.locator(".scan table")).to_have_count(4)
    expect(page.locator(".notice")).to_contain_text("copy.png is the same as =<b>a.png")
    rows = rows_of(downloaded(page, "Download CSV", "Download anyway"))
    assert [(row["file"], row["leaf"], row["error"][:24]) for row in rows] == [
        ("lost.png", "", "leafkey is not answering"),
        ("huge.tif", "", "The file is larger than "),
        ("'=<b>a.png", "1", ""),
        ("'=<b>a (2).png", "1", ""),
        ("pages.tif", "1", ""),
        ("pages.tif", "2", ""),
    ]


def test_a_batch_can_be_stopped_and_a_scan_removed_while_it_is_measured_stays_removed(bench, save):
    page, leaf = bench, drawn(SERRATE, 260)[0]
    slow = Held(page, "**/measure", 2)
    page.set_input_files("#scans", [save(leaf, "a.png"), save(leaf[::-1], "b.png")])
    slow.arrived()
    page.locator(".scan", has_text="a.png").get_by_role("button", name="Remove").press("Enter")
    press(page, "Stop")
    slow.let_go()
    expect(page.locator(".scan")).to_have_text([re.compile(r"b\.png\s+Not measured yet")])
    page.unroute("**/measure")
    page.route("**/measure", lambda route: route.fulfill(status=410, json={"detail": "gone"}), times=1)
    press(page, "Go on")
    expect(page.locator(".scan table")).to_have_count(1)
