import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from leafkey.training.model_file import built_in_path
from tests.browser.driving import DESKTOP, serving
from tests.browser.firefox import FIREFOX, launched

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="package")
def address():
    with serving("--model", built_in_path("shape")) as printed:
        yield printed


@pytest.fixture
def visit(browser):
    contexts, faults = [], []

    def open_page(address, first="#welcome", **options):
        contexts.append(browser.new_context(**{"viewport": DESKTOP} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith((address, "data:", "blob:")) or faults.append(sent.url))
        page.goto(address)
        expect(page.locator(first)).to_be_visible()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(visit, address):
    return visit(address)


@pytest.fixture
def firefox(tmp_path):
    """A tab of its own Firefox, with a new profile."""
    if not FIREFOX:
        pytest.skip("no Firefox on PATH")
    with launched(tmp_path / "firefox") as tab:
        yield tab
        assert tab.faults == []
