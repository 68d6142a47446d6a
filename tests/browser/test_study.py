"""A study from start to finish: the tools that change which leaves there are, metadata, results, undo and redo."""

import codecs

import numpy as np
import pytest
from playwright.sync_api import expect

from leafkey.drawn.painting import paint
from leafkey.geometry.outline import resample
from tests.browser.driving import PHONE, downloaded, drag, on_screen, press, rows_of, shown, tap, touch
from tests.leaves import SERRATE, LeafForm, circle, drawn, upright_at

SCAN = paint([upright_at(200, 500, 400), upright_at(560, 500, 400, SERRATE)], (660, 800), eaten=[circle(170, 380, 14)])


def add(page, *paths):
    page.get_by_role("link", name="Measure").click()
    page.set_input_files("#scans", paths)


def paste(cell, text):
    script = """(cell, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.setData("text/plain", text);
        cell.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }"""
    cell.evaluate(script, text)


def test_each_tool_is_a_row_that_gives_the_command_the_same_leaves(page, save, cli, tmp_path, monkeypatch):
    picture, compound = drawn(LeafForm(leaflets=5, width=0.45), 500, 0)
    add(page, save(SCAN, "a.png"), save(picture, "b.png"))
    page.get_by_role("link", name="Leaf 1").first.click()
    whole, eaten = shown(page, "Area"), shown(page, "Eaten")
    press(page, "Holes")
    tap(page, 170, 380)
    assert (eaten > 0.5, shown(page, "Eaten"), shown(page, "Area")) == (True, 0, whole)
    tap(page, 170, 380)
    filled = shown(page, "Area")
    assert filled == pytest.approx(whole + np.pi * 14**2, abs=100)

    press(page, "Discoloured")
    drag(page, (180, 200), (230, 200), (230, 260), (180, 260))
    assert shown(page, "Discoloured") == pytest.approx(100 * 3000 / filled, rel=0.1)
    expect(page.locator("zoom-view .discoloured")).to_have_count(1)
    tap(page, 200, 230)
    assert shown(page, "Discoloured") == 0

    press(page, "Split")
    # It ends beyond the zoom buttons, whose text a browser would select.
    corner = page.locator(".leaflet-control-zoom").bounding_box()
    page.mouse.move(*on_screen(page, "zoom-view", 330, 300))
    page.mouse.down()
    for place in (on_screen(page, "zoom-view", 70, 300), (corner["x"] - 5, corner["y"] - 5)):
        page.mouse.move(*place, steps=5)
    page.mouse.up()
    assert (shown(page, "Area") < 0.7 * filled, page.evaluate("String(getSelection())")) == (True, "")
    press(page, "Join")
    tap(page, 200, 200)
    assert shown(page, "Area") == pytest.approx(filled, rel=0.005)
    press(page, "Undo")
    expect(page.locator(".notice")).to_contain_text("Undone: the joining of leaf 1 in a.png.")
    press(page, "Missed leaf")
    drag(page, *circle(560, 330, 60)[::6], (640, 330))
    expect(page.locator(".panel h1")).to_contain_text("Leaf 4")
    page.select_option("[name=margin]", "undulate")
    shown(page, "Area")

    page.get_by_role("link", name="Batch").click()
    page.locator(".scan", has_text="b.png").get_by_role("link", name="Leaf 1").click()
    shown(page, "Area")
    press(page, "Leaflets")
    page.get_by_label("Number of leaflets").fill("1")
    page.get_by_label("Number of leaflets").press("Enter")
    expect(page.locator("zoom-view .leaflet")).to_have_count(0)
    press(page, "Add a leaflet")
    for blade in compound.blades[:3]:
        drag(page, *resample(blade, 8))
    assert shown(page, "Leaflets") == 3
    press(page, "Not a leaflet")
    tap(page, *compound.blades[0].mean(axis=0))
    assert shown(page, "Leaflets") == 2
    expect(page.locator("zoom-view .leaflet")).to_have_count(2)

    page.get_by_role("link", name="Batch").click()
    (tmp_path / "fixes.csv").write_bytes(downloaded(page, "Save corrections"))
    table = downloaded(page, "Download CSV", "Download anyway")
    monkeypatch.chdir(tmp_path)
    from_command = cli("measure", "a.png", "b.png", "--corrections", "fixes.csv", "--format", "csv").out
    assert table == codecs.BOM_UTF8 + from_command.encode()
    assert [(row["leaf"], row["corrected"]) for row in rows_of(table)][:4] == [
        ("1", "split"),
        ("2", ""),
        ("3", "split"),
        ("4", "included|outline|margin"),
    ]


def test_a_finger_draws_and_a_checked_leaf_is_no_longer_worth_a_look(visit, address, save):
    page = visit(address, viewport=PHONE, has_touch=True, is_mobile=True)
    add(page, save(SCAN[200:, :400]))
    expect(page.locator("#tally")).to_contain_text("Worth a look: 1")
    page.get_by_role("link", name="Check the leaves").tap()
    expect(page.locator("#numbers")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="Edge", exact=True).tap()
    touch(page, (305, 100), (330, 130), (340, 160), (295, 220))
    expect(page.locator(".panel")).to_contain_text("Set by you: outline.")
    expect(page.locator(".cautions")).to_contain_text("outside the image")
    page.get_by_role("button", name="Looks right").tap()
    expect(page.locator("#review-position")).to_contain_text("checked")
    page.get_by_role("link", name="Batch").tap()
    expect(page.locator("#tally")).to_contain_text("Worth a look: 0")


def test_masses_are_pasted_and_the_summary_is_the_commands(page, save, cli, tmp_path, monkeypatch):
    (broken := tmp_path / "c.png").write_bytes(b"no image")
    add(page, save(SCAN, "a.png"), save(drawn(SERRATE, 300)[0], "b.png"), broken)
    page.get_by_label("Dots per inch").fill("100")
    press(page, "Apply to these 2")
    page.locator(".scan", has_text="a.png").get_by_role("button", name="Remove").press("Enter")
    press(page, "Undo")
    expect(page.locator(".notice")).to_contain_text("Undone: removing a.png.")
    expect(page.locator(".scan").first).to_contain_text("from the resolution that you gave")
    (tmp_path / "fixes.csv").write_bytes(downloaded(page, "Save corrections"))

    page.get_by_role("link", name="Sites and masses").click()
    paste(page.get_by_label("site of a.png"), "north\t1\t0,5\r\nsouth\t2\t0.25\r\n")
    mass = page.get_by_label("dry_mass_g of b.png")
    expect(mass).to_have_value("0.25")
    mass.fill("heavy")
    mass.press("Enter")
    expect(page.locator(".notice")).to_contain_text("b.png: dry_mass_g 'heavy' is not a number")
    expect(mass).to_have_value("0.25")
    press(page, "Undo")
    expect(mass).to_have_value("")
    press(page, "Redo")
    expect(mass).to_have_value("0.25")
    (sheet := tmp_path / "more.csv").write_text("File;Light\nb;shade\nz.png;sun\n")
    page.set_input_files("#spreadsheet", sheet)
    expect(page.get_by_label("Light of b.png")).to_have_value("shade")
    expect(page.locator(".notice")).to_contain_text("No image here is called z.png")
    (tmp_path / "trees.csv").write_bytes(downloaded(page, "Save this table"))

    page.get_by_role("link", name="Results").click()
    page.get_by_role("group", name="Compare").get_by_label("Site").check()
    expect(page.locator("#summary-table [scope=row]")).to_have_text(["(none)", "north", "south"])
    expect(page.locator("#charts")).to_contain_text("Specific leaf area")
    with page.expect_download() as download:
        press(page, "Summary")
        expect(page.locator("dialog")).to_contain_text("1 image failed, and gave no leaves: c.png")
        press(page, "Download anyway")
    monkeypatch.chdir(tmp_path)
    tables = "--corrections", "fixes.csv", "--metadata", "trees.csv"
    cli("measure", "a.png", "b.png", "c.png", *tables, "--by", "site", "--summary", "summary.csv", "--jobs", 1)
    assert download.value.path().read_bytes() == codecs.BOM_UTF8 + (tmp_path / "summary.csv").read_bytes()
    assert [row["site"] for row in rows_of(downloaded(page, "dilp table", "Download anyway"))] == [
        "north",
        "north",
        "south",
    ]
    press(page, "Make the report")
    press(page, "Download anyway")
    assert downloaded(page, "Download the report").count(b"The leaf, annotated") == 3

    page.get_by_role("link", name="All leaves").click()
    press(page, "Leaf area (cm²)")
    expect(page.locator("#leaves tbody tr").first).to_contain_text("b.png")
    page.get_by_label("Filter").fill("north serrate")
    page.locator("#leaves tbody td").last.click()
    expect(page.locator(".panel h1")).to_contain_text("Leaf 2 a.png")
