"""What every in-process model needs: a device, and its files from the disk or the hub."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from discovery.errors import InputError
from discovery.models.hub import HubName, look_up
from discovery.progress import log, watching, working

T = TypeVar("T")


def best_device(needed_bytes: float = 0) -> str:
    import torch

    if torch.cuda.is_available() and torch.cuda.mem_get_info()[0] > needed_bytes:
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def load_pretrained(load: Callable[..., T], written: str, setting: str) -> T:
    """Call `load(name, revision=..., local_files_only=...)`. The hub is asked only for a model
    that is not here. `setting` is the config key that names the model, for the error message."""
    log.info("Loading %s", written)
    model = HubName.read(written)
    try:
        with working("Loading the model"), _no_progress_bars():
            if Path(model.name).is_dir():
                return load(model.name, local_files_only=True)
            commit = _commit(model, model.revisions)
            # Loaders report files that are missing from the cache in many ways.
            with suppress(Exception):
                return load(model.name, revision=commit, local_files_only=True)
        with _downloading(model.name, commit), _no_progress_bars():
            return load(model.name, revision=commit, local_files_only=False)
    except (OSError, ValueError) as error:
        raise InputError(_explain(error, model, setting)) from None


def _commit(model: HubName, revisions: Sequence[str]) -> str:
    """Of the first of these that the disk or the hub has."""
    with suppress(OSError):
        return look_up(model.name, revisions[0], local_files_only=True)
    try:
        return look_up(model.name, revisions[0], local_files_only=False)
    except OSError:
        if not revisions[1:]:
            raise
    if (commit := _commit(model, revisions[1:])) != revisions[0]:
        log.warning(
            "%s is not available at the commit that this release was measured with, so its commit "
            "%s is used. Results may differ from another machine's.",
            *(model.name, commit),
        )
    return commit


def _explain(error: Exception, model: HubName, setting: str) -> str:
    from huggingface_hub.errors import GatedRepoError

    if any(isinstance(link, GatedRepoError) for link in (error, error.__cause__)):
        return (
            f"The model {model.name!r} is gated. Accept its terms at "
            f"https://huggingface.co/{model.name}, then sign in on this machine with "
            "`hf auth login`, or put your token in HF_TOKEN."
        )
    cause = str(error).strip().partition("\n")[0]
    return (
        f"The model {model.name!r} cannot be loaded: {cause}\n"
        f"Check the name{' and the commit' * bool(model.commit)} in `{setting}` and the connection "
        f"to huggingface.co, or copy the model to this machine and name its folder in `{setting}`."
    )


def _downloading(name: str, commit: str) -> AbstractContextManager[None]:
    from huggingface_hub.constants import HF_HUB_CACHE

    size = _download_size(name, commit)
    said = f"{size / 1e9:.2f} GB" if size else "its size is unknown"
    log.info("Downloading %s from Hugging Face: %s. This happens once.", name, said)

    def megabytes() -> int:
        arrived = 0
        for file in Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}").glob("blobs/*"):
            with suppress(OSError):  # it has just been finished, and renamed
                arrived += file.stat().st_size
        return min(arrived, size) // 10**6

    return watching(
        "Downloading, in MB" if size else "Downloading", size // 10**6 or None, megabytes
    )


def _download_size(name: str, commit: str) -> int:
    """Of the weights, beside which the other files are small."""
    from huggingface_hub import HfApi

    try:
        files = HfApi().list_repo_tree(name, revision=commit)
        return sum(getattr(f, "size", 0) for f in files if f.path.endswith(".safetensors"))
    except Exception:  # the download meets the same fault, and reports it
        return 0


@contextmanager
def _no_progress_bars() -> Iterator[None]:
    from transformers.utils import logging

    shown = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        if shown:
            logging.enable_progress_bar()
