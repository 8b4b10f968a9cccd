"""Choosing the device for an in-process model, and loading its files from the disk or the hub."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, TypeVar

from discovery.errors import InputError
from discovery.models.hub import HubName, look_up
from discovery.progress import log, watching, working

T = TypeVar("T")

Device = Literal["auto", "cpu"]

_LIBRARIES = ("torch", "transformers", "sentence_transformers")


def can_run_models() -> bool:
    """Check that the libraries of in-process models are installed, which some platforms lack."""
    return all(find_spec(library) for library in _LIBRARIES)


def require_libraries(name: str) -> None:
    """Raise an `InputError` about the model `name` unless in-process models can run."""
    if not can_run_models():
        raise InputError(
            f"The model {name!r} runs on this machine, which needs PyTorch and "
            "sentence-transformers, and they are not installed. PyTorch publishes no build for "
            "Intel Macs or for Windows on ARM. Use a model on a server or `model: chatbot`, or "
            "install both in another way, such as from conda-forge."
        )


def best_device(setting: Device, needed_bytes: float = 0, dtype: str = "float32") -> str:
    """Return the torch device on which to run a model: `cuda`, `mps` or `cpu`.

    Args:
        setting: The config's `device`. With `cpu`, no GPU is looked for.
        needed_bytes: The memory that the model needs. A GPU with less is passed over.
        dtype: The name of the model's type of floats, which the GPU must be able to multiply.
    """
    import torch

    if setting == "cpu":
        return "cpu"
    if torch.cuda.is_available() and _computes("cuda", dtype):
        device, room = "cuda", torch.cuda.mem_get_info()[0]
    elif torch.backends.mps.is_available() and _computes("mps", dtype):
        device, room = "mps", torch.mps.recommended_max_memory()
        room -= torch.mps.driver_allocated_memory()
    else:
        return "cpu"
    if room < needed_bytes:
        log.info(
            "The GPU has %.1f GB free and this model needs %.1f GB, so it runs on the CPU.",
            room / 1e9,
            needed_bytes / 1e9,
        )
        return "cpu"
    return device


@cache
def _computes(device: str, dtype: str) -> bool:
    """Try a product on a GPU. torch also reports cards for which its build has no kernels."""
    import torch

    try:
        with warnings.catch_warnings(action="ignore"):
            ones = torch.ones(8, 8, device=device, dtype=getattr(torch, dtype))
            (ones @ ones).softmax(dim=0).sum().item()
    except (RuntimeError, TypeError) as error:
        cause = str(error).strip().partition("\n")[0]
        log.warning(
            "This build of PyTorch cannot use the GPU (%s), so the model runs on the CPU. Install "
            "a build for this GPU from pytorch.org, or set `device: cpu` in the config.",
            cause,
        )
        return False
    return True


def load_pretrained(load: Callable[..., T], written: str, setting: str) -> T:
    """Load a model from the disk, and download it first if it is not there.

    Args:
        load: Called as `load(name, revision=..., local_files_only=...)`. It should only read the
            files, because its time is shown as that of the download.
        written: The model's hub name, `name@commit`, or its folder.
        setting: The config key that names the model, for the error message.

    Returns:
        What `load` returns.

    Raises:
        InputError: If the model cannot be found or read, or PyTorch is not installed.
    """
    require_libraries(written)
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


def model_folder(name: str, **where: object) -> Path:
    """Return the folder with the files of the model `name`. `where` is what a `load` is given."""
    from transformers.utils import cached_file

    return Path(cached_file(name, "config.json", **where)).parent


def _commit(model: HubName, revisions: Sequence[str]) -> str:
    """Return the commit of the first of `revisions` that the disk or the hub has."""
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
            model.name,
            commit,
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
    suspect = "the name and the commit" if model.commit else "the name"
    return (
        f"The model {model.name!r} cannot be loaded: {cause}\n"
        f"Check {suspect} in `{setting}` and the connection "
        f"to huggingface.co, or copy the model to this machine and name its folder in `{setting}`."
    )


def _downloading(name: str, commit: str) -> AbstractContextManager[None]:
    from huggingface_hub.constants import HF_HUB_CACHE

    size = _download_size(name, commit)
    amount = f"{size / 1e9:.2f} GB" if size else "its size is unknown"
    log.info("Downloading %s from Hugging Face: %s. This happens once.", name, amount)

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
    """Return the bytes of a model's weights, beside which its other files are small."""
    from huggingface_hub import HfApi

    try:
        files = HfApi().list_repo_tree(name, revision=commit)
        return sum(getattr(f, "size", 0) for f in files if f.path.endswith(".safetensors"))
    except Exception:  # the download meets the same error, and reports it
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
