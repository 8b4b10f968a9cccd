import doctest
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import discovery.agreement
from discovery.agreement import Undefined, fleiss_kappa, gwet_ac1, krippendorff_alpha
from discovery.errors import InputError

# Gwet's example of four raters, for which he publishes AC1 0.77544 and its error 0.14295.
GWET = [
    *([1, 1, None, 1], [2, 2, 3, 2], [3, 3, 3, 3], [3, 3, 3, 3], [2, 2, 2, 2], [1, 2, 3, 4]),
    *([4, 4, 4, 4], [1, 1, 2, 1], [2, 2, 2, 2], [None, 5, 5, 5], [None, None, 1, 1]),
    [None, None, 3, None],
]


def figures(table, categories=None):
    ac1 = gwet_ac1(table, categories=categories)
    bounds = [ac1.ci] * 2 if isinstance(ac1.ci, Undefined) else ac1.ci
    return [ac1.value, ac1.se, fleiss_kappa(table), krippendorff_alpha(table), *bounds]


def test_gwets_published_example():
    assert figures(GWET)[:4] == pytest.approx([0.77544, 0.14295, 0.76117, 0.74342], abs=5e-6)


def test_small_tables_against_irrcac():
    """The expected figures are those of irrCAC 0.4.4."""
    lines = (Path(__file__).parent.parent / "fixtures" / "irrcac.jsonl").read_bytes().splitlines()
    assert len(lines) == 12
    for case in map(json.loads, lines):
        expected = [case[name] for name in ("ac1", "se", "kappa", "alpha")]
        found = figures(case["ratings"], case["categories"])[:4]
        found = [None if isinstance(figure, Undefined) else figure for figure in found]
        assert found == pytest.approx(expected, abs=1e-9), case["name"]


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: np.array(rows, dtype=float),
        lambda rows: np.ma.masked_equal([[x or 0 for x in row] for row in rows], 0),
        pd.DataFrame,
        lambda rows: pd.DataFrame(rows, dtype="Int64"),
        lambda rows: pd.DataFrame(rows).astype("category"),
        lambda rows: [[f"c{x}" if x else math.nan for x in row] for row in rows],
        lambda rows: pd.DataFrame([[x and f"c{x}" for x in row] for row in rows], dtype="string"),
        lambda rows: np.array([[f"c{x}" if x else "N/A" for x in row] for row in rows]),
    ],
)
def test_every_way_to_hold_ratings(convert):
    assert figures(convert(GWET)) == pytest.approx(figures(GWET), abs=1e-12)


@given(st.data())
def test_order_of_items_raters_and_categories_does_not_matter(data):
    width = data.draw(st.integers(1, 5))
    row = st.lists(st.sampled_from(["a", "b", "c", None]), min_size=width, max_size=width)
    table = data.draw(st.lists(row, min_size=1, max_size=12))
    raters = data.draw(st.permutations(range(width)))
    renamed = dict(zip("abcd", data.draw(st.permutations("wxyz")), strict=True))
    moved = [[renamed.get(r[i]) for i in raters] for r in data.draw(st.permutations(table))]

    found = figures(table, list("abcd"))
    assert figures(moved, list("wxyz")) == pytest.approx(found, abs=1e-9, nan_ok=True)
    assert all(isinstance(figure, Undefined) or math.isfinite(figure) for figure in found)
    value, *_, low, high = found
    assert isinstance(low, Undefined) or -1 <= low <= value + 1e-12 <= high + 2e-12 <= 1 + 2e-12


def test_an_unused_category_moves_ac1():
    table = [["a", "a"], ["a", "b"], ["b", "b"], ["b", "a"]]
    assert gwet_ac1(table).value == pytest.approx(0)
    assert gwet_ac1(table, categories=["a", "b", "c"]).value == pytest.approx(1 / 3)


def test_the_interval_stays_open_without_disagreements():
    lows = [gwet_ac1([["a"] * 3, ["b"] * 3] * n).ci.low for n in (3, 30, 300)]
    assert lows[0] < 0.3 < lows[1] < 0.9 < lows[2] < 1


def test_items_rated_once_inflate_gwets_error_but_not_the_interval():
    paired = [["a", "a"], ["b", "b"]] * 10
    alone, padded = gwet_ac1(paired), gwet_ac1(paired + [["a", None], ["b", None]] * 20)
    assert padded.se > alone.se + 0.1
    assert padded.ci == pytest.approx(alone.ci)


@pytest.mark.parametrize(
    ("figure", "reason"),
    [
        (lambda: gwet_ac1([["a", None], [None, "b"]]).value, "two annotators"),
        (lambda: gwet_ac1([[None, None]]).value, "two annotators"),
        (lambda: gwet_ac1([["a", "a"], ["a", "a"]]).value, "only one category"),
        (lambda: gwet_ac1([["a", "b"]]).se, "only one text"),
        (lambda: fleiss_kappa([["a", "a"]], categories=["a", "b"]), "every answer is the same"),
        (lambda: krippendorff_alpha([["a", "a"], ["b", None]]), "every answer is the same"),
    ],
)
def test_an_undefined_figure_says_why(figure, reason):
    found = pickle.loads(pickle.dumps(figure()))
    assert math.isnan(found)
    assert reason in found.reason
    assert reason in f"{found:.3f}"


@pytest.mark.parametrize(
    ("table", "categories", "message"),
    [
        ([["a", "a"], ["a", "x"]], ["a", "b"], r"ratings\[1, 1\] is 'x'"),
        ([["a", "a"], ["a"]], None, "equal length"),
        (["a", "b"], None, "one row per item"),
        ([["a", "a"]], ["a", "a"], "each answer once"),
        ([["a", "a"]], "ab", "each answer once"),
    ],
)
def test_bad_ratings_are_refused(table, categories, message):
    with pytest.raises(InputError, match=message):
        gwet_ac1(table, categories=categories)


@pytest.mark.parametrize("name", discovery.agreement.__all__)
def test_every_export_has_an_example_that_runs(name):
    (examples, *_) = doctest.DocTestFinder().find(getattr(discovery.agreement, name), globs={})
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed
