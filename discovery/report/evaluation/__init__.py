"""The report's section on stance models."""

from collections import Counter
from collections.abc import Mapping, Sequence

from discovery.corpus.texts import Text
from discovery.evaluation.results import Evaluation, Miss, SystemScores
from discovery.files.templates import render
from discovery.report import ReportSection
from discovery.report.chart import side_colours
from discovery.report.evaluation import sentences, tables
from discovery.scale import Scale

MOST_MISSES = 200


def evaluation_section(
    result: Evaluation, scale: Scale, texts: Mapping[str, Text], annotators: Sequence[str] = ()
) -> ReportSection | None:
    """Return the report's section on an evaluation, or None if it has no system.

    Args:
        result: The evaluation.
        scale: The codebook's scale, which gives the labels their colours.
        texts: The study's texts by item, from which the missed texts are shown.
        annotators: The study's model annotators with their revisions, for the methods paragraph.
    """
    if not result.systems:
        return None
    html = render(
        "report_models.html",
        result=result,
        sentences=sentences,
        tables=tables,
        misses=_shown_misses,
        texts=texts,
        colours=side_colours(scale),
    )
    summary = [" ".join(sentences.headline(result, system)) for system in result.systems]
    methods = list(sentences.methods(result, annotators))
    return ReportSection("evaluation", "Stance models", html, summary, methods)


def _shown_misses(system: SystemScores) -> list[Miss]:
    """Order the misses by how common their kind is, and then by how far people agreed."""
    kinds = Counter((miss.gold, miss.predicted) for miss in system.misses)

    def rank(miss: Miss) -> tuple[int, str, str, float]:
        agreement = miss.votes.get(miss.gold, 0) / sum(miss.votes.values())
        return -kinds[miss.gold, miss.predicted], miss.gold, miss.predicted, -agreement

    return sorted(system.misses, key=rank)[:MOST_MISSES]
