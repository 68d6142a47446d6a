import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from PIL import Image

from leafkey.cli.app import main
from leafkey.networks import weights
from tests.leaves import write_species_folders


@pytest.fixture(scope="session", autouse=True)
def _own_cache_and_no_downloads(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LEAFKEY_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("LEAFKEY_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("LEAFKEY_DATA"):
        pytest.skip("set LEAFKEY_DATA to test on real leaves")
    return Path(os.environ["LEAFKEY_DATA"])


@pytest.fixture(scope="session")
def networks():
    if not all(one.path.exists() for one in (weights.DINOV2, weights.IMAGENET21K, weights.SAM)):
        pytest.skip("run `leafkey fetch` to test with the networks")


@pytest.fixture(scope="session")
def species_folders(tmp_path_factory):
    return write_species_folders(tmp_path_factory.mktemp("species"))


@pytest.fixture
def save(tmp_path):
    def write(picture, name="leaf.png", **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(path, **options)
        return path

    return write


@pytest.fixture
def cli(capsys, monkeypatch):
    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["leafkey", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        records = [json.loads(line) for line in out.splitlines() if line.startswith("{")]
        return SimpleNamespace(status=stop.value.code, out=out, err=err, records=records)

    return run
