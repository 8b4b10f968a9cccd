"""Models on the Hugging Face hub, and the commit at which each is read."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from discovery.errors import InputError

# The defaults, as they were measured. Their replies are stored under the bare name, so a newer
# commit must come in as `name@commit`, and not by a change here.
PINNED = {
    "ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
}


class HubName(NamedTuple):
    """`name`, or `name@commit`. A folder is a name with no commit."""

    name: str
    commit: str | None = None

    @classmethod
    def read(cls, written: str) -> Self:
        """Return the model that is `written` as `name`, `name@commit` or a folder."""
        name, at, commit = written.partition("@")
        if not at or Path(written).is_dir():
            return cls(written)
        if not re.fullmatch(r"[0-9a-f]{40}", commit.lower()):
            raise InputError(
                f"The model {written!r} needs a whole commit after the @: 40 characters, as under "
                "`revisions` in run.json. A branch or a tag can move."
            )
        return cls(name, commit.lower())

    def __str__(self) -> str:
        """Return its one spelling, which leaves out a default model's pinned commit."""
        is_plain = self.commit in (None, PINNED.get(self.name))
        return self.name if is_plain else f"{self.name}@{self.commit}"

    @property
    def revisions(self) -> list[str]:
        """The revisions to try, in order. `main` follows our own pin, which a mirror may lack."""
        if self.commit:
            return [self.commit]
        return [*filter(None, [PINNED.get(self.name)]), "main"]

    def commit_here(self) -> str | None:
        """Return the commit that this machine reads, or None for a folder or a missing model."""
        if Path(self.name).is_dir():
            return None
        for revision in self.revisions:
            with suppress(OSError, ValueError):
                return look_up(self.name, revision, local_files_only=True)
        return None


def look_up(name: str, revision: str, *, local_files_only: bool) -> str:
    """Return the commit of the model `name` at `revision`, from the disk or also the hub."""
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        name, revision=revision, allow_patterns="config.json", local_files_only=local_files_only
    )
    return Path(folder).name
