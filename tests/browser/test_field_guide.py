import os
import re
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from playwright.sync_api import expect

from leafkey.drawn.painting import paint
from leafkey.networks import weights
from tests.browser.driving import PHONE, Held, drop, press, serving, tap
from tests.leaves import OAK, PALMATE, drawn, upright_at

TWO_LEAVES = paint([upright_at(400, 560, 420, PALMATE), upright_at(1000, 560, 380, OAK)], (800, 1200))
AS_PALMATE, AS_OAK = "Palmately lobed with 5 lobes", "8 side lobes"


def test_the_name_comes_before_the_outline_and_a_double_tap_acts_once(page, save):
    outline = Held(page, "**/page/outline")
    page.set_input_files("#photo", save(TWO_LEAVES))
    expect(page.locator(".candidate")).to_have_count(5)
    expect(page.locator(".specimen")).to_contain_text("Outlining the leaf")
    outline.arrived().let_go()
    expect(page.locator(".sentence")).to_contain_text(AS_PALMATE)

    asked = []
    page.on("request", lambda sent: sent.url.endswith("/name") and asked.append(sent))
    tap(page, 1000, 380, "#picture", times=2)
    expect(page.locator(".sentence")).to_contain_text(AS_OAK)
    assert len(asked) == 1
    tap(page, 30, 30, "#picture")
    expect(page.locator(".notice")).to_contain_text("There is no leaf where you tapped.")
    expect(page.locator(".sentence")).to_contain_text(AS_OAK)

    page.locator("#steps summary").press("Enter")
    expect(page.locator("#steps h3")).to_have_text(["Its outline", "The comparison", "The verdict"])
    page.locator("#papers summary").press("Enter")
    expect(page.locator("#papers img")).to_have_count(4)


def test_a_late_reply_is_not_taken_for_the_next_photo_and_back_and_reload_lose_nothing(page, save):
    page.set_input_files("#photo", save(TWO_LEAVES))
    expect(page.locator(".sentence")).to_contain_text(AS_PALMATE)
    late = Held(page, "**/page/name")
    tap(page, 1000, 380, "#picture")
    late.arrived()
    page.set_input_files("#photo", save(drawn(PALMATE)[0], "second.png"))
    expect(page.locator(".sentence")).to_contain_text(AS_PALMATE)
    late.let_go()
    expect(page.locator(".file-name")).to_have_text("second.png")
    expect(page.locator(".sentence")).to_contain_text(AS_PALMATE)
    page.reload()
    page.go_back()
    expect(page.locator(".sentence")).to_contain_text(AS_OAK)


def test_a_dropped_photo_joins_the_tree_but_never_an_example(page, save):
    press(page, "Oak")
    expect(page.locator("#verdict")).to_contain_text("An example")
    expect(page.locator("#tree .primary")).to_have_text("Now try your own")
    drop(page, save(drawn(OAK)[0]))
    expect(page.locator("#verdict")).to_contain_text("From 1 photo")
    drop(page, Path(__file__).with_name("drawn-oak.heic"))
    expect(page.locator("#verdict")).to_contain_text("From 2 photos")
    expect(page.locator("#leaves img")).to_have_count(2)
    page.set_input_files("#another", {"name": "<img src=x>.jpg", "mimeType": "image/jpeg", "buffer": b"nothing"})
    expect(page.locator(".notice")).to_contain_text("<img src=x>.jpg was not added. Not an image")
    expect(page.locator("#leaves button")).to_have_count(2)
    drop(page, save(drawn(PALMATE)[0], "other.png"))
    press(page, "It is another tree")
    page.get_by_role("link", name="Notebook", exact=True).click()
    expect(page.locator("#notebook li")).to_have_count(2)
    expect(page.locator(".failure, .notice")).to_have_count(0)


def test_a_failed_request_is_explained_and_can_be_tried_again(page, save):
    page.route("**/page/files", lambda route: route.abort(), times=1)
    page.route("**/page/name", lambda route: route.fulfill(status=500, body="Internal Server Error"), times=1)
    page.set_input_files("#photo", save(drawn(OAK)[0]))
    for message in ("leafkey is not answering", "Something went wrong in leafkey."):
        expect(page.locator(".failure")).to_contain_text(message)
        press(page, "Try again")
    expect(page.locator(".sentence")).to_contain_text(AS_OAK)


def test_search_is_ranked_and_forgiving_and_leads_to_the_species(page):
    page.get_by_role("link", name="Species").click()
    names = page.locator("#species-list i")
    searches = {
        "ash": ["Fraxinus"] * 5,
        "linden": ["Tilia"] * 4,
        "OAKS": ["Quercus"] * 20,
        "oak tree": ["Quercus"] * 20,
        "pine trees": ["Pinus"] * 20,
        "tulip tree": ["Liriodendron"],
        "Q. robur": ["Quercus robur"],
        "pere david\N{RIGHT SINGLE QUOTATION MARK}s": ["Acer davidii"],
        "gingko": ["Ginkgo biloba"],
        "poison ivy": ["Toxicodendron"],
    }
    for typed, first in searches.items():
        page.fill("#search", typed)
        assert [name[: len(first[0])] for name in names.all_inner_texts()[: len(first)]] == first
    page.locator("#species-list a").first.click()
    expect(page.locator(".portrait")).to_contain_text("Do not touch")
    expect(page.locator(".portrait svg")).to_be_visible()
    expect(page.locator(".look-alike", has_text="Box elder")).to_contain_text("in opposite pairs")
    page.get_by_role("button", name="Trifoliate").first.press("Enter")
    expect(page.locator("dialog")).to_contain_text("Three leaflets.")
    page.go_back()
    expect(page.locator("#search")).to_have_value("poison ivy")
    expect(page.locator("dialog")).to_have_count(0)


def test_every_view_fits_a_phone_with_large_text(visit, address, save):
    page = visit(address, viewport=PHONE, has_touch=True)
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    page.set_input_files("#photo", path := save(drawn(OAK)[0]))
    expect(page.locator(".sentence")).to_be_visible()
    views = [
        page.url,
        *(f"{address}#{name}" for name in ("", "notebook", "glossary", "practice", "species/Acer%20rubrum")),
    ]
    page.goto(f"{address}#measure")
    page.set_input_files("#scans", path)
    views += [page.url, address + page.get_by_role("link", name="Check the leaves").get_attribute("href")]
    for view in views:
        page.goto(view)
        expect(page.locator(".waiting")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], view


def test_the_first_download_of_the_weights_is_shown_and_leads_to_a_name(networks, visit, save, tmp_path):
    source, may_finish = weights.DINOV2.path, threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            self.send_header("X-Repo-Commit", weights.DINOV2.commit)
            self.send_header("ETag", weights.DINOV2.sha256)
            self.send_header("Content-Length", str(source.stat().st_size))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            with source.open("rb") as file:
                self.wfile.write(file.read(source.stat().st_size // 2))
                may_finish.wait(60)
                shutil.copyfileobj(file, self.wfile)

    hub = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    threading.Thread(target=hub.serve_forever, daemon=True).start()
    changes = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "LEAFKEY_WEIGHTS": str(tmp_path / "weights")}
    # The hub would otherwise copy the file from its own cache, if that has it.
    changes["HF_HUB_CACHE"] = str(tmp_path / "hub")
    with serving(env=os.environ | changes | {"LEAFKEY_OFFLINE": "", "HF_HUB_DISABLE_PROGRESS_BARS": "1"}) as address:
        page = visit(address)
        page.set_input_files("#photo", save(drawn(OAK)[0]))
        expect(page.locator("#verdict")).to_contain_text(
            re.compile(r"Downloading a network \(346 MB\): (4\d|50)% done")
        )
        may_finish.set()
        expect(page.locator("#verdict h1")).to_contain_text("oak")
        page.locator("#steps summary").press("Enter")
        expect(page.locator("#steps h3").first).to_have_text("The leaf alone")
    hub.shutdown()
    shutil.rmtree(tmp_path / "weights")


def test_a_warning_from_an_added_photo_is_in_view_on_a_phone_and_marks_the_notebook(visit, address, save):
    page = visit(address, viewport=PHONE, has_touch=True)
    page.set_input_files("#photo", save(drawn(OAK)[0]))
    expect(page.locator(".sentence")).to_be_visible()
    page.locator("#observation").scroll_into_view_if_needed()

    def with_warning(route):
        warning = "Do not touch it: this may be poison ivy."
        reply = route.fetch().json()
        answers = [one | {"warning": warning, "summary": f"{warning} {one['summary']}"} for one in reply["answers"]]
        route.fulfill(json=reply | {"answers": answers})

    page.route("**/page/name", with_warning)
    page.set_input_files("#another", save(drawn(PALMATE)[0], "second.png"))
    expect(page.locator("#hazard")).to_be_in_viewport(ratio=1)
    expect(page.locator("#verdict h1")).to_be_in_viewport()
    page.locator("#observation").scroll_into_view_if_needed()
    expect(page.locator("#hazard")).to_be_in_viewport(ratio=1)
    page.get_by_role("link", name="Notebook", exact=True).click()
    expect(page.locator("#notebook .warning")).to_contain_text("poison ivy")
