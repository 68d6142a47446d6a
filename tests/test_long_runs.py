import multiprocessing
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

import leafkey.threads
from leafkey.batch.journal import resumable, stamp
from leafkey.batch.workers import WorkerDied, run_locally
from tests.leaves import ENTIRE, drawn

pytestmark = pytest.mark.timeout(180)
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


@dataclass
class Number:
    value: int

    @property
    def is_complete(self):
        return self.value > 0

    def to_json(self):
        return self.value

    @classmethod
    def from_json(cls, saved):
        return cls(saved)


def times(folder, setting, factor):
    results = resumable(
        folder, [1, -2], lambda n: f"{setting} {n}", lambda ns: (Number(n * factor) for n in ns), Number
    )
    return [result.value for result in results]


def test_only_complete_results_under_the_same_key_are_reused(tmp_path):
    assert [times(tmp_path / "journal", *run) for run in (("a", 1), ("a", 10), ("b", 10))] == [
        [1, -2],
        [1, -20],
        [10, -20],
    ]


def test_a_damaged_journal_is_started_afresh(tmp_path):
    times(tmp_path / "journal", "a", 1)
    (tmp_path / "journal/cache.db").write_bytes(b"rubbish" * 100)
    assert [times(tmp_path / "journal", "a", factor) for factor in (2, 3)] == [[2, -4], [2, -6]]


def test_a_stamp_follows_the_contents_where_the_dates_do_not(tmp_path, monkeypatch):
    path = tmp_path / "a"
    path.write_text("one")
    status = path.stat()
    monkeypatch.setattr(type(path), "stat", lambda self: status)
    before = stamp(path)
    path.write_text("two")
    assert stamp(path) != before


def test_stopping_does_not_wait_for_work_under_way():
    results = run_locally(time.sleep, [0, 3600, 3600], jobs=2)
    next(results)
    workers = multiprocessing.active_children()
    results.close()
    assert [worker.is_alive() for worker in workers] == [False, False]


def square_unless_five(number):
    if number == 5:
        os._exit(1)
    return number**2


def test_a_worker_that_dies_costs_one_item():
    assert list(run_locally(square_unless_five, range(12), jobs=2)) == [
        WorkerDied() if n == 5 else n**2 for n in range(12)
    ]


def test_dask_gives_the_same_table_though_a_worker_is_killed(cli, scans, tmp_path):
    distributed = pytest.importorskip("distributed")
    output = tmp_path / "out.csv"
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        with subprocess.Popen(command(scans, "-o", output, "--scheduler", cluster.scheduler_address)) as process:
            wait_for_rows(output, process)
            os.kill(victim, signal.SIGKILL)
        held = client.run(lambda: leafkey.threads.allowed_threads())
    assert (process.returncode, 1 in held.values()) == (0, True)
    assert output.read_text() == cli("measure", scans, "--format", "csv", "--jobs", 1).out
