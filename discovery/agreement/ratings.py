"""The public agreement coefficients, which take a table of ratings with items by raters."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from discovery.agreement import coefficients
from discovery.agreement.answers import distinct_categories
from discovery.agreement.coefficients import AC1
from discovery.agreement.terms import Ints
from discovery.errors import InputError
from discovery.scale import NOT_ADDRESSED, Level, is_ordinal

Ratings: TypeAlias = ArrayLike | pd.DataFrame | Iterable[Iterable[Hashable]]


def gwet_ac1(ratings: Ratings, *, categories: Iterable[Hashable] | None = None) -> AC1:
    """Compute Gwet's AC1, the agreement of several raters on unordered categories.

    AC1 is `(pa - pe) / (1 - pe)`. Here `pa` is the mean over items of the share of pairs of raters
    who agree, and `pe` is Gwet's estimate of agreement by chance. Unlike kappa, AC1 does not fall
    toward zero when one category is much more common than the others.

    The confidence interval is an Agresti-Coull interval on `1 - pa`, at the effective sample size
    that AC1's variance implies.

    Args:
        ratings: A row for each item and a column for each rater, as nested lists, an array or a
            DataFrame. None, NaN, masked cells and `"N/A"` count as missing, so items may have
            different numbers of ratings.
        categories: Every category that the raters could choose. By default, those that occur in
            `ratings`. Declare them, because a category that nobody chose still changes AC1.

    Returns:
        The coefficient as `value`, with its standard error `se`, its 95% interval `ci`, and
            `n_categories`. They are `Undefined` if no item has two ratings, or if there is only
            one category.

    Raises:
        InputError: If `ratings` is not a rectangular table, if it holds a value that is not in
            `categories`, or if `categories` repeats a value.

    Examples:
        >>> from discovery.agreement import gwet_ac1
        >>> ratings = [["yes", "yes", "yes"], ["yes", "no", None], ["no", "no", "no"]]
        >>> ac1 = gwet_ac1(ratings, categories=["yes", "no"])
        >>> round(ac1.value, 3)
        0.333

        A third category lowers the agreement that is expected by chance, even if it is unused.

        >>> round(gwet_ac1(ratings, categories=["yes", "no", "unsure"]).value, 3)
        0.556

    References:
        Gwet, K. L. (2008). Computing inter-rater reliability and its variance in the presence of
        high agreement. *British Journal of Mathematical and Statistical Psychology*, 61, 29-48.
    """
    return coefficients.gwet(_count(ratings, categories))


def gwet_ac2(ratings: Ratings, *, categories: Iterable[Hashable]) -> AC1:
    """Compute Gwet's AC2, the agreement of several raters on ordered categories.

    AC2 is AC1 with partial credit for a near miss. Of `q` evenly spaced steps, steps `k` and `l`
    agree by the quadratic weight `1 - (k - l)**2 / (q - 1)**2`. AC2 runs high where the ratings
    crowd into a few steps, so report the ordinal `krippendorff_alpha` beside it.

    Args:
        ratings: A row for each item and a column for each rater, as for `gwet_ac1`.
        categories: Every step of the scale, in order from one end to the other. Only the order is
            used, even if the steps are numbers.

    Returns:
        The coefficient as `value`, with its standard error `se`, its 95% interval `ci`, and
            `n_categories`. Unlike AC1, it can be below -1.

    Raises:
        InputError: If `ratings` is not a rectangular table, if it holds a value that is not in
            `categories`, or if `categories` repeats a value.

    Examples:
        >>> from discovery.agreement import gwet_ac2
        >>> ratings = [[1, 2], [2, 2], [5, 4]]
        >>> round(gwet_ac2(ratings, categories=[1, 2, 3, 4, 5]).value, 3)
        0.889

    References:
        Gwet, K. L. (2014). *Handbook of Inter-Rater Reliability*, 4th edition.
    """
    return coefficients.gwet(_count(ratings, categories), ordered=True)


def fleiss_kappa(ratings: Ratings, *, categories: Iterable[Hashable] | None = None) -> float:
    """Compute Fleiss' kappa, in Gwet's form that allows missing ratings.

    Kappa is `(pa - pe) / (1 - pe)`, with the same `pa` as AC1. Here `pe` is the sum of the squares
    of the categories' shares. With no missing rating, this is Fleiss' original coefficient.

    Args:
        ratings: A row for each item and a column for each rater, as for `gwet_ac1`.
        categories: Every category that the raters could choose. They are used only to check
            `ratings`, because an unused category does not change kappa.

    Returns:
        Kappa. It is `Undefined` if no item has two ratings, or if all ratings are the same.

    Raises:
        InputError: If `ratings` is not a rectangular table, if it holds a value that is not in
            `categories`, or if `categories` repeats a value.

    Examples:
        >>> from discovery.agreement import fleiss_kappa
        >>> round(fleiss_kappa([["yes", "yes"], ["yes", "no"], ["no", "no"]]), 3)
        0.333
        >>> fleiss_kappa([["yes", "yes"], ["yes", "yes"]])
        undefined (every answer is the same, so agreement by chance is complete)
    """
    return coefficients.kappa(_count(ratings, categories))


def krippendorff_alpha(
    ratings: Ratings, *, categories: Iterable[Hashable] | None = None, scale: Level = "nominal"
) -> float:
    """Compute Krippendorff's alpha for nominal or ordinal categories.

    Alpha is one minus the ratio of the observed disagreement to the disagreement that is expected
    by chance. Only items with two ratings or more are used.

    Args:
        ratings: A row for each item and a column for each rater, as for `gwet_ac1`. This is the
            transpose of the table that the package `krippendorff` takes.
        categories: Every category that the raters could choose. An ordinal scale needs them, in
            order from one end to the other.
        scale: `"nominal"`, where all disagreements count alike, or `"ordinal"`, where a
            disagreement counts by the squared distance between the two categories' mid-ranks.

    Returns:
        Alpha. It is `Undefined` if no item has two ratings, or if all the ratings of such items
            are the same.

    Raises:
        InputError: If `scale` is unknown, if it is ordinal and `categories` is not given, or for
            any of the reasons that `gwet_ac1` has.

    Examples:
        >>> from discovery.agreement import krippendorff_alpha
        >>> ratings = [[1, 1], [1, 2], [3, 3]]
        >>> round(krippendorff_alpha(ratings), 3)
        0.545
        >>> round(krippendorff_alpha(ratings, categories=[1, 2, 3], scale="ordinal"), 3)
        0.778
    """
    ordered = is_ordinal(scale)
    if ordered and categories is None:
        raise InputError("An ordinal scale needs its categories. List them in order.")
    return coefficients.alpha(_count(ratings, categories), ordered)


def _count(ratings: Ratings, categories: Iterable[Hashable] | None) -> Ints:
    """Return how many raters chose each category (columns) for each item (rows)."""
    table = _as_table(ratings)
    declared = () if categories is None else distinct_categories(categories)
    counts = {category: np.zeros(len(table), dtype=np.int64) for category in declared}
    for rater, column in enumerate(_columns(table)):
        codes, values = pd.factorize(column)
        for code, value in enumerate(values.tolist()):
            if value not in counts:
                if value == NOT_ADDRESSED:
                    continue
                if categories is not None:
                    raise InputError(
                        f"ratings[{np.argmax(codes == code)}, {rater}] is {value!r}, which is not "
                        f"among the categories {list(declared)}. Declare it, or use None if the "
                        "rating is missing."
                    )
                counts[value] = np.zeros(len(table), dtype=np.int64)
            counts[value] += codes == code
    return np.array(list(counts.values()), dtype=np.int64).reshape(len(counts), len(table)).T


def _as_table(ratings: Any) -> Any:
    if isinstance(ratings, np.ma.MaskedArray):
        ratings = ratings.tolist()  # masked cells become None
    if not isinstance(ratings, pd.DataFrame | np.ndarray):
        # Use objects, because NumPy would turn a NaN among strings into the category "nan".
        ratings = np.array(ratings, dtype=object)
    if ratings.ndim != 2:
        raise InputError(
            "ratings must have one row per item and one column per rater, with rows of equal "
            "length. Use None where a rating is missing."
        )
    return ratings


def _columns(table: Any) -> Iterator[Any]:
    if isinstance(table, pd.DataFrame):
        return (column for _, column in table.items())
    return iter(np.asarray(table).T)
