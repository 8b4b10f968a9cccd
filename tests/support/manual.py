"""Follow the manual's guides on the example corpus, with simulated annotators and systems.

The corpus is model-written. The simulated annotators start from the model-labelled positions in
the example's positions.csv, make random slips, and each weigh one dimension most. No model is run.
"""

import contextlib
import io
import random
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

import nbformat
import pandas as pd
from nbclient import NotebookClient

from discovery import Study
from discovery.cli.app import main
from tests.support import paper
from tests.support.crowd import STEPS, clicking, send_in
from tests.support.packets import fill
from tests.support.survey import write_survey

DOCS = Path(__file__).parents[2] / "docs"
GUIDES = sorted((DOCS / "guides").glob("*.md"))
NOTEBOOK = DOCS / "examples" / "study.ipynb"
TARGET = "A congestion charge for the city centre"
CONFIG = Path("study.yaml")
FOLDER = Path("outputs", "study")
POSITIONS = Path("positions.csv")  # of a guide that has a corpus of its own

SIDES = ("favor", "against")
LABELS = (*SIDES, "neutral")
DIMENSIONS = ("traffic", "air", "fairness", "business")
WEIGHS_MOST = {"ana": "air", "ben": "fairness", "cy": "business"}
GUESSING_WORKER = "W07"

# What must have happened before a guide begins. The other guides begin with an empty folder.
STARTS_SAMPLED = {"dimensions.md"}
STARTS_FINALIZED = {"colleagues.md", "crowd.md", "estimating.md"}
STARTS_ANNOTATED = {
    "agreement-report.md",
    "evaluating.md",
    "finding.md",
    "publishing.md",
    "revising.md",
}

_BLOCK = re.compile(r"(?ms)^(?:<!-- ([^\n]*) -->\n)?```(\w*)\n(.*?)^```")


class CodeBlock(NamedTuple):
    """A fenced block of a page. `instruction` is the HTML comment on the line above it."""

    instruction: str
    language: str
    text: str
    span: tuple[int, int]


def code_blocks(page):
    """Return the fenced blocks of a page, given by its path within docs/."""
    text = (DOCS / page).read_text(encoding="utf-8")
    return [
        CodeBlock(match[1] or "", match[2], match[3], match.span(3))
        for match in _BLOCK.finditer(text)
    ]


def commands(block):
    """Return the arguments of each `discovery` command in a shell block."""
    lines = block.text.splitlines() if block.language == "sh" else []
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("discovery ")]


def run_command(arguments):
    """Run `discovery` in this process, and return its exit code and all that it printed."""
    printed = io.StringIO()
    code = 0
    with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code or 0
    return code, printed.getvalue()


def follow(guide):
    """Do what a guide says in the current folder.

    A comment above a block says what else to do with it:
        <!-- config -->        add these settings to the config, or replace them there
        <!-- edit -->          put these lines in place of the same keys of that dimension
        <!-- consolidation --> make this the consolidation file
        <!-- fails -->         expect exit code 2
        <!-- skip -->          leave out these commands, which are an alternative
        <!-- output ... -->    this block shows what the command before it printed

    Returns:
        Each block of output, with what the command before it printed this time.
    """
    _prepare(guide.name)
    outputs = []
    printed = ""
    for block in code_blocks(guide):
        if block.instruction == "skip":
            continue
        if block.instruction == "config":
            _change_config(block.text)
        elif block.instruction == "consolidation":
            (FOLDER / "consolidation.yaml").write_text(block.text, encoding="utf-8")
        elif block.instruction == "edit":
            _change_dimension(block.text)
        elif block.instruction.startswith("output"):
            outputs.append((block, printed))
        if guide.name == paper.GUIDE:
            printed = paper.run_block(block, run_command) or printed
            continue
        for arguments in commands(block):
            if arguments[0] in ("review", "annotate"):  # Neither can do without a model.
                continue
            code, printed = run_command(_with_simulated_input(arguments))
            assert code == (2 if block.instruction == "fails" else 0), (arguments, printed)
            assert code or "Next: " in printed
            if arguments[0] == "run":
                shutil.copy(DOCS / "examples" / "consolidation.yaml", FOLDER)
    return outputs


def run_notebook():
    """Run the example notebook in the current folder, and return it with its output."""
    shutil.copytree(NOTEBOOK.parent, ".", dirs_exist_ok=True)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    return NotebookClient(notebook, record_timing=False).execute()


def _prepare(guide):
    if guide == "existing-table.md":
        _write_existing_tables()
    if guide == paper.GUIDE:
        paper.write_project(Path())
    if guide == "survey.md":
        write_survey(Path("survey.csv"), POSITIONS)
    if guide not in STARTS_SAMPLED | STARTS_FINALIZED | STARTS_ANNOTATED:
        return
    Study.example("example")
    study = Study.init("example/corpus.csv", target=TARGET)
    study.run(until="sample")
    shutil.copy(DOCS / "examples" / "consolidation.yaml", FOLDER)
    if guide not in STARTS_SAMPLED:
        study.finalize()
    if guide in STARTS_ANNOTATED:
        packets = study.sheets(list(WEIGHS_MOST), size=80)
        study.collect([_return_workbook(Path("main", p.name)) for p in packets], simulated=True)


def _change_config(settings):
    config = CONFIG.read_text(encoding="utf-8")
    for key in re.findall(r"(?m)^(\w+):", settings):
        config = re.sub(rf"(?m)^{key}:.*\n(?: .*\n)*", "", config)
    CONFIG.write_text(config + settings, encoding="utf-8")


def _change_dimension(entry):
    path = FOLDER / "consolidation.yaml"
    first_line = re.escape(entry.splitlines()[0])
    text, count = re.subn(rf"{first_line}\n(?:    .*\n)*", entry, path.read_text(encoding="utf-8"))
    assert count == 1
    path.write_text(text, encoding="utf-8")


def _with_simulated_input(arguments):
    """Write the files that a command reads, and return its arguments as they are to be run."""
    name, *rest = arguments
    if name == "run":
        return [*arguments, "--until", "sample"]
    if name == "collect":
        files = []
        for argument in rest[1:]:
            files += _returned_files(argument)
        return [name, rest[0], *files, "--simulated"]
    if name == "label":
        return [name, rest[0], "--predictions", _write_predictions(Path("classifier.csv"))]
    if name == "evaluate":
        for argument in rest[1:]:
            _write_predictions(Path(argument))
    return arguments


def _returned_files(argument):
    path = Path(argument)
    if path.suffix == ".xlsx":
        return [_return_workbook(path)]
    if path.name == "*.json":
        return _return_crowd_downloads(path.parent)
    return [_return_rulings(path)]


def _positions():
    """Return each text's model-labelled answers, by its id in the corpus."""
    if POSITIONS.exists():
        return pd.read_csv(POSITIONS, index_col="id", keep_default_na=False).to_dict("index")
    path = DOCS.parent / "configs" / "example" / "positions.csv"
    table = pd.read_csv(path, index_col="id", keep_default_na=False)
    return table[["label", *DIMENSIONS]].to_dict("index")


def _positions_by_item():
    positions = _positions()
    texts = Study(CONFIG).texts()
    return {text.item: positions[text.source_id] for text in texts.itertuples()}


def _simulated_answer(annotator, key, position, question):
    """Return an annotator's answer to one question on the text that `key` names."""
    rng = random.Random(f"{annotator} {key} {question}")
    if question != "label":
        if position[question] != "N/A" and rng.random() < 0.06:
            return rng.choice([*SIDES, "N/A"])
        return position[question]
    favourite = WEIGHS_MOST.get(annotator) or random.Random(annotator).choice(DIMENSIONS)
    conflicting = set(SIDES) <= {position.get(dimension) for dimension in DIMENSIONS}
    if conflicting and position[favourite] != "N/A":
        return position[favourite]
    return rng.choice(LABELS) if rng.random() < 0.12 else position["label"]


def _return_workbook(path):
    """Fill in the workbook of this name. The name of the folder is that of its round."""
    positions = _positions_by_item()
    annotator = path.stem.split("-")[0]
    path.parent.mkdir(exist_ok=True)
    fill(
        FOLDER / "rounds" / path.parent.name / path.name,
        path,
        lambda item, question: _simulated_answer(annotator, item, positions[item], question),
    )
    return path


def _return_crowd_downloads(folder):
    positions = _positions_by_item()

    def careful(worker, text, question):
        if check := re.search("Choose the answer “(.*)”", text["text"]):
            return check[1]
        answer = _simulated_answer(worker, text["item"], positions[text["item"]], question)
        is_strong = random.Random(text["item"]).random() < 0.4
        return f"strongly {answer}" if is_strong and f"strongly {answer}" in STEPS else answer

    downloads = []
    for number, page in enumerate(sorted(FOLDER.glob("rounds/main/*.html")), 1):
        worker = f"W{number:02}"
        answer, seconds = (clicking, 1.2) if worker == GUESSING_WORKER else (careful, 14)
        downloads.append(send_in(page, folder / f"{worker}.json", worker, answer, seconds))
    return downloads


def _return_rulings(path):
    positions = _positions_by_item()
    page = FOLDER / "adjudication" / "adjudicator.html"
    return send_in(page, path, "", lambda _, text, question: positions[text["item"]][question])


def _write_predictions(path):
    """Write a simulated system's labels. It never says neutral, and it errs toward against."""
    error_rate = 0.35 if "baseline" in path.name else 0.15
    rows = []
    for source_id, position in _positions().items():
        row = {"id": source_id}
        for question, answer in position.items():
            errs = random.Random(f"{path.name} {source_id} {question}").random() < error_rate
            if question == "label":
                row["prediction"] = "against" if errs or answer == "neutral" else answer
            else:
                row[question] = "N/A" if errs else answer
        rows.append(row)
    pd.DataFrame(rows).to_csv(path, index=False)
    return path


def _write_existing_tables():
    """Write answers.csv, and codes.csv with a column for each annotator and a missing code."""
    rows = [
        {"item": source_id, "annotator": annotator}
        | {key: _simulated_answer(annotator, source_id, position, key) for key in position}
        for source_id, position in _positions().items()
        for annotator in WEIGHS_MOST
    ]
    answers = pd.DataFrame(rows)
    answers.to_csv("answers.csv", index=False)
    codes = answers.assign(code=answers["label"].map({"favor": 1, "against": 2, "neutral": -99}))
    codes.pivot(index="item", columns="annotator", values="code").to_csv("codes.csv")
