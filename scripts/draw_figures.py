"""Draw the PNG figures of the README and the manual, from drawn leaves and leafkey's own results for them.

python -m scripts.draw_figures [NAME...]

`page` and `workbench` are screenshots, and need Chromium on PATH.
"""

import io
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image
from playwright.sync_api import Page, sync_playwright

import leafkey
from leafkey.arrays import Pixels
from leafkey.drawn.examples import example
from leafkey.drawn.shapes import LeafForm
from leafkey.imaging.photo import read_photo
from leafkey.output.overlay import close_up, overlay
from leafkey.traits.measurement import Measurement
from scripts.draw_samples import SPECIES, leaf_picture, photo_of, sheet_with, study_photo, training_leaves

FIGURES = Path(__file__).parent.parent / "docs" / "figures"
MAX_BYTES = 100_000
_GREEN = "#24603a"


def _panel(figure: Figure, box: tuple[float, float, float, float], picture: Pixels, title: str = "") -> Axes:
    axes = figure.add_axes(box)
    axes.imshow(picture, interpolation="antialiased")
    axes.set_axis_off()
    axes.set_anchor("N")
    axes.set_title(title, fontsize=12, loc="left")
    return axes


def _rendered(figure: Figure) -> Image.Image:
    figure.savefig(stream := io.BytesIO(), format="png", dpi=100)
    return Image.open(stream)


def _overlaid(picture: Pixels, readings: list[leafkey.Reading], long_side: int) -> Pixels:
    return overlay(read_photo(picture), readings[0].page, readings, long_side)


def overview() -> Image.Image:
    bitten = leaf_picture(LeafForm(width=0.6, teeth=16, tooth_height=0.022), 520, 10, bite_px=75)
    photo = photo_of(
        sheet_with(
            [(example("sweetgum"), (450, 560)), (example("birch"), (1070, 680)), (bitten, (1530, 480))], "Plot 7"
        )
    )
    readings = leafkey.read(photo, paper="A4")
    figure = Figure((11.2, 6.3))
    _panel(figure, (0.01, 0.5, 0.35, 0.44), photo, "A photo of drawn leaves on A4 paper")
    _panel(figure, (0.38, 0.01, 0.61, 0.93), _overlaid(photo, readings, 680), "What leafkey finds")
    rows = []
    for number, leaf in enumerate(map(Measurement.of, readings), 1):
        sizes = f"{leaf['leaf_area_cm2']:.1f} cm²", f"{leaf['blade_length_cm']:.1f} cm"
        rows.append([str(number), *sizes, str(leaf["tooth_count"]), f"{leaf['share_eaten']:.0%}"])
    for y, row in enumerate([["Leaf", "Area", "Length", "Teeth", "Eaten"], *rows]):
        for x, cell in zip((0.045, 0.135, 0.22, 0.29, 0.36), row, strict=True):
            figure.text(x, 0.43 - 0.055 * y, cell, ha="right", fontsize=11, weight="normal" if y else "bold")
    for number, reading in enumerate(readings[:2], 1):
        answer = leafkey.identify(reading)
        words = f"Leaf {number}: {answer.common_name} ({answer.name})"
        figure.text(0.01, 0.225 - 0.055 * number, words, fontsize=11, color=_GREEN)
    return _rendered(figure)


def identifying() -> Image.Image:
    picture = example("oak")
    answer, (reading,) = leafkey.identify(picture), leafkey.read(picture)
    figure = Figure((9, 3.4))
    _panel(figure, (0.01, 0.02, 0.27, 0.87), picture, "oak.png")
    _panel(figure, (0.29, 0.02, 0.27, 0.87), close_up(reading, 300), "Outline, midvein and lobes")
    axes = figure.add_axes((0.73, 0.05, 0.25, 0.84))
    bars = axes.barh(
        [one.common_name or one.species for one in answer.candidates],
        [one.probability for one in answer.candidates],
        color=_GREEN,
    )
    axes.bar_label(bars, fmt="{:.0%}", padding=4)
    axes.set(xlim=(0, 1.15), xticks=[], frame_on=False)
    axes.set_title("Candidates", fontsize=12, loc="left")
    axes.tick_params(length=0)
    axes.invert_yaxis()
    return _rendered(figure)


def measuring() -> Image.Image:
    picture = example("birch")
    return Image.fromarray(_overlaid(picture, leafkey.read(picture, dpi=200), 720))


def study() -> Image.Image:
    photo = study_photo(tree=3)
    return Image.fromarray(_overlaid(photo, leafkey.read(photo, paper="A4"), 800))


def training() -> Image.Image:
    figure = Figure((8, 3.9))
    figure.text(0.01, 0.93, "my-leaves/", fontsize=12, family="monospace")
    for row, species in enumerate(SPECIES):
        bottom = 0.62 - 0.3 * row
        figure.text(0.04, bottom + 0.13, f"{species}/", fontsize=12, family="monospace")
        for column, leaf in enumerate(training_leaves(species, 6)):
            _panel(figure, (0.28 + 0.12 * column, bottom, 0.11, 0.27), leaf).set_anchor("C")
    return _rendered(figure)


@contextmanager
def _served_page(*arguments: str) -> Iterator[Page]:
    command = [sys.executable, "-m", "leafkey", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            assert server.stderr
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--disable-background-networking", "--disable-gpu"]
            )
            tab = browser.new_page(viewport={"width": 1120, "height": 720})
            tab.set_default_timeout(120_000)
            tab.goto(re.findall(r"http://\S+", server.stderr.readline())[0])
            yield tab
        finally:
            server.kill()


def page() -> Image.Image:
    with _served_page() as tab:
        tab.get_by_role("button", name="Sweetgum").click()
        tab.locator(".sentence").first.wait_for()
        tab.wait_for_timeout(1000)
        # The candidates' pictures are outlines of leaves from data sets, so the figure ends above them.
        first = tab.locator(".candidate").first.bounding_box()
        assert first
        return Image.open(io.BytesIO(tab.screenshot(clip={"x": 0, "y": 0, "width": 1120, "height": first["y"] - 4})))


def workbench() -> Image.Image:
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(temporary) / "photos").mkdir()
        Image.fromarray(study_photo(tree=3)).save(folder / "IMG_0420.jpg", quality=92)
        (folder / "corrections.csv").write_text("file,paper\nIMG_0420.jpg,A4\n", encoding="utf-8")
        with _served_page(str(folder)) as tab:
            tab.get_by_text("Measure", exact=True).first.click()
            tab.get_by_text("Check the leaves").first.click()
            tab.locator("#numbers[aria-busy=false]").wait_for()
            tab.wait_for_timeout(3000)
            return Image.open(io.BytesIO(tab.screenshot()))


def write_small(picture: Image.Image, path: Path) -> None:
    """Save as a PNG with as many colours as fit in `MAX_BYTES`."""
    for colours in (256, 128, 64, 32):
        picture.convert("RGB").quantize(colours, Image.Quantize.MAXCOVERAGE, kmeans=20).save(path, optimize=True)
        if path.stat().st_size <= MAX_BYTES:
            return


DRAWINGS: dict[str, Callable[[], Image.Image]] = {
    draw.__name__: draw for draw in (overview, identifying, measuring, study, training, page, workbench)
}

if __name__ == "__main__":
    for name in sys.argv[1:] or DRAWINGS:
        write_small(DRAWINGS[name](), FIGURES / f"{name}.png")
