"""`report.html`: one file that needs no network."""

from collections.abc import Sequence
from typing import NamedTuple

from discovery.agreement.figures import defined
from discovery.agreement.results import Agreement
from discovery.files.templates import render
from discovery.report import ReportSection
from discovery.report.agreement import details, pictures, tables, texts, verdict
from discovery.report.agreement.predictions import across_targets, predictions


class Edition(NamedTuple):
    """What sets a report apart from a study's main one."""

    pilot: bool = False
    scope: str = ""
    """Such as `codebook version 1`."""
    simulated: bool = False


def report_page(
    result: Agreement, methods: Sequence[str], sections: Sequence[ReportSection], edition: Edition
) -> str:
    return render(
        "report.html",
        result=result,
        edition=edition,
        targets=[
            (t, verdict.target_verdict(t, pilot=edition.pilot), texts.disputes(t))
            for t in result.ranked
        ],
        predictions=[*predictions(result)],
        across=across_targets(result),
        sections=sections,
        methods=methods,
        defined=defined,
        details=details,
        pictures=pictures,
        tables=tables,
        weighting_sentence=verdict.weighting_sentence,
    )
