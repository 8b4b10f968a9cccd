"""Agreement between annotators, and how much of it a single overall label loses.

`gwet_ac1`, `gwet_ac2`, `fleiss_kappa` and `krippendorff_alpha` compute one coefficient from a
table of items by raters. `score_target` computes every figure for a study that has an overall
label and dimensions, and `Agreement` compares several such studies. A figure that cannot be
computed is an `Undefined`. Nothing here reads a file or calls a model.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from discovery.agreement.figures import Undefined
    from discovery.agreement.ratings import fleiss_kappa, gwet_ac1, gwet_ac2, krippendorff_alpha
    from discovery.agreement.results import Agreement
    from discovery.agreement.target import score_target

__all__ = [
    "Agreement",
    "Undefined",
    "fleiss_kappa",
    "gwet_ac1",
    "gwet_ac2",
    "krippendorff_alpha",
    "score_target",
]

# Each name is imported on first use, because pandas and SciPy are slow to import.
_MODULES = {
    "Agreement": "results",
    "Undefined": "figures",
    "fleiss_kappa": "ratings",
    "gwet_ac1": "ratings",
    "gwet_ac2": "ratings",
    "krippendorff_alpha": "ratings",
    "score_target": "target",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
