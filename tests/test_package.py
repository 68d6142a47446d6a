import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import leafkey
from leafkey.drawn.examples import example
from scripts.write_reference import DOCS, pages

ROOT = Path(__file__).parent.parent


def test_the_reference_pages_match_the_catalogue_and_the_glossary():
    assert {name: (DOCS / name).read_text(encoding="utf-8") for name in pages()} == pages()


def test_help_imports_no_numerical_library():
    script = "import sys, leafkey.cli.app; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_identifying_and_measuring_do_not_wait_for_slow_imports(save):
    script = (
        "import sys, leafkey.cli.identify, leafkey.cli.measure; leafkey.identify(sys.argv[1]).record;"
        "print({'sklearn', 'scipy.linalg', 'scipy.ndimage', 'scipy.special', 'scipy.optimize', 'pypdfium2'}"
        " & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, save(example("oak"))], text=True) == "set()\n"


def test_a_built_wheel_identifies_a_leaf_outside_the_checkout(tmp_path, save):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    subprocess.run([sys.executable, "-m", "zipfile", "-e", next(tmp_path.glob("*.whl")), site], check=True)
    script = "import json, sys, leafkey; print(json.dumps([leafkey.__file__, leafkey.identify(sys.argv[1]).record]))"
    command = [sys.executable, "-c", script, save(example("oak"))]
    origin, record = json.loads(
        subprocess.check_output(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)})
    )
    assert Path(origin).is_relative_to(site)
    assert record["candidates"][0]["species"].startswith("Quercus")


def test_the_manuals_python_examples_run(networks, species_folders, cli, tmp_path, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", (DOCS / "python.md").read_text(encoding="utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    shutil.copytree(species_folders, "my-leaves")
    cli("example", "oak", "-o", "oak.png")
    exec("\n".join(examples), {})
    assert "Quercus" in capsys.readouterr().out
    assert leafkey.load_readings("oak.readings")[0].corrected == ("base", "apex")
