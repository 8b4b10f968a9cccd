"""The tables that the methods of `Study` return."""

from collections.abc import Iterable
from typing import Generic, TypeVar

import pandas as pd

from discovery.candidates.records import Discovery
from discovery.corpus.texts import Text

StageDetails = TypeVar("StageDetails")


class ResultFrame(pd.DataFrame, Generic[StageDetails]):  # type: ignore[misc]
    """A stage's table, whose `details` hold everything else that the stage found and wrote."""

    # Without a class attribute, pandas would take an assignment to `details` for a new column.
    details: StageDetails = None  # type: ignore[assignment]


def with_details(table: pd.DataFrame, details: StageDetails) -> ResultFrame[StageDetails]:
    """Return `table` with `details` attached to it."""
    result: ResultFrame[StageDetails] = ResultFrame(table)
    result.details = details
    return result


def texts_table(texts: Iterable[Text]) -> pd.DataFrame:
    """Return a row for each of `texts`, with its `item`, `source_id`, `text` and any `context`."""
    table = pd.DataFrame(map(dict, texts), columns=list(Text.model_fields))
    return table if table["context"].any() else table.drop(columns="context")


def candidates_table(discovery: Discovery) -> pd.DataFrame:
    """Return a row for each candidate of `discovery`, best first."""
    return pd.DataFrame(candidate.model_dump() for candidate in discovery.candidates)
