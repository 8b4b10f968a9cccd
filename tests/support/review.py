"""Studies under review. Run as a module, it is the `discovery` command with stand-in models."""

import sys
import time
from contextlib import contextmanager

import pytest

from discovery.cli.app import main
from discovery.editing import assistant
from tests.support.models import fake_models, market_texts
from tests.support.studies import sampled_study

# Model-written. The first is in conflict once a pole of parking says that there is enough of it.
OTHER_TEXTS = [
    "The noise is awful, though there is plenty of parking.",
    "Soot from the grills gets into our flat.",
    "My washing smells of soot all weekend.",
    "<img src=x onerror=alert(1)> {{ 7 * 7 }} </script> & so on",
]

HAND_EDITED = """\
# Notes of 3 May. Ask Kim about litter.
label: {favor: Wants it, against: Does not}   # short on purpose
dimensions:
# the big one
-   name: Noise   # renamed
    id: noise
    decision: Keep
    definition: >   # folded
        How loud the evenings
        become. # no comment
    favor: 'It''s bearable'
    against: Too loud
      by far
    examples: [one,   # the best
       "two # no comment"]
    # to do: more examples

# perhaps
-   {id: trade, name: Trade, decision: merge, into: noise}  # unsure
-
    id: litter
    decision:
    favor:   # later
    against: "Dirty"
    examples:
    - text: three
      answer: favor  # Kim's
    # a weak one
    - four
# the end"""


def quick_models(monkeypatch, answer=None):
    monkeypatch.setattr(assistant, "SECONDS_TO_SETTLE", 0.03)
    return fake_models(monkeypatch, answer)


def run_study(where, **options):
    """Candidates noise, litter and parking, from stand-in models: (config, `Study`, folder)."""
    config, api, folder = sampled_study(
        where, texts=market_texts() + OTHER_TEXTS, size=28, **options
    )
    api.run()
    return config, api, folder


@contextmanager
def reviewing(api):
    review = api.review()
    try:
        yield review
    finally:
        review.close(None)


def change(review, action, **values):
    return review.edit({"action": action, **values}, review.state().version)


def until(review, condition):
    """The first state that meets a condition. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 120
    while not condition(state := review.state()):
        assert time.monotonic() < deadline, state.assistant.error
        time.sleep(0.02)
    return state


def all_read(review):
    return until(review, lambda state: state.assistant.is_ready) and until(
        review, lambda state: not state.is_reading
    )


if __name__ == "__main__":
    quick_models(pytest.MonkeyPatch())
    main(sys.argv[1:])
