import json
import os
import subprocess
import sys

import pytest

from discovery import __version__
from discovery.config import load_config
from tests.support.annotated import annotated_study, weighing_answers
from tests.support.packets import fill
from tests.support.studies import CONSOLIDATION, edit, finalized_study, write_csv


def python(*arguments, **environment):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, env=os.environ | environment
    )


def test_help_imports_nothing_heavy():
    imported = python("-X", "importtime", "-m", "discovery", "--help").stderr.decode()
    assert "discovery.cli.app" in imported
    assert not any(f" {name}\n" in imported for name in ("numpy", "pandas", "torch", "jinja2"))


def test_version(cli):
    assert cli("--version").out == f"dimension-discovery {__version__}\n"


def test_an_ascii_locale_stops_nothing(tmp_path):
    path, _, folder = finalized_study(tmp_path, consolidation=CONSOLIDATION.replace("Noise", "Шум"))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    folder.guidelines.unlink()
    assert python("-m", "discovery", "finalize", path, **ascii_only).returncode == 0
    assert "Шум" in folder.guidelines.read_text(encoding="utf-8")


def test_init_finds_the_columns_and_the_targets_rows(cli, tmp_path):
    target = 'No: "#never"'
    rows = [["1", "other", "a"], ["2", target, "b"]]
    corpus = write_csv(tmp_path / "my #1.csv", ["Tweet ID", "Topic", "Tweet"], rows)
    path = tmp_path / "configs" / "s.yaml"
    assert "Next: discovery run" in cli("init", corpus, "--target", target, "-o", path).out
    config = load_config(path)
    assert (config.target, config.corpus.path.resolve()) == (target, corpus)
    assert (config.corpus.text, config.corpus.id) == ("Tweet", "Tweet ID")
    assert config.corpus.where == {"Topic": (target,)}
    assert "already exists" in cli("init", corpus, "--target", "x", "-o", path).err


def test_the_example_writes_inside_its_own_folder_and_overwrites_nothing(cli, tmp_path):
    assert cli("init", "--example", tmp_path).code == 0
    assert load_config(tmp_path / "study.yaml").output == tmp_path / "outputs" / "study"
    edit(tmp_path / "study.yaml", "size: 60", "size: 61")
    assert cli("init", "--example", tmp_path).code == 2


def test_status_names_each_next_command(cli, tmp_path):
    path, _, folder = finalized_study(tmp_path)

    def next_command(*options):
        return json.loads(cli("status", path, "--json", *options).out)["next"].split()[1]

    assert next_command("--output", tmp_path / "new") == "run"
    assert next_command() == "sheets"
    cli("sheets", path, "--annotators", "ana,ben")
    for name in ("ana", "ben"):
        assert next_command() == "collect"
        fill(folder.rounds / "main" / f"{name}.xlsx", tmp_path / "back.xlsx", lambda *_: "favor")
        cli("collect", path, tmp_path / "back.xlsx")
    assert next_command() == "score"
    cli("score", path)
    assert next_command() == "export"
    edit(folder.consolidation, "Shops gain.", "Shops thrive.")
    assert next_command() == "finalize"
    cli("finalize", path)
    assert "--missing" in cli("status", path).out


def test_finalize_shows_the_effects_first_and_score_discloses_them(cli, tmp_path):
    path, _, folder = annotated_study(tmp_path, weighing_answers(10))
    edit(folder.consolidation, "Shops gain.", "Shops thrive.")
    edit(folder.consolidation, "litter\n    decision: keep", "litter\n    decision: drop")
    shown = cli("finalize", path, "--dry-run").out
    for effect in ("noise: 30 stay valid", "trade: 30 become stale", "litter: 30 are kept, but"):
        assert effect in shown
    assert len(folder.codebooks()) == 1
    cli("finalize", path)
    assert "“Litter” was dropped after 30 answers" in cli("score", path).err
    assert "simulated" in folder.report.read_text(encoding="utf-8")


def test_several_studies_are_ranked_together(cli, tmp_path):
    paths = []
    for name, answers in (("Calm", ["ffff ffff", "aaaa aaaa"]), ("Torn", weighing_answers(20))):
        (tmp_path / name).mkdir()
        path, _, folder = annotated_study(tmp_path / name, answers)
        edit(path, "The night market", name)
        edit(folder.consolidation, "label:", "label:\n  same_meaning: true")
        cli("finalize", path)
        paths.append(path)
    result = json.loads(cli("score", *paths, "--json", "--report", tmp_path / "both").out)
    losses = {target["target"]: target["loss"] for target in result["targets"]}
    assert losses["Torn"] > losses["Calm"] == pytest.approx(0)
    assert (tmp_path / "both" / "report.html").exists()
