import os
import re
import shutil
from pathlib import Path

import pytest
from PIL import Image, ImageOps
from playwright.sync_api import expect

import leafkey
from leafkey.offline.runtime_package import package_path
from tests.browser.conftest import CHROMIUM
from tests.browser.driving import PHONE, downloaded, press, rows_of
from tests.browser.firefox import FIREFOX, launched
from tests.browser.hosting import OPEN_ANSWER, Host, add_photo, download, install, phone
from tests.leaves import OAK, drawn, exif, field_label

IVY, MAPLE = "wild/inat-toxic/Toxicodendron radicans/02.jpg", "natural/Acer/maple1042.jpg"
BRISTOL = (51.45, -2.59)
# It has an adapter that the worker cannot get, as when a GPU's driver fails.
FAILING_GPU = "navigator.gpu.requestAdapter = async () => ({ info: {} })"


@pytest.fixture(scope="module")
def host(browser, networks, tmp_path_factory):
    if not package_path().exists():
        pytest.skip("run `leafkey app` once to test the offline app")
    return Host(leafkey.app(tmp_path_factory.mktemp("site")))


@pytest.fixture(scope="module")
def installed(browser, host, tmp_path_factory):
    """Starts a phone on which the app is installed. The host is stopped unless a test runs it."""
    profile = tmp_path_factory.mktemp("phone")

    def start(**options):
        return phone(browser.browser_type, profile, host.address, executable_path=CHROMIUM, **options)

    with host.running(), start() as page:
        install(page)
    return start


def assert_as_python(answer, *photos, **options):
    """The networks round their inputs to 8 bits, so a pixel's difference in decoding moves probabilities a little."""
    wanted = leafkey.identify_tree(list(photos), names_only=True, top=10, **options)[0]
    odds = {one.species: one.probability for one in wanted.candidates}
    for candidate in answer["candidates"]:
        assert candidate["probability"] == pytest.approx(odds.get(candidate["species"], 0), abs=0.08)
    assert odds[answer["candidates"][0]["species"]] > max(odds.values()) - 0.08
    assert (answer["warning"], answer["notes"]) == (wanted.warning, wanted.notes)


def test_the_site_suits_static_hosts_and_has_its_licences(host):
    sizes = [path.stat().st_size for path in host.folder.rglob("*") if path.is_file()]
    assert sum(sizes) < 250e6
    assert max(sizes) < 25e6
    named = re.findall(r"licences/\S+\.txt", (host.folder / "licences/NOTICE.txt").read_text())
    assert {path.name for path in (host.folder / "licences").iterdir()} == {"NOTICE.txt", *(one[9:] for one in named)}


def test_the_first_download_asks_is_checked_resumes_and_tells_of_a_full_store(browser, host, tmp_path):
    with host.running(), phone(browser.browser_type, tmp_path, host.address, executable_path=CHROMIUM) as page:
        expect(page.locator("#download button")).to_have_text(re.compile(r"Download 2\d\d MB"))
        whole = page.locator("#download button").inner_text()
        host.requests.clear()
        page.reload()
        expect(page.locator("#download button")).to_have_text(whole)
        assert not [path for path in host.requests if path.startswith(("networks/", "runtime/", "data/"))]

        host.faults = {"data/species.json": lambda whole: whole[:100], "data/towns.json": lambda whole: whole[::-1]}
        download(page)
        expect(page.locator(".failure")).to_contain_text("The download stopped")
        page.reload()
        expect(page.locator("#download button")).not_to_have_text(whole)
        download(page)
        expect(page.locator(".failure")).to_contain_text("damaged")
        assert [host.requests.count(f"data/{name}.json") for name in ("naming", "species")] == [1, 2]

        quota = {"origin": page.evaluate("origin"), "quotaSize": 10e6}
        page.context.new_cdp_session(page).send("Storage.overrideQuotaForOrigin", quota)
        download(page)
        expect(page.locator(".failure")).to_contain_text("There is not enough room on this device")

        page.add_init_script("delete window.WebAssembly")
        page.reload()
        expect(page.locator(".failure")).to_contain_text("This browser cannot run the guide")


def test_offline_real_photos_get_pythons_answers_and_the_backup_is_outlined_on_the_computer(
    installed, data, save, page
):
    tags = exif(orientation=6, position=BRISTOL)
    tags.get_ifd(0x8769)[0x9003] = "2025:06:07 08:09:10"
    on_its_side = ImageOps.fit(Image.open(data / MAPLE), (3000, 4000)).transpose(Image.Transpose.ROTATE_90)
    large = save(on_its_side, "large.jpg", exif=tags, quality=92)
    with installed(has_touch=True, is_mobile=True) as app:
        answer = add_photo(app, data / IVY, "#camera")
        assert_as_python(answer, data / IVY)
        expect(app.locator("#hazard")).to_contain_text("Do not touch it: this may be poison ivy.")
        assert_as_python(add_photo(app, large), large)
        expect(app.locator("#picture svg")).to_have_attribute("viewBox", "-.5 -.5 3000 4000")
        second = data / "natural/Acer/maple1312.jpg"
        assert_as_python(add_photo(app, second, "#another"), large, second)
        assert app.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert "no leaf or foliage" in add_photo(app, save(field_label()))["error"]
        add_photo(app, save(drawn(OAK)[0], "paper.png"))
        app.set_input_files("#another", [save(Image.new("1", (9000, 8000)), "huge.png"), Path(__file__)])
        expect(app.locator(".notice")).to_contain_text(re.compile("more than 70 megapixels.*cannot read it as a photo"))

        app.reload()
        app.get_by_role("link", name="Notebook", exact=True).click()
        app.get_by_label("As exact as they are known").check()
        maple = rows_of(downloaded(app, "Export 3 observations"))[1]
        assert (maple["genus"], maple["eventDate"]) == ("Acer", "2025-06-07T08:09:10")
        assert (float(maple["decimalLatitude"]), float(maple["decimalLongitude"])) == BRISTOL
        backup = downloaded(app, "Save a backup")
        press(app, "Clear it")
        press(app, "Delete everything")

    page.get_by_role("link", name="Notebook", exact=True).click()
    page.set_input_files("#restore", {"name": "backup.zip", "mimeType": "application/zip", "buffer": backup})
    page.locator("#notebook h3 a").first.click()
    expect(page.locator(".sentence")).to_contain_text("8 side lobes")
    expect(page.locator("#observation")).to_contain_text("in the offline app")


def test_offline_the_guide_is_whole_and_a_failing_gpu_gives_way_to_webassembly(installed):
    with installed(
        geolocation=dict(zip(("latitude", "longitude"), BRISTOL, strict=True)), permissions=["geolocation"]
    ) as app:
        warnings = []
        app.on("console", lambda message: warnings.append(message.text))
        app.add_init_script(FAILING_GPU)
        app.reload()
        press(app, "Use my location")
        expect(app.locator(".place")).to_contain_text("Near 51.5, -2.6")
        press(app, "Oak")
        expect(app.locator(".candidate").first).to_contain_text("Quercus", timeout=120_000)
        assert any("failed on webgpu" in text for text in warnings)
        app.locator(".candidate a").first.click()
        expect(app.locator("#species")).to_contain_text("Look-alikes")
        app.get_by_role("link", name="Glossary").click()
        app.wait_for_function("() => document.querySelector('main img')?.naturalWidth > 0")
        app.get_by_role("link", name="Practice").click()
        press(app, "Trees")
        expect(app.locator("#practice .options button")).to_have_count(4)


@pytest.mark.skipif(not FIREFOX, reason="no Firefox on PATH")
def test_firefox_installs_it_and_names_a_photo_after_a_restart_offline(host, data, tmp_path):
    with host.running(), launched(tmp_path / "firefox") as tab:
        tab.goto(host.address, **PHONE)
        tab.click("#download button", "Download", "touch")
        tab.until_loaded()
    with launched(tmp_path / "firefox") as tab:
        tab.goto(host.address, **PHONE)
        tab.choose_files("#photo", data / IVY)
        assert "this may be poison ivy" in tab.text("#hazard")
        assert_as_python(tab.evaluate(f"({OPEN_ANSWER})()"), data / IVY)
        assert tab.faults == []


def test_a_version_for_ones_own_species_replaces_the_old_only_when_complete(
    installed, host, species_folders, cli, save, tmp_path, monkeypatch
):
    """This changes what is installed, so it comes after the other tests of that phone."""
    site = shutil.copytree(host.folder, tmp_path / "site", copy_function=os.link)
    monkeypatch.setattr(host, "folder", site)
    (checklist := tmp_path / "park.txt").write_text("Gamma lobata\nBeta palmata\nDelta ignota\n")
    model = leafkey.train(leafkey.read_dataset(species_folders)[::2])
    leafkey.save_model(model, tmp_path / "own.leafkey")
    run = cli("app", "-o", site, "--model", tmp_path / "own.leafkey", "--only", checklist)
    assert "Delta ignota" in run.err
    assert "2 species" in run.err
    assert not list(site.glob("networks/imagenet21k*"))

    with host.running(), installed() as app:
        app.evaluate(
            """async () => (await import(new URL("static/state/store.js", location))).set("observer", "kept")"""
        )
        host.requests.clear()
        host.faults = {"networks/view_scores.safetensors": lambda whole: whole[:100]}
        press(app, "See its size")
        download(app)
        expect(app.locator("dialog .failure")).to_contain_text("The download stopped")
        app.goto(host.address + "#species")
        app.reload()
        expect(app.locator("main")).to_contain_text("of 687 species")

        press(app, "See its size")
        download(app)
        expect(app.locator("main")).to_contain_text("2 of 2 species")
        assert not [path for path in host.requests if path.startswith(("networks/dinov2", "runtime/"))]
        assert app.evaluate("navigator.storage.estimate()")["usage"] < 150e6
        app.get_by_role("link", name="Identify").click()
        answer = add_photo(app, save(drawn(OAK)[0]))
        assert [one["species"] for one in answer["candidates"]] == ["Gamma lobata", "Beta palmata"]
        app.get_by_role("link", name="Notebook", exact=True).click()
        expect(app.get_by_label("Your name, as the observer")).to_have_value("kept")
