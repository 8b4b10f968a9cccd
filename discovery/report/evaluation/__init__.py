"""The report's section on stance models."""

from collections import Counter
from collections.abc import Mapping, Sequence

from discovery.corpus.texts import Text
from discovery.evaluation.results import Evaluation, Miss, SystemScores
from discovery.files.templates import render
from discovery.report.agreement import Section
from discovery.report.chart import side_colours
from discovery.report.evaluation import sentences, tables
from discovery.scale import Scale

MOST_MISSES = 200


def evaluation_section(
    result: Evaluation, scale: Scale, texts: Mapping[str, Text], annotators: Sequence[str] = ()
) -> Section | None:
    """None once the last system is removed. `annotators` are for the methods paragraph."""
    if not result.systems:
        return None
    html = render(
        "report_models.html",
        result=result,
        sentences=sentences,
        tables=tables,
        misses=_misses,
        texts=texts,
        colours=side_colours(scale),
    )
    summary = [" ".join(sentences.headline(system)) for system in result.systems]
    methods = [*sentences.methods(result, annotators)]
    return Section("evaluation", "Stance models", html, summary, methods)


def _misses(system: SystemScores) -> list[Miss]:
    """The commonest kind of slip first and, within it, the texts on which people agree most."""
    kinds = Counter((miss.gold, miss.predicted) for miss in system.misses)

    def rank(miss: Miss) -> tuple[int, str, str, float]:
        accord = miss.votes.get(miss.gold, 0) / sum(miss.votes.values())
        return -kinds[miss.gold, miss.predicted], miss.gold, miss.predicted, -accord

    return sorted(system.misses, key=rank)[:MOST_MISSES]
