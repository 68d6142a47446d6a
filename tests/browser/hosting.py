"""A plain static host for the offline app, and a phone that visits it."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from playwright.sync_api import expect

from tests.browser.driving import PHONE

SUB_PATH = "/park/trees/"
# All that the barest host can be relied on to know.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
OPEN_ANSWER = """async () => {
    const trees = await import(new URL("static/state/trees.js", location));
    return trees.answerOf(trees.openTree(), trees.shownPhoto(trees.openTree()));
}"""


class Host:
    """Serves a folder under a sub-path. `faults` has a function for any path, which changes its contents once."""

    def __init__(self, folder):
        self.folder, self.requests, self.faults, self.port = folder, [], {}, 0

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}{SUB_PATH}"

    @contextmanager
    def running(self):
        """Always on the same port, so that the browser takes it for the same site."""
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                path = urlsplit(self.path).path.removeprefix(SUB_PATH) or "index.html"
                host.requests.append(path)
                if path.startswith("/") or not (file := host.folder / path).is_file():
                    return self.send_error(404)
                contents = file.read_bytes()
                self.send_response(200)
                self.send_header("Content-Type", _MEDIA_TYPES.get(file.suffix, "application/octet-stream"))
                self.send_header("Content-Length", len(contents))
                self.end_headers()
                with suppress(ConnectionError):
                    self.wfile.write(host.faults.pop(path, bytes)(contents))

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", self.port), Handler) as server:
            self.port = server.server_port
            threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()


@contextmanager
def phone(browser_type, profile, address, **options):
    """A browser that is started on `profile` and closed again. Any script error or request elsewhere fails."""
    context, faults = browser_type.launch_persistent_context(profile, viewport=PHONE, **options), []
    try:
        (page,) = context.pages
        page.set_default_timeout(120_000)
        page.on("pageerror", lambda error: faults.append(error.stack))
        context.on("request", lambda sent: sent.url.startswith((address, "blob:")) or faults.append(sent.url))
        page.goto(address)
        yield page
    finally:
        context.close()
    assert faults == []


def download(page):
    page.locator("#download button", has_text="Download").press("Enter")


def install(page):
    download(page)
    expect(page.locator("#welcome")).to_be_visible(timeout=120_000)


def add_photo(page, path, chooser="#photo"):
    """Waits for the answer, and returns it as it is stored."""
    page.set_input_files(chooser, path)
    expect(page.locator(".file-name")).to_have_text(path.name)
    expect(page.locator("#verdict:not(.stale)")).to_be_visible(timeout=120_000)
    return page.evaluate(OPEN_ANSWER)
