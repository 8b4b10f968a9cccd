"""Run the last release beside today's code. Its files come from this repository's history."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

RELEASE = "168548f"
_ROOT = Path(__file__).parent.parent


def release_folder(parent: Path) -> Path:
    """Return the folder in `parent` that holds the release, which is unpacked on first use."""
    folder = parent.resolve() / f"release-{RELEASE}"
    if not folder.is_dir():
        parent.mkdir(parents=True, exist_ok=True)
        archive = folder.with_suffix(".tar")
        subprocess.run(["git", "archive", "--output", archive, RELEASE], cwd=_ROOT, check=True)
        shutil.unpack_archive(archive, folder)
    return folder


def run_release(parent: Path, command: str, config: Path) -> None:
    """Run the release's `discovery command config`, with the release unpacked in `parent`."""
    folder = release_folder(parent)
    subprocess.run(
        [sys.executable, "-m", "discovery", command, config.resolve()],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(folder)},
        stdout=subprocess.DEVNULL,
        check=True,
    )
