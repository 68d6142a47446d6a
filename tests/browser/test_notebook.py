import io
import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

import leafkey
from tests.browser.driving import PHONE, downloaded, press, rows_of
from tests.leaves import OAK, PALMATE, drawn, exif


@pytest.fixture
def phone(visit, address):
    here = {"latitude": 48.20849, "longitude": 16.37208}
    return visit(address, viewport=PHONE, locale="en-GB", geolocation=here, permissions=["geolocation"])


def add(page, *paths):
    page.set_input_files("#photo", paths)
    if len(paths) > 1:
        press(page, "One tree")
    expect(page.locator(".sentence")).to_be_visible()
    expect(page.locator(".waiting")).to_have_count(0)


def open_notebook(page):
    page.locator("nav").get_by_role("link", name="Notebook").click()


def exported(page, count, positions="No positions"):
    open_notebook(page)
    page.get_by_label(positions).check()
    return rows_of(downloaded(page, f"Export {count} observation{'s' * (count > 1)}"))


def has_focus(page):
    return page.evaluate("document.activeElement !== document.body")


def pick_place(page, typed):
    press(page, "Pick a place")
    page.get_by_label("Nearest town").fill(typed)
    press(page, "Set")


def test_a_persons_name_note_and_date_reach_the_export_and_survive_a_backup(phone, visit, address, save, tmp_path):
    add(phone, photo := save(drawn(OAK, 300)[0]))
    phone.get_by_role("button", name="It is this one").nth(1).press("Enter")
    expect(phone.locator("#verdict")).to_contain_text("Named by you")
    phone.get_by_label("Search for another name").fill("sessile oak trees")
    press(phone, "Sessile oak Quercus petraea")
    assert has_focus(phone)
    phone.get_by_label("Note").fill('=1+1, by the "gate"')
    phone.get_by_role("button", name="the day it was added").press("Enter")
    phone.get_by_label("Date").blur()
    phone.get_by_label("Date").press_sequentially("03052024", delay=20)
    typed = phone.get_by_label("Date").input_value()
    assert typed in ("2024-05-03", "2024-03-05")
    phone.get_by_label("Date").blur()
    phone.get_by_label("Date").press_sequentially("01012999")
    phone.get_by_label("Date").blur()
    expect(phone.get_by_label("Date")).to_have_value(typed)

    (row,) = exported(phone, 1)
    assert (row["scientificName"], row["identifiedBy"], row["eventDate"]) == ("Quercus petraea", "the observer", typed)
    assert row["previousIdentifications"].startswith("Quercus")
    assert f"leafkey {leafkey.__version__}, built-in shape model" in row["previousIdentifications"]
    assert row["occurrenceRemarks"].startswith('\'=1+1, by the "gate"')
    zipfile.ZipFile(io.BytesIO(downloaded(phone, "Save confirmed photos as folders"))).extractall(tmp_path / "train")
    (example,) = leafkey.read_dataset(tmp_path / "train")
    assert (example.species, example.path.read_bytes()) == ("Quercus petraea", photo.read_bytes())

    backup, other = downloaded(phone, "Save a backup"), visit(address)
    open_notebook(other)
    damaged = backup.replace(photo.read_bytes()[100:120], bytes(20))
    for contents, said in ((damaged, "nothing was restored"), (backup, "Restored 1 tree."), (backup, "Restored 0")):
        other.set_input_files("#restore", {"name": "b.zip", "mimeType": "application/zip", "buffer": contents})
        expect(other.locator("#backup .notice")).to_contain_text(said)
    expect(other.locator("#notebook img")).to_be_visible()
    assert exported(other, 1) == [row]


def test_each_tree_has_its_own_place_and_the_export_one_choice_about_positions(phone, save):
    pick_place(phone, "München")
    tags = exif(position=(51.5, -0.25))
    tags.get_ifd(0x8769)[36867] = "2024:05:03 10:00:00"
    add(phone, save(drawn(OAK, 300)[0], "tagged.jpg", exif=tags))
    (row,) = exported(phone, 1, "As exact")
    assert (row["eventDate"], row["decimalLongitude"], row["family"]) == ("2024-05-03T10:00:00", "-0.25", "Fagaceae")
    phone.go_back()
    pick_place(phone, "51.4545° N, 2.5879° W")
    expect(phone.locator("#verdict")).to_contain_text("near the place that you gave")
    expect(phone.locator("#verdict h1")).to_be_in_viewport()
    assert has_focus(phone)
    first_tree = phone.url
    add(phone, save(drawn(PALMATE, 300)[0], "plain.png"))
    # The first tree also satisfies `add`, and opening the new one would leave the notebook again.
    expect(phone).not_to_have_url(first_tree)
    expect(phone.locator(".place")).to_contain_text("München, Germany (your usual place)")

    positions = {"No positions": ["", ""], "Rounded": ["-2.6", "11.6"], "As exact": ["-2.5879", "11.58"]}
    for choice, longitudes in positions.items():
        assert [row["decimalLongitude"] for row in exported(phone, 2, choice)] == longitudes
    expect(phone.locator("#notebook h2").last).to_have_text("3 May 2024")
    phone.get_by_label("Export all of 3 May 2024").uncheck()
    assert exported(phone, 1)[0]["eventDate"] == ""
    press(phone, "Clear it")
    press(phone, "Delete everything")
    expect(phone.locator("#welcome")).to_be_visible()
    phone.reload()
    assert phone.evaluate("import('/static/vendor/idb-keyval/idb-keyval.js').then((disk) => disk.keys())") == []


def test_places_are_read_as_people_write_them(page):
    press(page, "Pick a place")
    expect(page.get_by_role("button", name="Set", exact=True)).to_be_enabled()
    script = """async (typed) => {
        const { placeCalled } = await import("/static/state/places.js");
        return typed.map((one) => { try { return placeCalled(one).position.map(Math.round); } catch { return null; } });
    }"""
    places = {
        (51, -3): ["51.4545, -2.5879", "51,4545; -2,5879", "51°27'16\"N 2°35'16\"W", "W 2.6 N 51.4", "bristol, uk"],
        (51, 7): ["Köln", "koeln", "Cologne"],
        (52, 19): ["Łódź", "lodz"],
        (56, 13): ["København"],
        (38, 24): ["Αθήνα"],
        (44, -70): ["Portland, ME"],
        None: ["Portland", "51", "91, 0", "51 N, 2 S", "Nowhere at all"],
    }
    for position, spellings in places.items():
        assert page.evaluate(script, spellings) == [position and list(position)] * len(spellings)


def test_refused_files_are_no_entries_and_photos_can_be_split(phone, save, tmp_path):
    (broken := tmp_path / "broken.jpg").write_text("no image")
    phone.set_input_files("#photo", broken)
    expect(phone.locator("#welcome .notice")).to_contain_text("broken.jpg was not added")
    blank = save(drawn(OAK, 100)[0] * 0 + 240, "blank.png")
    phone.set_input_files("#photo", blank)
    expect(phone.locator("#verdict")).to_contain_text("It will not be kept")
    oak, palmate = save(drawn(OAK, 300)[0], "oak.png"), save(drawn(PALMATE, 300)[0], "palmate.png")
    add(phone, oak, palmate)
    press(phone, "This photo is another tree")
    expect(phone.locator("#verdict")).to_contain_text("From 1 photo")
    phone.set_input_files("#photo", [oak, broken, blank])
    press(phone, "Different trees")
    for name in ("broken.jpg", "blank.png"):
        expect(phone.locator(".notice")).to_contain_text(f"{name} was not added")
    assert len(exported(phone, 3)) == phone.locator("#notebook li").count() == 3


def test_what_release_0_3_stored_opens_whole_and_keeps_its_version(page):
    stored = json.loads(Path(__file__).with_name("notebook-0.3.json").read_text(encoding="utf-8"))
    script = """async (stored) => {
        const disk = await import("/static/vendor/idb-keyval/idb-keyval.js");
        const blob = (text) => new Blob([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))]);
        await disk.setMany(Object.entries(stored).map(([key, one]) => [key, /^file/.test(key) ? blob(one) : one]));
    }"""
    page.evaluate(script, stored)
    page.reload()
    (row,) = exported(page, 1, "As exact")
    assert (row["scientificName"], row["identifiedBy"]) == ("Quercus", "leafkey 0.3.0")
    assert (row["eventDate"], row["decimalLatitude"]) == ("2025-06-07", "48.20849")
    page.get_by_role("link", name="A kind of oak").click()
    expect(page.locator(".sentence")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text("Probably an oak (Quercus): about 98% sure")


def test_practice_asks_about_drawings_and_confirmed_photos_and_says_why(phone, save):
    add(phone, save(drawn(OAK, 300)[0]))
    phone.get_by_role("button", name="It is this one").first.press("Enter")
    phone.get_by_role("link", name="Practice").click()
    press(phone, "A bit of each")
    own = right = 0
    for _ in range(6):
        expect(phone.locator(".options button")).to_have_count(4)
        own += phone.get_by_alt_text("Your photo").count()
        phone.locator(".options button").first.press("Enter")
        is_right = phone.locator("h2:focus").inner_text() == "✓ Right"
        expect(phone.locator("#practice li")).to_have_count(1 if is_right else 2)
        right += is_right
        press(phone, "Next")
    expect(phone.locator("h2:focus")).to_have_text(f"{right} of 6 right")
    assert own > 0
