"""Rewrite the parts of the manual that come from the program (`make docs-refresh`).

These are the list of commands, the output in the guides, the notebook's output, and every picture
that needs no language model. The pictures are taken in Chromium, which must be on the PATH.

To rewrite only some files, name them: `python -m docs.refresh commands.md crowd.md study.ipynb`.
"""

import contextlib
import io
import re
import shutil
import sys
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import nbformat
import typer
from PIL import Image
from playwright.sync_api import Browser, sync_playwright

from discovery import Study
from discovery.cli.app import app
from tests.support.manual import CONFIG, DOCS, FOLDER, GUIDES, NOTEBOOK, follow, run_notebook

COMMANDS = DOCS / "reference" / "commands.md"
LINE_WIDTH = 100
PICTURE_WIDTH = 1100
PLACEHOLDERS = {"float": "NUMBER", "int": "N", "path": "PATH", "range": "NUMBER", "str": "TEXT"}

COMMANDS_INTRODUCTION = """\
# Commands

<!-- `make docs-refresh` writes this page from the program's own help. Do not edit it. -->

`discovery COMMAND --help` prints the same information, and `discovery --version` prints the
version. Each command ends by naming the files that it wrote and the command that comes next. It
exits with code 2 if there is a problem that you can fix, and its message then says how. Code 3
means that a prompt is waiting for [your chatbot](../guides/chatbot.md).
"""


class Picture(NamedTuple):
    """A picture of the page at `page`, starting at the element that `selector` finds."""

    name: str
    page: Path
    selector: str
    height: int


PICTURES = {
    "first-study.md": [
        Picture("report", FOLDER / "report.html", "body", 860),
        Picture("disputed", FOLDER / "report.html", "#texts", 472),
    ],
    "colleagues.md": [Picture("packet", FOLDER / "rounds/main/ana.html", "body", 752)],
    "estimating.md": [Picture("estimates", FOLDER / "estimates.html", "body", 760)],
}


def commands_page() -> str:
    """Return the page that lists every command with its arguments and options."""
    sections = [COMMANDS_INTRODUCTION]
    for name, command in typer.main.get_command(app).commands.items():
        rows = ["| Argument or option | Meaning |", "|---|---|"]
        rows += [f"| {_usage(parameter)} | {_meaning(parameter)} |" for parameter in command.params]
        sections += [f"## `discovery {name}`\n", _escaped(command.help) + "\n"]
        sections.append("\n".join(rows) + "\n")
    return "\n".join(sections)


def _usage(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return f"`{parameter.metavar or parameter.name.upper()}`"
    flag, *aliases = [*parameter.opts, *parameter.secondary_opts]
    usages = [flag] if parameter.is_flag else [f"{flag} {value}" for value in _values(parameter)]
    return ", ".join(f"`{usage}`" for usage in [*usages, *aliases])


def _values(option: Any) -> list[str]:
    """Return the choices of an option, or else a placeholder for its value."""
    if option.metavar:
        return option.metavar.split("|")
    usage, _ = option.get_help_record(typer.Context(typer.main.get_command(app)))
    kind = usage.split()[-1].strip("<>")
    return PLACEHOLDERS.get(kind, kind).split("|")


def _meaning(parameter: Any) -> str:
    meaning = re.sub(r"\[default: (.*)\]", r"Default: \1.", parameter.help or "")
    if parameter.default is not None and not isinstance(parameter.default, bool):
        meaning += f" Default: `{parameter.default}`."
    return _escaped(meaning)


def _escaped(text: str) -> str:
    """Return help text as Markdown, with options set as code."""
    text = re.sub(r"(?<![\w`-])(--[a-z][a-z-]*)", r"`\1`", text)
    return text.replace("<", "&lt;").replace("|", "&#124;")


def excerpt(printed: str, instruction: str) -> str:
    """Return the lines that an instruction such as `output from "A" before "B"` selects.

    The excerpt starts at the first line that begins with A, and ends before the next that begins
    with B. Long lines of prose are wrapped, as a terminal would wrap them.
    """
    limits = dict(re.findall(r'(from|before) "([^"]*)"', instruction))
    lines = [line.rstrip() for line in printed.splitlines()]
    if "from" in limits:
        lines = lines[_first_line(lines, limits["from"]) :]
    if "before" in limits:
        lines = lines[: _first_line(lines, limits["before"])]
    return "\n".join(_wrapped(line) for line in lines).strip("\n") + "\n"


def _first_line(lines: list[str], beginning: str) -> int:
    for number, line in enumerate(lines):
        if line.startswith(beginning):
            return number
    raise SystemExit(f"No line begins with {beginning!r} in:\n" + "\n".join(lines))


def _wrapped(line: str) -> str:
    is_table_row = "   " in line or "─" in line
    return line if is_table_row else textwrap.fill(line, LINE_WIDTH, break_on_hyphens=False)


def refresh_guide(guide: Path, browser: Browser) -> None:
    """Follow a guide in the current folder, and replace its output and its pictures."""
    text = guide.read_text(encoding="utf-8")
    for block, printed in reversed(follow(guide)):
        start, end = block.span
        text = text[:start] + excerpt(printed, block.instruction) + text[end:]
    guide.write_text(text, encoding="utf-8")
    if guide.name == "colleagues.md":
        Study(CONFIG).sheets(["ana"], format="html")
    for picture in PICTURES.get(guide.name, []):
        take_picture(picture, browser)


def take_picture(picture: Picture, browser: Browser) -> None:
    """Save a picture in docs/images, with few colours so that the file is small."""
    page = browser.new_page(viewport={"width": PICTURE_WIDTH, "height": picture.height})
    page.goto(picture.page.resolve().as_uri())
    page.keyboard.press("Escape")  # A packet opens on its guidelines.
    page.locator(picture.selector).evaluate("element => element.scrollIntoView()")
    image = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
    image = image.quantize(128, method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
    image.save(DOCS / "images" / f"{picture.name}.png", optimize=True)
    page.close()


@contextlib.contextmanager
def empty_folder() -> Iterator[None]:
    """Work in a new folder, and delete it afterwards."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        yield


def main(names: list[str]) -> None:
    """Rewrite the files with these names, or every generated file if none is named."""
    known = [path.name for path in [COMMANDS, NOTEBOOK, *GUIDES]]
    if not set(names) <= set(known):
        raise SystemExit(f"Name files from this list: {', '.join(known)}.")
    names = names or known
    if COMMANDS.name in names:
        COMMANDS.write_text(commands_page(), encoding="utf-8")
    if NOTEBOOK.name in names:
        with empty_folder():
            nbformat.write(run_notebook(), NOTEBOOK)
    guides = [guide for guide in GUIDES if guide.name in names]
    if not guides:
        return
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        for guide in guides:
            with empty_folder():
                refresh_guide(guide, browser)


if __name__ == "__main__":
    main(sys.argv[1:])
