"""How long a measured study of 2,000 small drawn scans takes to open in Chromium, and to save a change."""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

from benchmarks.common import print_table
from benchmarks.timing import LEAFKEY, running_page
from leafkey.drawn.painting import paint
from leafkey.drawn.shapes import LeafForm, construct

SCANS, TIMES = 2000, 5


def measured_study(folder):
    """Every scan differs, and has a row in each table."""
    random, names = np.random.default_rng(0), [f"tree-{number // 20}/{number}.jpg" for number in range(SCANS)]
    for name in names:
        base = np.array([120.0, 250.0]) + random.uniform(-10, 10, 2)
        leaf = construct(LeafForm(petiole_width=0.03)).placed(base, base - random.uniform((-30, 150), (30, 210)))
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(paint([leaf], (340, 240))).save(folder / name, quality=90)
    (folder / "corrections.csv").write_text("file,dpi\n" + "".join(f"{name},100\n" for name in names))
    (folder / "metadata.csv").write_text("file,dry_mass_g\n" + "".join(f"{name},0.2\n" for name in names))
    tables = "--corrections", folder / "corrections.csv", "-o", folder / "traits.csv"
    subprocess.run([*LEAFKEY, "measure", folder, *tables], check=True)


def main(folder):
    if not folder.exists():
        measured_study(folder)
    opening, saving = [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(TIMES):
            page = browser.new_context().new_page()
            started = time.perf_counter()
            with running_page(folder) as server:
                server.ask("/api/status")
                ready = time.perf_counter()
                page.goto(str(server.client.base_url), wait_until="commit")
                page.wait_for_function(
                    f"() => document.querySelector('#tally')?.innerText.startsWith('{SCANS} leaves')"
                )
                opening.append((time.perf_counter() - ready, ready - started))
                page.get_by_role("link", name="Leaf 1").first.click()
                page.locator("#numbers[aria-busy=false]").wait_for()
                for key in "xz":
                    with page.expect_response("**/folder/corrections"):
                        started = time.perf_counter()
                        page.keyboard.press(key)
                    saving.append(time.perf_counter() - started)
            page.context.close()
    figures = zip(("Open the page", "Start the server"), zip(*opening, strict=True), strict=True)
    rows = [
        (name, f"{statistics.median(own):.2f} s", f"{max(own):.2f} s") for name, own in (*figures, ("Save", saving))
    ]
    print_table(f"A measured study of {SCANS} scans", ("Job", "Median", "Slowest"), rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]) if sys.argv[1:] else Path(scratch, "study"))
