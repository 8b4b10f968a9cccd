"""The Python door offers what the command line does."""

import inspect
import pickle

import pandas as pd
import typer

from discovery import Study
from discovery.cli.app import app
from tests.support.annotated import annotated_study, weighing_answers
from tests.support.models import fake_models, market_texts
from tests.support.studies import finalized_study, sampled_study


def test_every_flag_that_is_not_about_showing_is_a_keyword():
    otherwise = {"as_json", "yes", "report", "example", "configs", "config"}
    otherwise |= {"no_text", "no_ids", "no_learn", "omit_split"}  # spelled as the manual lists
    otherwise |= {"target_column"}  # of `Project.init`
    otherwise |= {"port", "no_open"}  # of `discovery.review.serve`
    for name, command in typer.main.get_command(app).commands.items():
        if name not in ("agreement", "plan"):
            keywords = {*inspect.signature(getattr(Study, name)).parameters}
            keywords |= {*inspect.signature(Study).parameters}
            assert {p.name for p in command.params} - otherwise <= keywords, name


def test_a_dry_run_loads_and_writes_nothing(tmp_path, monkeypatch):
    chat = fake_models(monkeypatch)
    _, api, folder = finalized_study(tmp_path)
    before = sorted(folder.path.rglob("*"))
    assert api.run(dry_run=True).estimate.calls == 12
    assert api.annotate(dry_run=True).estimate.calls == 12 * 4 * 2
    assert (sorted(folder.path.rglob("*")), chat.loads) == (before, [])


def test_run_says_what_it_found_and_wrote(tmp_path, monkeypatch):
    fake_models(monkeypatch)
    _, api, folder = sampled_study(tmp_path, texts=market_texts(), size=24)
    candidates = api.run()
    assert list(candidates["name"]) == [c.name for c in candidates.details.discovery.candidates]
    assert folder.candidates in candidates.details.wrote
    assert api.run().details.wrote == []


def test_the_later_stages_say_what_they_wrote(tmp_path):
    _, api, folder = annotated_study(tmp_path, weighing_answers(4))
    again = api.collect(tmp_path / "answers.csv")
    assert (again.details.known, again.details.wrote, again.details.next) == (48, [], ("score",))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(again)), again)
    assert folder.report in api.score().wrote
    assert api.sheets("dee").wrote == api.sheets("dee") != api.sheets("dee").wrote
