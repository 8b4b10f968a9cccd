"""Find the dimensions that people argue along, and measure what one stance label loses."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from discovery.errors import InputError
    from discovery.models.chatbot import AwaitingReply
    from discovery.project.project import Project
    from discovery.ratings.scoring import score_tables
    from discovery.study.study import Study

__version__ = "1.1.0"
__all__ = ["AwaitingReply", "InputError", "Project", "Study", "score_tables"]

# Loaded on first use, so that `discovery --help` does not wait for pandas.
_MODULES = {
    "AwaitingReply": "models.chatbot",
    "InputError": "errors",
    "Project": "project.project",
    "Study": "study.study",
    "score_tables": "ratings.scoring",
}
_PACKAGES = ("agreement", "estimation")


def __getattr__(name: str) -> Any:
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_PACKAGES]
