import gc
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import zlib

import pytest

import leafkey.threads
from leafkey.batch.workers import WorkerDied, run_locally
from leafkey.disk_cache import DiskCache
from leafkey.imaging.view import View
from leafkey.study.results import stamp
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


@pytest.fixture
def few(save, tmp_path, monkeypatch):
    monkeypatch.setenv("LEAFKEY_CACHE", str(tmp_path / "cache"))
    for number in range(2):
        save(drawn(length=300, degrees=40 * number)[0], f"few/{number}.png")
    return tmp_path / "few"


def test_only_complete_results_under_the_same_settings_are_reused(cli, few, tmp_path):
    (few / "broken.png").write_bytes(b"no image")
    runs = [cli("measure", few, "-o", tmp_path / "out.csv", "--dpi", dpi).err for dpi in (100, 100, 200)]
    assert ["2 of 3 files are already done" in said for said in runs] == [False, True, False]


def test_a_damaged_cache_is_started_afresh(cli, few, tmp_path):
    cli("measure", few, "-o", tmp_path / "out.csv")
    table = (tmp_path / "out.csv").read_text()
    (tmp_path / "cache/results/cache.db").write_bytes(b"rubbish" * 100)
    assert ["Resuming" in cli("measure", few, "-o", tmp_path / "out.csv").err for _ in range(2)] == [False, True]
    assert (tmp_path / "out.csv").read_text() == table


@pytest.mark.parametrize("names", [["."], ["0.png", "1.png"]])
def test_a_run_resumes_and_leaves_nothing_among_the_images(cli, few, tmp_path, names):
    runs = [cli("measure", *(few / name for name in names), "-o", tmp_path / "out.csv").err for _ in range(2)]
    assert ("Resuming" in runs[1], sorted(path.name for path in few.iterdir())) == (True, ["0.png", "1.png"])


def test_a_table_with_outlines_is_not_made_from_results_without_them(cli, few, tmp_path):
    cli("measure", few, "-o", tmp_path / "out.csv")
    cli("measure", few, "-o", tmp_path / "out.json")
    in_json = (tmp_path / "out.json").read_text().splitlines()
    assert in_json and all(len(record["outline"]) > 50 for record in map(json.loads, in_json))


def test_a_resumed_report_is_whole_and_no_thumbnail_outlives_it(cli, few, tmp_path):
    report, call = tmp_path / "report.html", ("measure", few, "-o", tmp_path / "out.csv", "--report")
    (left_by_older_release := tmp_path / ".leafkey/older.csv/resume").mkdir(parents=True)
    cli(*call, report)
    first = report.read_text()
    assert ("2 of 2 files" in cli(*call, report).err, report.read_text()) == (True, first)
    report.unlink()
    store = DiskCache(tmp_path / "cache/results")
    kept = [zlib.decompress(store.get(key)) for key in store.keys()]  # noqa: SIM118
    assert kept and not any(b"data:image" in value for value in kept) and not left_by_older_release.exists()
    assert ("Resuming" in cli(*call, report).err, report.read_text()) == (False, first)


@pytest.mark.parametrize("command", ["measure", "identify"])
@pytest.mark.parametrize("slip", [["fwe"], ["few", "fwe"], ["notes.txt"], ["few", "--from-masks", "empty"]])
def test_a_slip_in_the_inputs_costs_no_output(cli, few, tmp_path, monkeypatch, command, slip):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    (tmp_path / "notes.txt").write_text("Plot 7")
    outputs = ("-o", "out.csv", "--report", "report.html")
    cli("measure", "few", *outputs)
    before = [(tmp_path / name).read_text() for name in outputs[1::2]]
    refused = cli(command, *slip, *outputs)
    assert (refused.status, "nothing was written" in refused.err) == (2, True)
    assert [(tmp_path / name).read_text() for name in outputs[1::2]] == before
    assert "2 of 2 files" in cli("measure", "few", *outputs).err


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


@pytest.mark.parametrize("work", [leafkey.measure, leafkey.identify])
def test_an_images_pixels_are_freed_without_the_garbage_collector(few, work):
    """The command seldom runs the collector, so one reference cycle would keep hundreds of scans in memory."""

    def views():
        return sum(isinstance(one, View) for one in gc.get_objects())

    (table := few / "fixes.csv").write_text("file,margin\n0.png,crenate\n")
    gc.collect()
    gc.disable()
    try:
        before = views()
        work(few / "0.png", corrections=table)
        assert views() == before
    finally:
        gc.enable()
