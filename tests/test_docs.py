"""The manual's examples run as written. Stand-ins play the models and the annotators."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
import typer

from discovery.cli.app import app
from discovery.config import Config, load_config
from discovery.files.atomic import write_text
from discovery.models.choices import odds_text
from tests.support.manual import DOCS, FOLDER, GUIDES, code_blocks, commands, follow, run_notebook
from tests.support.models import fake_models, local_answer, market_texts
from tests.support.packets import fill, opinion
from tests.support.studies import write_csv

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def blocks(page):
    return [(block.language, block.text) for block in code_blocks(page)]


def send_back(packets, folder, categories):
    Path(folder).mkdir(exist_ok=True)
    for packet in packets:
        fill(
            packet,
            Path(folder, packet.name),
            lambda item, question, who=packet.stem: opinion(who, item, question, categories),
        )


def page_name(page):
    return page.relative_to(DOCS.parent).as_posix()


@pytest.mark.parametrize("guide", GUIDES, ids=page_name)
def test_a_guide_can_be_followed(guide, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow(guide)
    if guide.name == "first-study.md":
        (trial,) = (block for block in code_blocks(guide) if block.instruction == "skip")
        subprocess.run([sys.executable, *trial.text.splitlines()[0].split()[1:]], check=True)
        assert [cli(*step).code for step in commands(trial)] == [0]
    if guide.name == "colleagues.md":
        assert "70 texts, 3 annotators" in (FOLDER / "report.html").read_text(encoding="utf-8")
        assert b"<title>Pilot report: " in (FOLDER / "reports/pilot/report.html").read_bytes()
        assert "A pilot serves" in cli("score", "study.yaml", "--round", "pilot").out
        assert "A pilot serves" not in cli("score", "study.yaml").out


def test_the_guides_steps_that_need_a_model_run(cli, tmp_path, monkeypatch):
    """`follow` loads no model, so these steps run here, on texts that the stand-in understands."""
    monkeypatch.chdir(tmp_path)
    fake_models(monkeypatch)
    write_csv("comments.csv", ["comment"], ([text] for text in market_texts(200)))
    assert cli("init", "comments.csv", "--target", "The night market").code == 0
    first_study = code_blocks("guides/first-study.md")
    steps = [step for block in first_study for step in commands(block) if step[0] == "run"]
    assert [cli(*step).code for step in steps] == [0]

    for block in code_blocks("guides/dimensions.md"):
        if block.language == "yaml":
            write_text(FOLDER / "consolidation.yaml", block.text)
        for step in commands(block):
            if step[0] != "review":  # It serves until Ctrl-C, and has tests of its own.
                result = cli(*step)
                assert result.code == 0, (step, result.err)
                assert "Next: " in result.out


def test_the_notebook_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_notebook()
    assert (tmp_path / "my-study" / FOLDER / "estimates.html").exists()


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topics = ("traffic", "shops", "buses")

    def answer(request):
        opening = request.messages[-1].content
        if opening.endswith("At stake:"):
            return next((topic for topic in topics if topic[:3] in opening), "none")
        if opening.startswith("Does the"):
            return odds_text(-2)
        return local_answer(request)

    fake_models(monkeypatch, answer)
    names = {}
    for _, block in blocks("reference/python.md"):
        exec(block, names)
        send_back(names["packets"], "returned", ("favor", "against"))
    study, result = names["study"], names["result"]
    assert result.targets[0].n_items == 40
    assert len(study.answers()) == 40 * 3 * 3
    assert "<table" in result._repr_html_()
    assert "<table" in study.evaluate("always-favor.csv")._repr_html_()
    assert "version 1" in repr(study.status())


def test_the_config_page_has_a_working_example_and_every_key(tmp_path):
    (_, example), *_ = blocks("reference/config.md")
    config = load_config(write_text(tmp_path / "c.yaml", example))
    page = (DOCS / "reference" / "config.md").read_text(encoding="utf-8")
    for key, field in (Config.model_fields | type(config.corpus).model_fields).items():
        assert f"`{field.alias or key}" in page


def test_the_commands_page_has_every_command_and_option():
    page = (DOCS / "reference" / "commands.md").read_text(encoding="utf-8")
    sections = re.findall(r"(?ms)^## `discovery (\w+)`$(.*?)(?=^## |\Z)", page)
    listed = {name: set(re.findall(r"(?m)^\| `(--[\w-]+)", section)) for name, section in sections}
    offered = {
        name: {option.opts[0] for option in command.params if option.param_type_name == "option"}
        for name, command in typer.main.get_command(app).commands.items()
    }
    assert listed == offered, "Run `python -m docs.refresh commands.md`."


@pytest.mark.parametrize("package", ["discovery", "discovery.agreement", "discovery.estimation"])
def test_the_api_page_has_every_public_name(package):
    page = (DOCS / "reference" / "api.md").read_text(encoding="utf-8")
    for name in import_module(package).__all__:
        assert f"::: {package}.{name}\n" in page


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_lead_somewhere_on_a_git_host(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
