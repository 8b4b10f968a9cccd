import pytest

from discovery.agreement import Agreement, score_target
from discovery.errors import InputError


@pytest.fixture
def target(table):
    texts = {
        "large": ["+++ -++", "--- ---", "-++ +++"] * 20,
        "tied": ["+++ -++", *["+++ +++", "--- ---"] * 20, "+++ ++-"],
        "reverse": ["+++ +--", "--- ---"] * 20,
        "bare": ["+ +", "- +"],
    }
    return lambda name: score_target(table(*texts[name]), target=name)


def test_wins_tests_and_ranking(target):
    result = Agreement(map(target, ["bare", "reverse", "tied", "large"]))
    across = result.across
    # In "tied", one dimension has as many disagreeing pairs as the label, and the same shares.
    assert (across.comparisons, across.ac1_wins, across.observed_wins) == (6, 3, 3)
    assert across.binomial_p == pytest.approx(42 / 64)
    assert (across.targets, across.positive_losses, across.weakest_wins) == (3, 2, 1)
    assert across.sign_p == pytest.approx(4 / 8)
    assert list(result.loss_frame()["target"]) == ["large", "tied", "reverse", "bare"]
    assert ("large", "reverse") in across.separated


def test_no_wins_and_no_comparisons(target):
    assert Agreement([target("reverse")]).across.binomial_p == 1
    assert "no target" in Agreement([target("bare")]).across.sign_p.reason


def test_a_target_cannot_count_twice(target):
    with pytest.raises(InputError, match="'large' is given twice"):
        Agreement([target("large")] * 2)
