#!/usr/bin/env python3
"""Set leafkey up in .venv, then use it. Needs only Python 3.11 or later.

python run.py demo        identify a drawn example leaf
python run.py test ...    run the tests; further arguments go to pytest
python run.py lint        run ruff, mypy and the import rules
python run.py ...         any leafkey command, such as `serve` or `identify leaf.jpg`
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def call(program, *arguments, folder=None):
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=folder):
        sys.exit(status)


def install(extras):
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    marker = ENVIRONMENT / f"installed-{wanted}{extras}"
    if marker.exists():
        return
    print("Installing into .venv; this takes a minute or two, once.", file=sys.stderr)
    if not ENVIRONMENT.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    call("python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "-e", f".{extras}", folder=ROOT)
    marker.touch()


def main(command="--help", *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("leafkey needs Python 3.11 or later.")
    install("[dev]" if command in ("test", "lint") else "")
    if command == "test":
        call("pytest", *arguments, folder=ROOT)
    elif command == "lint":
        for check in (("ruff", "check"), ("ruff", "format", "--check"), ("mypy",), ("lint-imports",)):
            call(*check, folder=ROOT)
    elif command == "demo":
        with tempfile.TemporaryDirectory() as folder:
            call("leafkey", "example", "oak", "-o", "drawn-oak.png", folder=folder)
            call("leafkey", "identify", "drawn-oak.png", folder=folder)
    else:
        call("leafkey", command, *arguments)


if __name__ == "__main__":
    main(*sys.argv[1:])
