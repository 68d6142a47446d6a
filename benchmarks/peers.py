"""What leafkey's speed is held against. Each is set up once, under results/."""

import compileall
import subprocess
import sys
import venv

from benchmarks.common import RESULTS

RELEASE_0_3_0 = "c15801d"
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
BARE_DINOV2 = """
import os, time, torch, transformers
torch.set_num_threads(len(os.sched_getaffinity(0)))
model = transformers.AutoModel.from_pretrained("facebook/dinov2-base").eval()
with torch.inference_mode():
    model(torch.zeros(8, 3, 224, 224))
    start = time.perf_counter()
    for _ in range(3):
        model(torch.zeros(8, 3, 224, 224))
print((time.perf_counter() - start) / 24)
"""


def _python_with(name, *packages):
    home = RESULTS / name
    if not home.exists():
        venv.create(home, with_pip=True)
    subprocess.run([home / "bin/pip", "install", "--quiet", *packages], check=True)
    return home / "bin/python"


def plantcv(folder):
    """A command that thresholds, fills, labels and measures the size of what is on each scan."""
    return _python_with("plantcv", "plantcv"), "-c", PLANTCV, folder


def bare_dinov2_seconds():
    """For one image of 224 px that is decoded already, in batches of 8, in 32-bit PyTorch."""
    return float(subprocess.check_output([_python_with("torch", "torch", "transformers"), "-c", BARE_DINOV2]))


def old_release():
    """The command of release 0.3.0, from this repository's history."""
    home = RESULTS / "release-0.3.0"
    if not home.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE_0_3_0, "src"])
        home.mkdir()
        subprocess.run(["tar", "-x", "-C", home], input=archive, check=True)
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", home / "src", "pi-heif"], check=True
        )
    compileall.compile_dir(home, quiet=1)
    return "env", f"PYTHONPATH={home / 'src'}", sys.executable, "-m", "leafkey"
