"""Workers on Dask: a cluster of our own on this machine, or the user's."""

import logging
import re
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from discovery import __version__
from discovery.errors import InputError
from discovery.models.hub import HubName
from discovery.models.local.loading import Device
from discovery.predictions.workers import ThisProcess, WorkerModels, Workers
from discovery.progress import log

if TYPE_CHECKING:
    from distributed import Client, Future

T = TypeVar("T")

_SECONDS_TO_CONNECT = 10
_SECONDS_BETWEEN_LOOKS = 20
_OUT_OF_MEMORY = re.compile("out of memory|allocate memory|not enough memory", re.IGNORECASE)
_NAMES_OF_SCRIPT: set[str] = {"__file__", "__spec__"}
_GO_ON = "then run the command again: finished work is kept."

# A worker's threads take turns, since a model uses all the cores that it is given.
_TURN = threading.Lock()


@contextmanager
def open_workers(
    count: int | None, scheduler: str | None, device: Device = "auto"
) -> Iterator[Workers]:
    """Start or join a cluster. With neither `count` nor `scheduler`, this process is the worker.

    Args:
        count: The number of worker processes to start on this machine.
        scheduler: The address of a running Dask scheduler.
        device: The config's `device`, which every worker follows.
    """
    if count is not None and scheduler is not None:
        raise InputError("--workers starts a cluster and --scheduler joins one. Give one of them.")
    if count is not None and count < 1:
        raise InputError(f"--workers: is {count}. Give 1 or more.")
    if count is None and scheduler is None:
        yield ThisProcess(device)
        return
    if not find_spec("distributed"):
        raise InputError(
            "--workers and --scheduler need Dask. In this package's folder, install it with: "
            'pip install -c constraints.txt ".[cluster]"'
        )
    from distributed import Client
    from distributed.comm import get_address_host_port
    from distributed.utils import silence_logging_cmgr

    with ExitStack() as stack:
        # Dask logs a page of tracebacks for each error that we report in a line.
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))
        address = scheduler
        if count is not None:
            stack.enter_context(_main_script_hidden())
            address = stack.enter_context(_local_cluster(count))
        try:
            if scheduler is not None:  # a client with a malformed address hangs as it closes
                get_address_host_port(scheduler)
            client = Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"--scheduler: no Dask scheduler answers at {scheduler!r} ({error}). Give the "
                "address that `dask scheduler` prints, such as tcp://127.0.0.1:8786."
            ) from None
        yield _Cluster(stack.enter_context(client), device)


@contextmanager
def _main_script_hidden() -> Iterator[None]:
    """Keep new worker processes from running the user's script again.

    Python starts a process by importing the main script, which would start another cluster unless
    it has a `__main__` guard. Our workers need nothing from it.
    """
    attributes = vars(sys.modules["__main__"])
    hidden = {name: value for name, value in attributes.items() if name in _NAMES_OF_SCRIPT}
    attributes.update(dict.fromkeys(hidden))
    try:
        yield
    finally:
        attributes.update(hidden)


def _local_cluster(count: int) -> Any:
    from dask.system import CPU_COUNT
    from distributed import LocalCluster

    return LocalCluster(
        n_workers=count,
        threads_per_worker=max(CPU_COUNT // count, 1),
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        memory_limit=0,  # Dask would take a model's weights for a leak, and restart the worker
        silence_logs=logging.CRITICAL,  # in the workers
    )


class _Cluster:
    """The `Workers` behind a Dask client."""

    def __init__(self, client: "Client", device: Device) -> None:
        self._client, self._device = client, device
        self._commits: dict[HubName, set[str]] = {}

    @property
    def room(self) -> int:
        with self._explaining_errors():
            return 2 * max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Callable[..., T], *arguments: Any) -> Callable[[], T]:
        # In one callable, so that Dask does not search the texts for names of tasks.
        work = partial(_work, __version__, self._device, job, arguments)
        with self._explaining_errors():
            future = self._client.submit(work, pure=False)
        return partial(self._result, future)

    def commits(self, model: HubName) -> list[str]:
        return sorted(self._commits.get(model, ()))

    def _result(self, future: "Future") -> Any:
        result, commits = self._wait(future)
        for model, commit in commits.items():
            if commit:
                self._commits.setdefault(model, set()).add(commit)
        return result

    def _wait(self, future: "Future") -> Any:
        with self._explaining_errors():
            while True:
                try:
                    return future.result(timeout=_SECONDS_BETWEEN_LOOKS)
                except TimeoutError:
                    if future.done():
                        raise
                    if not self._client.nthreads():
                        log.info("The cluster has no worker. Waiting for one to join.")

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            raise InputError(
                "Several workers in turn died on the same job, most likely for want of memory. "
                f"Give each 8 GB or more, or start fewer, {_GO_ON}"
            ) from None
        except (CancelledError, OSError) as error:
            raise InputError(f"The cluster was lost ({error}). Start it again, {_GO_ON}") from None
        except (ImportError, MemoryError, RuntimeError) as error:
            raise InputError(_explain_job_error(error)) from None


def _explain_job_error(error: Exception) -> str:
    """Return a message with the cause of a job's error, and the fix that suits it."""
    cause = str(error).strip().partition("\n")[0].partition(". ")[0]
    if isinstance(error, MemoryError) or _OUT_OF_MEMORY.search(str(error)):
        return (
            "A worker ran out of memory. Give each 8 GB or more, or start fewer. If they share a "
            f"GPU, set `device: cpu` or start one for each GPU, {_GO_ON}"
        )
    # A scheduler that lacks the package fails to deserialise the job, and raises a RuntimeError.
    if isinstance(error, ImportError) or "deserializ" in str(error):
        fix = f"Install dimension-discovery {__version__} for its scheduler and its workers"
    else:
        fix = "Look for the cause in the workers' logs"
    return f"The cluster could not run a job ({cause}). {fix}, {_GO_ON}"


@cache
def _models_of_this_worker(device: Device) -> WorkerModels:
    return WorkerModels(device)


def _work(
    version: str, device: Device, job: Callable[..., T], arguments: tuple[Any, ...]
) -> tuple[T, dict[HubName, str | None]]:
    """Run `job` on a worker. Return its result, and the commits of the worker's models."""
    import torch
    from distributed import get_worker

    if version != __version__:
        raise ImportError(f"a worker has version {__version__}")
    with _TURN:
        torch.set_num_threads(get_worker().state.nthreads)
        models = _models_of_this_worker(device)
        return job(models, *arguments), dict(models.commits)
