import os
import signal
import subprocess
import sys
import time

import pytest

from leafkey.batch.journal import journal_for, resumable
from leafkey.batch.workers import Lost, run_locally
from tests.leaves import ENTIRE, drawn

SCANS = 24


@pytest.fixture
def scans(save, tmp_path):
    for number in range(SCANS):
        save(drawn(length=360, degrees=15 * number)[0], f"scans/{number:02}.jpg")
    return tmp_path / "scans"


def command(*arguments):
    return [sys.executable, "-m", "leafkey", "measure", *map(str, arguments)]


def wait_for_rows(path, process):
    while not (path.exists() and path.read_text().count("\n") > 4):
        assert process.poll() is None
        time.sleep(0.005)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_resumes_to_the_same_table(cli, scans, save, tmp_path, stop):
    output = tmp_path / "out.csv"
    with subprocess.Popen(command(scans, "-o", output, "--jobs", 2), stderr=subprocess.PIPE, text=True) as process:
        wait_for_rows(output, process)
        process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    save(drawn(ENTIRE, 360)[0], "scans/00.jpg")
    assert "Resuming" in cli("measure", scans, "-o", output, "--jobs", 1).err
    assert output.read_text() == cli("measure", scans, "--format", "csv", "--jobs", 1).out
    assert not journal_for(output).exists()


def test_results_under_other_keys_are_not_reused(tmp_path):
    def run(setting):
        return resumable(tmp_path / "journal", [1, 2], lambda n: f"{setting} {n}", lambda ns: (n * setting for n in ns))

    next(run(10))
    assert list(run(20)) == [20, 40]


def test_a_damaged_journal_is_started_afresh(tmp_path):
    (tmp_path / "journal").write_bytes(b"rubbish" * 100)
    assert list(resumable(tmp_path / "journal", [1, 2], str, iter)) == [1, 2]


def square_unless_five(number):
    if number == 5:
        os._exit(1)
    return number**2


def test_a_worker_that_dies_costs_one_item():
    assert list(run_locally(square_unless_five, range(12), jobs=2)) == [Lost() if n == 5 else n**2 for n in range(12)]


def test_dask_gives_the_same_table_though_a_worker_is_killed(cli, scans, tmp_path):
    distributed = pytest.importorskip("distributed")
    output = tmp_path / "out.csv"
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        with subprocess.Popen(command(scans, "-o", output, "--scheduler", cluster.scheduler_address)) as process:
            wait_for_rows(output, process)
            os.kill(victim, signal.SIGKILL)
    assert process.returncode == 0
    assert output.read_text() == cli("measure", scans, "--format", "csv", "--jobs", 1).out
