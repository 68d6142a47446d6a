"""leafkey beside PlantCV and beside bare JPEG decoding, on copies of one 300 dpi sheet. Linux only.

PlantCV is installed in its own environment under results/. Give `--torch PYTHON`, an interpreter with torch
and transformers, to time bare DINOv2 too.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from PIL import Image

import leafkey
from benchmarks.common import RESULTS, data_folder, images, print_table
from leafkey.imaging.photo import read_photo

SCANS = 60
LEAFKEY = [sys.executable, "-m", "leafkey"]
PLANTCV = """
import sys, pathlib
from plantcv import plantcv as pcv
for path in sorted(pathlib.Path(sys.argv[1]).iterdir()):
    image, _, _ = pcv.readimage(str(path))
    mask = pcv.fill(pcv.threshold.otsu(pcv.rgb2gray(image), object_type="dark"), size=2000)
    labels, count = pcv.create_labels(mask)
    pcv.analyze.size(image, labels, count)
    pcv.outputs.clear()
"""
DECODE = """
import sys, pathlib, numpy, PIL.Image
for path in pathlib.Path(sys.argv[1]).iterdir():
    numpy.asarray(PIL.Image.open(path))
"""
TORCH = """
import time, torch, transformers
model = transformers.AutoModel.from_pretrained("facebook/dinov2-base").eval()
with torch.inference_mode():
    model(torch.zeros(8, 3, 224, 224))
    start = time.perf_counter()
    for _ in range(3):
        model(torch.zeros(8, 3, 224, 224))
print((time.perf_counter() - start) / 24)
"""


def timed(*command):
    """Seconds, and the peak memory of the largest process in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - start, usage.ru_maxrss // 1024


def copies(source, count, folder):
    folder.mkdir()
    for number in range(count):
        shutil.copyfile(source, folder / f"{number}.jpg")
    return folder


def plantcv_python():
    home = RESULTS / "plantcv"
    if not home.exists():
        venv.create(home, with_pip=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", "plantcv"], check=True)
    return home / "bin/python"


def enlarged(source, size, path):
    """In another process, since a child's peak memory starts from its parent's."""
    script = f"import PIL.Image, sys; PIL.Image.open(sys.argv[1]).resize({size}).save(sys.argv[2], quality=90)"
    subprocess.run([sys.executable, "-c", script, source, path], check=True)
    return path


def measuring(sheet, scratch):
    few, some, many = (copies(sheet, count, scratch / str(count)) for count in (SCANS // 3, SCANS, 10 * SCANS // 3))
    width, height = Image.open(sheet).size
    fine = copies(enlarged(sheet, (4 * width, 4 * height), scratch / "fine.jpg"), 4, scratch / "fine")

    def measure(folder, jobs):
        return timed(
            *LEAFKEY,
            "measure",
            folder,
            "--dpi",
            300,
            "--jobs",
            jobs,
            "-o",
            Path(tempfile.mkdtemp(dir=scratch), "traits.csv"),
        )

    runs = {
        "PlantCV": (few, timed(plantcv_python(), "-c", PLANTCV, few)),
        "Decoding alone": (some, timed(sys.executable, "-c", DECODE, some)),
        "leafkey, 1 job": (few, measure(few, 1)),
        "leafkey, 1 job, ten times the files": (many, measure(many, 1)),
        "leafkey, 2 jobs": (many, measure(many, 2)),
        "leafkey, 1 job, 1200 dpi (16 times the pixels)": (fine, measure(fine, 1)),
    }
    each = {name: seconds / len(images(folder)) for name, (folder, (seconds, _)) in runs.items()}
    rows = [
        (name, len(images(folder)), f"{each[name]:.3f}", f"{each['PlantCV'] / each[name]:.1f}", memory)
        for name, (folder, (_, memory)) in runs.items()
    ]
    print_table("Measuring, start-up included", ("Run", "Scans", "Seconds a scan", "Times PlantCV", "Peak MB"), rows)


def identifying(data, scratch):
    photo = enlarged(images(data / "flavia-large")[0], (4000, 3000), scratch / "photo.jpg")
    batch = images(data / "swedish")[::6]
    seconds = {
        "`leafkey --help`": statistics.median(timed(*LEAFKEY, "--help")[0] for _ in range(5)),
        "`identify`, 12 megapixels, cold": statistics.median(timed(*LEAFKEY, "identify", photo)[0] for _ in range(3)),
        f"`identify`, each of {len(batch)} scans": timed(*LEAFKEY, "identify", *batch)[0] / len(batch),
    }
    warm = []
    for _ in range(6):
        start = time.perf_counter()
        _ = leafkey.identify(read_photo(photo)).record
        warm.append(time.perf_counter() - start)
    seconds["`identify`, 12 megapixels, already running"] = statistics.median(warm[1:])
    if "--torch" in sys.argv:
        python = sys.argv[sys.argv.index("--torch") + 1]
        seconds["Bare DINOv2 in PyTorch, each 224 px image"] = float(subprocess.check_output([python, "-c", TORCH]))
    print_table("Identifying", ("Run", "Seconds"), [(name, f"{value:.2f}") for name, value in seconds.items()])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        measuring(data_folder() / "sheets/167 12453 A.jpeg", Path(folder))
        identifying(data_folder(), Path(folder))
