"""What a person does on the page, and a network that misbehaves."""

import base64
import csv
import io
import re
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

PHONE, DESKTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
expect.set_options(timeout=30_000)


@contextmanager
def serving(*options, env=None):
    command = [sys.executable, "-m", "leafkey", "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=env) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+/", server.stderr.readline())[0]
        finally:
            server.kill()


def press(page, name):
    """By the keyboard, which is never taken for half of a double tap."""
    button = page.get_by_role("button", name=name, exact=True).last
    expect(button).to_be_enabled()
    button.press("Enter")


def on_screen(page, picture, x, y):
    page.locator(picture).scroll_into_view_if_needed()
    script = "(svg, [x, y]) => { const p = new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()); return [p.x, p.y]; }"
    return page.locator(f"{picture} svg.photo").evaluate(script, [float(x), float(y)])


def tap(page, x, y, picture="zoom-view", times=1):
    page.mouse.click(*on_screen(page, picture, x, y), click_count=times)


def drag(page, *points):
    first, *rest = (on_screen(page, "zoom-view", *point) for point in points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=4)
    page.mouse.up()


def touch(page, *points):
    """A finger's stroke or tap. Playwright's own touchscreen only taps."""
    session, places = page.context.new_cdp_session(page), [on_screen(page, "zoom-view", *point) for point in points]
    for kind, (x, y) in zip(["touchStart", *["touchMove"] * len(places)], places, strict=False):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def shown(page, name):
    """One of the numbers about the selected leaf, once the server has answered."""
    expect(page.locator("#numbers")).to_have_attribute("aria-busy", "false")
    return float(page.locator(f"dd[data-name={name}]").inner_text().split()[0].replace(",", ""))


def drop(page, path):
    script = """([name, encoded]) => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([Uint8Array.from(atob(encoded), (c) => c.charCodeAt(0))], name));
        dispatchEvent(new DragEvent("drop", { dataTransfer }));
    }"""
    page.evaluate(script, [path.name, base64.b64encode(path.read_bytes()).decode()])


def downloaded(page, *buttons):
    with page.expect_download() as download:
        for name in buttons:
            press(page, name)
    return download.value.path().read_bytes()


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))


class Held:
    """Keeps back the first replies to a kind of request, until they are let go."""

    def __init__(self, page, pattern, count=1):
        self.page, self.waiting = page, []
        page.route(pattern, lambda route: self.waiting.append(route), times=count)

    def arrived(self):
        for _ in range(1200):
            if self.waiting:
                return self
            self.page.wait_for_timeout(50)
        raise AssertionError("the request was never made")

    def let_go(self):
        for route in self.waiting:
            route.continue_()
        self.page.wait_for_timeout(600)
