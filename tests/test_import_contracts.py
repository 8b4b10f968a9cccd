"""The contracts in `.importlinter` catch what they are meant to."""

import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
LINT = "from importlinter.cli import lint_imports_command; lint_imports_command()"


def test_a_stage_that_counts_answers_itself_breaks_the_contract(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__", "templates", "static")
    shutil.copytree(ROOT / "discovery", tmp_path / "discovery", ignore=ignore)
    shutil.copy(ROOT / ".importlinter", tmp_path)
    with (tmp_path / "discovery" / "study" / "score.py").open("a", encoding="utf-8") as stage:
        stage.write("from discovery.answers.counting import count_answers\n")

    command = [sys.executable, "-X", "utf8", "-c", LINT, "--contract", "snapshot", "--no-cache"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert done.returncode == 1
    assert "discovery.study.score -> discovery.answers.counting" in done.stdout
