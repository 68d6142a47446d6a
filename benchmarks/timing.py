"""Time a command, a call, or the page's requests. Linux only."""

import re
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

LEAFKEY = sys.executable, "-m", "leafkey"
# A child's peak memory starts from its parent's, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)
"""


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: int
    """The peak of the largest process."""

    def __str__(self):
        return f"{self.seconds:.2f} s, {self.megabytes} MB"


def command(*words, times=1):
    """The middle one of several runs. `{out}` is a new folder for each, and each starts with an empty cache."""
    costs = []
    for _ in range(times):
        with tempfile.TemporaryDirectory() as out:
            filled = [str(word).replace("{out}", out) for word in words]
            watched = [sys.executable, "-c", _WATCHER, "env", f"LEAFKEY_CACHE={out}/cache", *filled]
            done = subprocess.run(watched, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{filled} failed:\n{done.stderr}")
        seconds, megabytes = done.stdout.split()
        costs.append(Cost(float(seconds), int(megabytes)))
    return statistics.median_low(costs)


def call(work, times=1):
    """The median seconds. `work` is given the number of the run."""
    seconds = []
    for number in range(times):
        start = time.perf_counter()
        work(number)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)


class Page:
    """Makes the requests that the page makes."""

    def __init__(self, address):
        self.client, self.uploads = httpx.Client(base_url=address, timeout=600), 0

    def ask(self, path, **options):
        return self.client.request("POST" if options else "GET", path, **options).raise_for_status()

    def upload(self, path):
        """With a tail of its own, so that the server has never seen it."""
        self.uploads += 1
        contents, headers = path.read_bytes() + bytes(self.uploads), {"Content-Type": "application/octet-stream"}
        return self.ask("/page/files", content=contents, headers=headers).json()["digest"]

    def leaves(self, digest, rows=(), known=()):
        return self.ask(f"/page/files/{digest}/1/leaves", json={"rows": rows, "known": known}).json()["leaves"]

    def measure(self, path, rows=()):
        digest = self.upload(path)
        self.ask(f"/page/files/{digest}/measure", json=rows)
        self.ask(f"/page/files/{digest}/1/picture?px=320")

    def name(self, path):
        digest = self.upload(path)
        self.ask(f"/page/files/{digest}/1/facts")
        with ThreadPoolExecutor(1) as beside:
            beside.submit(self.ask, f"/page/files/{digest}/1/picture?px=1400")
            self.ask("/page/name", json={"photos": [{"digest": digest}]})
        return digest

    def name_and_outline(self, path):
        self.ask("/page/outline", json={"digest": self.name(path)})


@contextmanager
def running_page(*arguments, program=LEAFKEY):
    with subprocess.Popen([*program, "serve", *arguments, "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield Page(re.search(r"http://[\d.:]+", server.stderr.readline())[0])
        finally:
            server.kill()
