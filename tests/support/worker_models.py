"""Preloaded by a test's Dask worker: stand-in models, which note each loading in `$NOTES`.

The first worker to be asked about the text that `$FATAL` names is killed on the spot.
"""

import os
import signal
from contextlib import suppress
from pathlib import Path

from discovery.models.hub import HubName
from discovery.models.pool import Models
from tests.support.market import reads_well
from tests.support.models import FakeChat, FakeEmbedder

NOTES = Path(os.environ["NOTES"])


def answer(request):
    if os.environ["FATAL"] in str(request.messages):
        with suppress(FileExistsError), (NOTES / "killed").open("x"):
            os.kill(os.getpid(), signal.SIGKILL)
    return reads_well(request)


def loading(name, model):
    with (NOTES / "loads").open("a") as notes:
        notes.write(f"{os.getpid()} {name}\n")
    return model


HubName.commit_here = lambda _: f"{os.getpid():040}"  # as if each had its own download
Models.load = lambda _, endpoint: loading(endpoint.kind, FakeChat(answer))
Models.load_embedder = lambda *_: loading("embedder", FakeEmbedder())
