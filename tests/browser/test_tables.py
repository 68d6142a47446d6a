"""A folder's tables, tables that are loaded and saved, and what an earlier release left in the browser."""

import base64
import codecs
import hashlib
import json
import re

import pytest
from playwright.sync_api import expect

from leafkey.drawn.painting import paint
from tests.browser.driving import downloaded, press, rows_of, serving, tap
from tests.leaves import OAK, SERRATE, drawn, upright_at

LEAF = drawn(SERRATE, 260)[0]
PAIR = paint([upright_at(200, 500, 400, SERRATE), upright_at(560, 500, 380, OAK)], (660, 1000))


@pytest.fixture
def study(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(PAIR, "study/a.png")
    save(LEAF, "study/sub/a.png")
    return (tmp_path / "study").relative_to(tmp_path)


def settled(page):
    expect(page.locator("#numbers")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#saving")).to_contain_text("is saved")


def test_changes_reach_the_folder_at_once_and_hand_written_rows_work_on_the_workbench(visit, study, cli):
    (table := study / "corrections.csv").write_text("file,leaf,exclude,margin,dpi\na.png,1,yes,,\na.png,2,,entire,\n")
    with serving(study) as address:
        page = visit(address, first="#tally")
        card = page.locator(".scan").first
        expect(card.locator("td a")).to_have_text(["Leaf 2"])
        card.get_by_role("link", name="Leaf 2").click()
        settled(page)
        press(page, "Drop my changes")
        settled(page)
        page.goto(re.sub(r"[\d.]+/[\d.]+$", "200/300", page.url))
        press(page, "Bring it in as a leaf")
        settled(page)
        assert rows_of(table.read_bytes()) == []

        for left in (780, 890):
            page.keyboard.press("l")
            for corner in ((left, 450), (left + 90, 450), (left + 90, 600), (left, 620)):
                tap(page, *corner)
            press(page, "Finish")
            settled(page)
        assert [row["leaf"] for row in rows_of(table.read_bytes())] == ["3", "4"]
        page.get_by_role("link", name="Batch").click()
        page.get_by_label("Dots per inch").fill("100")
        expect(page.locator("#progress")).to_have_count(0)
        press(page, "Apply to these 2")
        page.get_by_role("link", name="Sites and masses").click()
        page.get_by_label("dry_mass_g of a.png").fill("1.5")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Undo")).to_have_attribute("title", "Undo the dry_mass_g of a.png")
        page.get_by_role("link", name="Images").click()
        traits = downloaded(page, "Download CSV")
        assert page.evaluate("import('/static/vendor/idb-keyval/idb-keyval.js').then((disk) => disk.keys())") == []
    tables = "--corrections", table, "--metadata", study / "metadata.csv"
    assert traits == codecs.BOM_UTF8 + cli("measure", study, *tables, "--format", "csv").out.encode()


def test_a_hand_edit_is_kept_and_shown_and_cannot_be_undone_from_the_page(visit, study):
    table = study / "corrections.csv"
    with serving(study) as address:
        page = visit(address, first="#tally")
        page.get_by_role("link", name="Leaf 2").click()
        page.select_option("[name=margin]", "dentate")
        settled(page)
        table.write_text(typed := "file,leaf,margin\na.png,2,crenate\n")
        page.select_option("[name=margin]", "serrate")
        expect(page.locator(".notice")).to_contain_text("changed elsewhere")
        expect(page.locator("[name=margin]")).to_have_value("crenate")
        expect(page.get_by_role("button", name="Undo")).to_be_disabled()
        assert table.read_text() == typed

        table.write_text(typed := "file,leaf,margin\na.png,9,crenate\n")
        page.evaluate("dispatchEvent(new Event('focus'))")
        expect(page.locator(".failure")).to_contain_text("There is no leaf 9")
        assert table.read_text() == typed

        table.write_text(typed := "file,dpi\na.png,many\n")
        press(page, "Drop this image\N{RIGHT SINGLE QUOTATION MARK}s corrections")
        expect(page.get_by_text("Your last changes are not saved")).to_contain_text("line 2")
        assert table.read_text() == typed
        table.write_text("file,leaf,margin\na.png,9,crenate\ngone.png,1,entire\n")
        press(page, "Try again")
        expect(page.locator("#saving")).to_contain_text("is saved")
        page.get_by_role("link", name="Batch").click()
        press(page, "Remove the rows")
        press(page, "Delete")
        expect(page.locator("#unmatched")).to_have_count(0)
        assert table.read_text() == "file,leaf,margin\n"


def test_the_table_of_an_added_folder_suits_the_command(page, study, cli):
    cli("measure", study, "--overlays", study / "checks")
    page.get_by_role("link", name="Measure").click()
    page.set_input_files("#folder", study)
    page.get_by_label("Dots per inch").fill("100")
    press(page, "Apply to these 2")
    (table := study / "corrections.csv").write_bytes(downloaded(page, "Save corrections"))
    from_command = cli("measure", study, "--corrections", table, "--format", "csv")
    assert downloaded(page, "Download CSV") == codecs.BOM_UTF8 + from_command.out.encode()


def test_loading_a_table_asks_before_it_replaces_work_and_hides_no_rows(page, save, tmp_path):
    def scales():
        return {row["file"]: row["dpi"] for row in rows_of(downloaded(page, "Save corrections"))}

    (table := tmp_path / "old.csv").write_text("file,dpi\na.png,200\nb.png,300\nc.png,400\n")
    page.get_by_role("link", name="Measure").click()
    page.set_input_files("#scans", save(LEAF, "a.png"))
    page.get_by_label("Dots per inch").fill("100")
    press(page, "Apply to it")
    page.set_input_files("#corrections", table)
    press(page, "Cancel")
    assert scales() == {"a.png": "100.0"}
    page.set_input_files("#corrections", table)
    press(page, "Replace mine")
    expect(page.locator("#unmatched li")).to_have_count(2)
    page.set_input_files("#scans", save(LEAF[::-1], "b.png"))
    expect(page.locator("#unmatched li")).to_contain_text(["c.png"])
    expect(page.locator("#unmatched li")).to_have_count(1)
    press(page, "Remove the rows")
    assert scales() == {"a.png": "200.0", "b.png": "300.0"}


def test_what_release_0_3_0_left_in_the_browser_opens(page, study):
    contents = (study / "a.png").read_bytes()
    upload = {"digest": hashlib.sha256(contents).hexdigest(), "pages": 1}
    rows = [{"page": 1, "point": [200, 300], "exclude": True, "changes": {}}, {"page": 1, "changes": {"dpi": 100}}]
    old_leaf = {"key": "0", "anchor": [560, 300], "record": {"leaf": 1, "flags": []}, "cells": "{}"}
    records = {
        "scan/s": {"id": "s", "added": 1, "name": "a.png", "label": "a.png", "path": "study/a.png", "rows": rows},
        "upload/s": upload,
        "result/s/1": {"size": [1000, 660], "leaves": [old_leaf], "asked": json.dumps(rows), "version": "0.3.0"},
        "setting/undo": [{"before": [["s", rows[1:]]], "at": "#measure"}],
        "setting/otherRows": [{"file": "gone.png", "page": None, "point": None, "changes": {"dpi": 1}}],
        "tree/t": {"id": "t", "added": 2, "photos": [{"id": "p", "name": "a.png", "point": None}]},
    }
    script = """async ([records, encoded]) => {
        const disk = await import("/static/vendor/idb-keyval/idb-keyval.js");
        const file = new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], "a.png");
        const files = ["file/s", "thumbnail/s/1", "file/p"].map((key) => [key, file]);
        await disk.setMany([...Object.entries(records), ...files]);
    }"""
    page.evaluate(script, [records, base64.b64encode(contents).decode()])
    page.reload()
    page.get_by_role("link", name="Measure").click()
    expect(page.locator(".scan td a")).to_have_text(["Leaf 2"])
    expect(page.locator("#unmatched")).to_contain_text("gone.png")
    press(page, "Undo")
    expect(page.locator(".scan td a")).to_have_text(["Leaf 1", "Leaf 2"])
    (row,) = rows_of(downloaded(page, "Save corrections", "Save anyway"))
    assert (row["file"], row["dpi"]) == ("study/a.png", "100.0")
    page.get_by_role("link", name="Notebook").click()
    expect(page.get_by_role("button", name="Export 1 observation")).to_be_visible()
