"""What each release offered to programs and scripts. Names may be added, but never taken away."""

import json

import pytest

from tests.support import interface
from tests.support.models import fake_models

RESULTS = {"1.0.0": interface.results_on_format_1, "168548f": interface.results_on_168548f}


def released(release):
    return json.loads((interface.FIXTURES / f"release-{release}.json").read_bytes())


@pytest.mark.parametrize("release", RESULTS)
def test_every_command_keeps_its_flags(release):
    now = interface.offered_flags()
    for command, flags in released(release)["flags"].items():
        assert set(flags) <= set(now[command]), command


@pytest.mark.parametrize("release", RESULTS)
def test_every_public_name_keeps_its_parameters_and_defaults(release):
    now = interface.offered_calls()
    for name, then in released(release)["calls"].items():
        positional = [parameter for parameter in then if not parameter.startswith("*")]
        assert now[name][: len(positional)] == positional, name
        assert set(then) <= set(now[name]), name
        assert all("=" in added for added in set(now[name]) - set(then)), name


@pytest.mark.parametrize("release", RESULTS)
def test_every_result_keeps_its_attributes(release, tmp_path, monkeypatch):
    fake_models(monkeypatch)
    lost = set(released(release)["results"]) - set(RESULTS[release](tmp_path))
    assert sorted(lost) == []


def test_the_review_page_keeps_its_routes():
    assert set(released("168548f")["routes"]) <= set(interface.offered_routes())
