"""Pages, plots and publication tables, made from finished results.

The subpackages `agreement`, `estimates` and `evaluation` each report one kind of result. What
they share is at this level: `tables`, `plots`, `chart`, `prose`, and the `ReportSection` below.
"""

from collections.abc import Sequence
from typing import NamedTuple


class ReportSection(NamedTuple):
    """A part of `report.html` that is added to the agreement figures.

    Attributes:
        id: The anchor of its heading.
        title: Its heading.
        html: Its body. It is inserted as it is, so it must be escaped already.
        summary: Its main findings, for the top of the page. A section that has a summary comes
            before the agreement details, and one without comes after them.
        methods: The sentences that it adds to the methods text.
    """

    id: str
    title: str
    html: str
    summary: Sequence[str] = ()
    methods: Sequence[str] = ()
