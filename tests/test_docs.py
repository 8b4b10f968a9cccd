"""The manual's examples, run as written. Stand-ins play the models and the annotators."""

import re
import shlex
from pathlib import Path

import pytest

from discovery.config import Config, load_config
from discovery.files.atomic import write_text
from discovery.models.choices import odds_text
from tests.support.models import fake_models, local_answer, market_texts
from tests.support.packets import fill, opinion
from tests.support.studies import write_csv

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", text)


def send_back(packets, folder, categories):
    Path(folder).mkdir(exist_ok=True)
    for packet in packets:
        fill(
            packet,
            Path(folder, packet.name),
            lambda item, question, who=packet.stem: opinion(who, item, question, categories),
        )


def test_the_tutorial_leads_from_a_csv_file_to_a_report(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fake_models(monkeypatch)
    write_csv("comments.csv", ["comment"], ([text] for text in market_texts(200)))
    study = Path("outputs", "study")
    for language, block in [*blocks("tutorial.md"), *blocks("evaluation.md")]:
        if language == "yaml":
            write_text(study / "consolidation.yaml", block)
        for line in block.splitlines() if language == "sh" else ():
            arguments = shlex.split(line)[1:]
            if arguments[0] == "review":  # it serves until Ctrl-C, and has its own tests
                continue
            if arguments[0] == "collect":
                name = Path(arguments[2]).parent.name
                send_back((study / "rounds" / name).glob("*.xlsx"), name, ("favor", "against"))
            if arguments[0] == "evaluate":
                for name in arguments[2:]:
                    write_csv(name, ["id", "label"], ([n, "favor"] for n in range(1, 201)))
            result = cli(*arguments)
            assert result.code == 0, (line, result.err)
            assert "Next: " in result.out
            if arguments[0] == "score":
                assert ("A pilot serves" in result.out) == ("pilot" in arguments)
    assert "70 texts, 3 annotators" in (study / "report.html").read_text(encoding="utf-8")
    assert b"<title>Pilot report: " in (study / "reports" / "pilot" / "report.html").read_bytes()


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    topics = ("noise", "litter", "parking")

    def answer(request):
        opening = request.messages[-1].content
        if opening == "Issues:":
            return topics[len(request.messages[-2].content) % 3]
        if opening.startswith("Does the"):
            return "Yes" if "reason" in opening else odds_text(-2)
        return local_answer(request)

    fake_models(monkeypatch, answer)
    names = {}
    for _, block in blocks("python.md"):
        exec(block, names)
        send_back(names["packets"], "returned", ("favor", "against"))
    study, result = names["study"], names["result"]
    assert result.targets[0].n_items == 40
    assert len(study.answers()) == 40 * 3 * 3
    assert "<table" in result._repr_html_()
    assert "<table" in study.evaluate("always-favor.csv")._repr_html_()
    assert "version 1" in repr(study.status())


def test_the_config_page_has_a_working_example_and_every_key(tmp_path):
    (_, example), *_ = blocks("config.md")
    config = load_config(write_text(tmp_path / "c.yaml", example))
    page = (ROOT / "docs" / "config.md").read_text(encoding="utf-8")
    for key, field in (Config.model_fields | type(config.corpus).model_fields).items():
        assert f"`{field.alias or key}" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8"))
    for name, anchor in links:
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
