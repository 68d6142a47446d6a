import re
import shlex

import pytest
import typer

import leafkey
from leafkey.cli.app import app
from leafkey.reading.corrections import COLUMNS
from scripts.draw_samples import write_samples
from scripts.write_reference import DOCS

PAGES = {path: path.read_text(encoding="utf-8") for path in (*DOCS.glob("*.md"), DOCS.parent / "README.md")}
COMMANDS = typer.main.get_command(app).commands


def anchors_in(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands_in(text):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL)).replace("\\\n", "")
    return [shlex.split(line, comments=True) for line in re.findall(r"^ *leafkey (.*)", blocks, re.MULTILINE)]


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for path, text in PAGES.items():
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
            target = (path.parent / name).resolve() if name else path
            if not target.exists() or (anchor and anchor not in anchors_in(target.read_text(encoding="utf-8"))):
                broken.append(f"{path.name}: {name}#{anchor}")
    assert broken == []


def test_every_command_option_python_name_and_correction_is_documented():
    manual = "\n".join(PAGES.values())
    options = {option.opts[-1] for one in COMMANDS.values() for option in one.params if option.opts[0].startswith("-")}
    names = [*(f"leafkey {name}" for name in COMMANDS), *options]
    assert [name for name in names if not re.search(rf"{name}(?![\w-])", manual)] == []
    assert [name for name in leafkey.__all__ if not re.search(rf"\b{name}\b", PAGES[DOCS / "python.md"])] == []
    assert [name for name in COLUMNS if f"`{name}`" not in PAGES[DOCS / "correcting.md"]] == []


def test_the_examples_use_only_options_that_exist():
    for text in PAGES.values():
        for name, *arguments in commands_in(text):
            known = {spelling for option in COMMANDS[name].params for spelling in option.opts}
            assert {one for one in arguments if one.startswith("-")} <= known, name


@pytest.mark.parametrize("page", ["measuring.md", "study.md"])
def test_the_walkthroughs_run_on_the_drawn_samples(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_samples(tmp_path)
    for arguments in commands_in(PAGES[DOCS / page]):
        result = cli(*arguments, *["--jobs", 1] * (arguments[0] == "measure"))
        assert result.status == 0, result.err
