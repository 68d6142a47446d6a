"""How long the offline app takes to name a 12-megapixel photo in Chromium's WebAssembly, and in how much memory."""

import shutil
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from PIL import Image, ImageOps
from playwright.sync_api import sync_playwright

import leafkey
from benchmarks.common import data_folder, print_table
from scripts.lists import listed
from tests.browser.hosting import Host, add_photo, install, phone

PHOTOS, SIZE_PX = 4, (4000, 3000)
# About the least time in which a person can open the camera and take a photo.
AIMING_SECONDS = 5


def browser_processes():
    return [one for one in psutil.Process().children(recursive=True) if "chrom" in one.name()]


def cpu_seconds():
    return sum(sum(one.cpu_times()[:2]) for one in browser_processes())


@contextmanager
def memory_samples():
    """Of all the browser's processes together, in MB. A page that they share counts once."""
    samples, finished = [], threading.Event()

    def sample():
        while not finished.wait(0.3):
            with suppress(psutil.Error):
                samples.append(sum(one.memory_full_info().pss for one in browser_processes()) / 1e6)

    threading.Thread(target=sample, daemon=True).start()
    yield samples
    finished.set()


def large_photos(data, folder):
    outdoors = [one.path for one in listed(data, "wild") if one.view == "outdoors"]
    for number, path in enumerate(outdoors[:: len(outdoors) // PHOTOS][:PHOTOS]):
        ImageOps.fit(Image.open(path).convert("RGB"), SIZE_PX).save(large := folder / f"{number}.jpg", quality=92)
        yield large


def timed(page, title, photo, samples):
    started, cpu = time.perf_counter(), cpu_seconds()
    answer = add_photo(page, photo)
    times = time.perf_counter() - started, cpu_seconds() - cpu
    return title, answer["verdict"], *(f"{one:.1f} s" for one in times), f"{max(samples):.0f} MB"


def main(data, scratch):
    host, (first, *others) = Host(leafkey.app(scratch / "site")), large_photos(data, scratch)
    with sync_playwright() as playwright:

        def visit():
            return phone(
                playwright.chromium, scratch / "profile", host.address, executable_path=shutil.which("chromium")
            )

        with host.running(), visit() as page:
            install(page)
        with memory_samples() as samples:
            with visit() as page:
                rows = [timed(page, "The moment that it opens", first, samples)]
            with visit() as page:
                page.wait_for_timeout(1000 * AIMING_SECONDS)
                rows += [timed(page, f"Photo {number}", photo, samples) for number, photo in enumerate(others, 1)]
    print_table("From choosing a photo to its name, offline", ("Photo", "Verdict", "Time", "CPU", "Peak so far"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder(), Path(folder))
