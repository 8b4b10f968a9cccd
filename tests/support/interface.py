"""List what the package offers to programs: flags, signatures, result attributes and routes.

`tests/fixtures/release-*.json` hold what these functions returned in each release.
"""

import dataclasses
import inspect
import shutil
from collections.abc import Mapping
from pathlib import Path
from unittest.mock import Mock

import pandas as pd
import typer

import discovery
import discovery.agreement
import discovery.estimation
import discovery.review
from discovery.cli.app import app
from discovery.review.routes import application

FIXTURES = Path(__file__).parent.parent / "fixtures"
RATINGS = [["a", "a"], ["a", "b"], ["b", "b"]]


def offered_flags():
    """Return each command's flags. `VALUE` follows one that takes a value."""
    return {
        name: [
            flag if getattr(parameter, "is_flag", False) else f"{flag} VALUE"
            for parameter in command.params
            for flag in (*parameter.opts, *parameter.secondary_opts)
            if flag.startswith("-")
        ]
        for name, command in typer.main.get_command(app).commands.items()
    }


def offered_calls():
    """Return the parameters of every exported name, and of every method of `Study`."""
    offered = {}
    for module in (discovery, discovery.agreement, discovery.estimation, discovery.review):
        for name in module.__all__:
            offered[f"{module.__name__}.{name}"] = getattr(module, name)
    for name in dir(discovery.Study):
        if not name.startswith("_"):
            offered[f"Study.{name}"] = getattr(discovery.Study, name)
    return {name: _parameters(value) for name, value in offered.items()}


def offered_routes():
    """Return the methods and path of each route of the review page."""

    def listed(routes, prefix):
        for route in routes:
            if getattr(route, "routes", None):
                yield from listed(route.routes, prefix + route.path)
            else:
                for method in getattr(route, "methods", None) or ["GET"]:
                    yield f"{method} {prefix}{route.path}"

    review = Mock(**{"source.open.return_value": (Mock(), Mock())})
    return sorted(listed(application(review, "TOKEN", str).app.routes, ""))


def results_on_format_1(where):
    """Return what can be reached from each result of release 1.0.0, on the study that it wrote."""
    copy = shutil.copytree(FIXTURES / "format-1", where / "study")
    study = discovery.Study(copy / "study.yaml")
    return _reachable(
        {
            "run": study.run(until="sample"),
            "candidates": study.candidates(),
            "finalize": study.finalize(),
            "guidelines": study.guidelines(),
            "sheets": study.sheets(["dee"]),
            "collect": study.collect(copy / "late-sim3.xlsx", simulated=True),
            "answers": study.answers(),
            "status": study.status(),
            "score": study.score(),
            "evaluate": study.evaluate(),
            "export": study.export(),
            "score_tables": discovery.score_tables(study.folder / "benchmark"),
            "gwet_ac1": discovery.agreement.gwet_ac1(RATINGS),
        }
    )


def results_on_168548f(where):
    """Return what can be reached from each result of 168548f, on the study that it wrote."""
    copy = shutil.copytree(FIXTURES / "release-168548f", where / "study")
    study = discovery.Study(copy / "study.yaml")
    revisions = []
    study.finalize(approve=revisions.append)
    results = {
        "run": study.run(),
        "run(dry_run)": study.run(dry_run=True),
        "candidates": study.candidates(),
        "texts": study.texts(),
        "finalize": study.finalize(),
        "approve": revisions[0],
        "annotate": study.annotate(),
        "label": study.label(sample=50),
        "estimate": study.estimate(by="ward"),
        "evaluate": study.evaluate(),
        "score": study.score(),
        "replicate": study.replicate(study.folder / "benchmark-no-text", output=where / "again"),
        "adjudicate": study.adjudicate(),
        "sheets": study.sheets(crowd=5, per_text=3, round="crowd"),
        "collect": study.collect(copy / "late" / "dee.json", simulated=True),
        "answers": study.answers(),
        "rulings": study.answers(kind="ruling"),
        "status": study.status(),
        "gwet_ac2": discovery.agreement.gwet_ac2(RATINGS, categories=["a", "b"]),
        "undefined": discovery.agreement.fleiss_kappa([["a", "a"], ["a", "a"]]),
        "share": discovery.estimation.share([1, 0, 1, float("nan")], [1, 0, 0, 1]),
    }
    results["label.to_frame()"] = results["label"].to_frame()
    for name in ("run", "annotate", "collect"):
        results[f"{name}.details"] = results[name].details
    reachable = _reachable(results)
    for name, result in results.items():
        if not isinstance(result, pd.DataFrame) and hasattr(result, "to_dict"):
            reachable += _keys(result.to_dict(), f"{name}.to_dict()")
    review = study.review()
    reachable += [f"review.{name}" for name in dir(review) if not name.startswith("_")]
    review.close(None)
    return sorted(set(reachable))


def _parameters(value):
    """Return the parameters in order, with `*` before those that can only be given by name."""
    if not callable(value) or value is discovery.InputError:
        return []
    spelled = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.name == "self":
            continue
        star = "*" if parameter.kind is parameter.KEYWORD_ONLY else ""
        default = parameter.default
        if default is parameter.empty:
            spelled.append(f"{star}{parameter.name}")
        elif inspect.isfunction(default):
            spelled.append(f"{star}{parameter.name}=<function>")
        else:
            spelled.append(f"{star}{parameter.name}={default!r}")
    return spelled


def _reachable(results):
    return sorted({path for name, result in results.items() for path in _paths(result, name)})


def _paths(value, path):
    """Yield a path for every attribute and column that can be reached from `value`."""
    yield path
    if isinstance(value, pd.DataFrame):
        yield from (f"{path}[{column}]" for column in value.columns)
        return
    if isinstance(value, list | tuple | Path | Mapping):
        kind = next(k for k in (list, tuple, Path, Mapping) if isinstance(value, k))
        yield f"{path} is a {kind.__name__}"
        if kind is not Path and not hasattr(value, "_fields"):
            for member in value.values() if kind is Mapping else value:
                yield from _paths(member, f"{path}[]")
    ours = [kind for kind in type(value).__mro__ if kind.__module__.startswith("discovery")]
    names = {name for kind in ours for name in (*vars(kind), *inspect.get_annotations(kind))}
    if ours and not dataclasses.is_dataclass(value):
        names |= set(getattr(value, "__dict__", ()))
    for name in names:
        if not name.startswith(("_", "model_")) or name == "model_labelled":
            yield from _paths(getattr(value, name), f"{path}.{name}")


def _keys(content, path):
    """Yield a path for every key of plain data."""
    if isinstance(content, dict):
        for key, value in content.items():
            if not (key.startswith("t") and len(key) == 13 and key.isalnum()):  # an item's id
                yield f"{path}[{key}]"
                yield from _keys(value, f"{path}[{key}]")
    elif isinstance(content, list | tuple):
        for value in content:
            yield from _keys(value, f"{path}[]")
