import pytest

from discovery.candidates.poles import draft_poles
from tests.support.models import FakeChat

QUIET, LOUD = "The market makes little noise.", "The market makes far too much noise."


def drafted(first, second, target="A night market"):
    """`first` and `second` are the (supporters, opponents) claims that each order gets."""

    def answer(request):
        if request.messages[-2].content.startswith("Supporters"):
            return "Supporters: {} Opponents: {}".format(*first)
        return "Opponents: {1}\nSupporters: {0}".format(*second)

    [poles] = draft_poles(target, ["noise"], FakeChat(answer))
    return poles


def test_poles_that_hold_in_both_orders_are_kept():
    assert drafted((QUIET, LOUD), (QUIET, LOUD)) == (QUIET, LOUD)


def test_a_full_stop_inside_a_claim_does_not_end_it():
    pair = "St. Anne's market makes no noise.", "St. Anne's market makes much noise."
    assert drafted(pair, pair) == pair


def test_a_model_that_follows_the_order_and_not_the_side_is_not_trusted():
    assert drafted((QUIET, LOUD), (LOUD, QUIET)) is None


@pytest.mark.parametrize(
    "pair",
    [
        (QUIET, QUIET),
        ("The market is good.", "The market is bad."),
        (QUIET, "Noise is something that councils should look into."),
        (QUIET, "The market makes far too much noi"),
    ],
)
def test_claims_must_be_whole_opposites_on_the_issue(pair):
    assert drafted(pair, pair) is None


def test_a_target_that_reverses_the_sides_is_not_asked_about():
    assert drafted((QUIET, LOUD), (QUIET, LOUD), "We should ban night markets") is None


def test_a_name_with_two_issues_is_not_asked_about():
    chat = FakeChat(lambda _: "")
    assert draft_poles("A night market", ["noise and safety"], chat) == [None]
    assert not chat.requests
