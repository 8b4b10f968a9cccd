"""The paper's project on placeholder texts, for following its guide without the data or a model."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from discovery import Project
from discovery.files.yaml import yaml_document
from tests.support.studies import write_csv

GUIDE = "several-targets.md"
CONFIGS = Path(__file__).parents[2] / "configs"
FILES = {
    "trainingdata-all-annotations.txt": [
        "Climate Change is a Real Concern",
        "Legalization of Abortion",
    ],
    "raw_test_biden.csv": ["Joe Biden"],
    "fauci_test.csv": ["fauci"],
    "school_closures_test.csv": ["school_closures"],
}


def write_project(where):
    """Copy `configs/` to `where`, and put a corpus of placeholders where each config looks."""
    shutil.copytree(CONFIGS, where / "configs")
    (where / "data").mkdir()
    for name, targets in FILES.items():
        rows = [[f"{t[0]}{n}", t, f"Placeholder {n} on {t}."] for t in targets for n in range(200)]
        write_csv(where / "data" / name, ["ID", "Target", "Tweet"], rows)


def write_candidates(project):
    """Give each study three undecided candidates, as a run would."""
    for number, study in enumerate(Project(project).studies.values()):
        dimensions = [
            {"id": f"issue_{number}{name}", "name": f"Issue {name}", "definition": f"On {name}."}
            | {"favor": f"Issue {name} goes well.", "against": f"Issue {name} goes badly."}
            for name in "abc"
        ]
        label = {"favor": "The author is for it.", "against": "The author is against it."}
        content = yaml_document({"label": label, "dimensions": dimensions})
        (study.folder / "consolidation.yaml").write_text(content, encoding="utf-8")


def run_block(block, run_command):
    """Run a shell `block` of the guide, and return what its last command printed."""
    printed = ""
    for line in block.text.splitlines() if block.language == "sh" else []:
        program, *arguments = shlex.split(line)
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
            continue
        is_run = arguments[0] == "run"
        code, printed = run_command([*arguments, "--until", "sample"] if is_run else arguments)
        assert code == 0, (arguments, printed)
        assert "Next: " in printed
        if is_run:
            write_candidates(arguments[1])
    return printed
