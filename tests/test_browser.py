import csv
import re
import shutil
import subprocess
import sys

import pytest

from leafkey.drawn.painting import paint
from tests.leaves import OAK, PALMATE, SERRATE, upright_at

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no Chromium on PATH")
expect.set_options(timeout=60_000)

TWO_LEAVES = paint([upright_at(400, 560, 420, PALMATE), upright_at(1000, 560, 380, OAK)], (800, 1200))


@pytest.fixture(scope="module")
def address():
    with subprocess.Popen(
        [sys.executable, "-m", "leafkey", "serve", "--port", "0"], stderr=subprocess.PIPE, text=True
    ) as server:
        yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        server.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(params=[(390, 844), (1280, 800)], ids=["phone", "desktop"])
def page(request, browser, address):
    page = browser.new_page(viewport=dict(zip(("width", "height"), request.param, strict=True)))
    faults = []
    page.on("pageerror", faults.append)
    page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
    page.goto(address)
    expect(page.locator("#welcome")).to_be_visible()
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= request.param[0]
    assert faults == []
    page.close()


def tap(page, picture, x, y):
    page.locator(picture).scroll_into_view_if_needed()
    script = "(svg, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()); return [p.x, p.y]; }"
    page.mouse.click(*page.locator(picture).evaluate(script, [x, y]))


def downloaded(page, button):
    with page.expect_download() as download:
        page.click(button)
    return list(csv.DictReader(download.value.path().read_text().splitlines()))


def test_upload_tap_add_and_download(page, save):
    page.set_input_files("#photo", save(TWO_LEAVES))
    expect(page.locator(".sentence")).to_contain_text("Palmately lobed with 5 lobes")
    expect(page.locator(".candidate")).to_have_count(5)
    tap(page, "#picture svg", 1000, 380)
    expect(page.locator(".sentence")).to_contain_text("8 side lobes")
    page.get_by_label("Axis", exact=True).uncheck()
    expect(page.locator("#picture .axis")).to_be_hidden()
    page.set_input_files("#another", save(TWO_LEAVES[:, 830:], "second.png"))
    expect(page.locator("#verdict")).to_contain_text("From 2 leaves")
    (row,) = downloaded(page, "#download-observation")
    assert (row["genus"], row["decimalLatitude"]) == ("Quercus", "")


def test_an_example_its_terms_and_its_steps_by_keyboard(page):
    page.get_by_role("button", name="Lime").press("Enter")
    page.locator(".sentence").get_by_role("button", name="heart-shaped").press("Enter")
    expect(page.locator("dialog h2")).to_have_text("Cordate")
    page.keyboard.press("Escape")
    page.locator("#how summary").press("Enter")
    expect(page.locator("#stages img")).to_have_count(5)


def test_a_broken_file_with_markup_in_its_name(page):
    page.set_input_files("#photo", {"name": "<img src=x>.jpg", "mimeType": "image/jpeg", "buffer": b"nothing"})
    expect(page.locator("#error")).to_contain_text("<img src=x>.jpg: not an image")
    expect(page.locator("#error img")).to_have_count(0)
    expect(page.locator("#welcome")).to_be_visible()


def test_measuring_with_two_taps_on_a_ruler(page, save):
    page.get_by_role("link", name="Measure").click()
    page.set_input_files("#scans", save(paint([upright_at(300, 600, 500, SERRATE)], (800, 600)), "=<b>a.png"))
    expect(page.locator(".sheet h2")).to_have_text("=<b>a.png")
    tap(page, ".sheet svg", 50, 100)
    tap(page, ".sheet svg", 50, 600)
    page.get_by_label("Between the marks").fill("10")
    page.get_by_role("button", name="Set scale").click()
    expect(page.locator(".sheet")).to_contain_text("from your ruler")
    (row,) = downloaded(page, "#download-table")
    assert (row["file"], row["tooth_count"]) == ("'=<b>a.png", "32")
    assert float(row["blade_length_cm"]) == pytest.approx(10, rel=0.02)


def test_searching_the_species(page):
    page.get_by_role("link", name="Species").click()
    page.fill("#search", "ginkgo")
    expect(page.locator("#species-list li")).to_have_count(1)
